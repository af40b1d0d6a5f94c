//! Reads the tables that Go's runtime uses for tracebacks, which no stripping can remove.
//!
//! They are those of Go 1.18 and later, as `runtime/symtab.go` in its source defines them.
//!
//! # Terms
//!
//! - The *pclntab* has a *record* for each function, and the names and paths that those refer to.
//! - A *pc-value table* gives a number for each byte of a function. A record has one for the file,
//!   one for the line, and one for the position in the function's inline tree.
//! - An *inline tree* lists the calls that were inlined into a function. The trees lie apart from the
//!   pclntab, in a block that Go calls `go:func.*`.
//! - The *module data* is a variable that points to all of those.
//!
//! `module_data` finds that variable, `pclntab` reads records and `pc_values` their tables, and
//! `inline_tree` reads the trees. `functions` lists the functions, and `unit` turns some of them into
//! what a unit of DWARF would have given.
//!
//! In a very large program, an external linker may put its own code between the parts of Go's. The
//! tables' addresses would then be wrong, so they give a warning and no names.

mod functions;
mod image;
mod inline_tree;
mod module_data;
mod pc_values;
mod pclntab;
mod unit;

pub(crate) use functions::{GoFunctions, NAME, may_be_go};
