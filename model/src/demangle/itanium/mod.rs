//! The built-in C++ demangler, for the Itanium C++ ABI (section 5.1) up to C++20's constraints and
//! modules. It spells names as libstdc++ does, and takes LLVM's words for what only LLVM reads.
//!
//! The [`parser`] turns a name into a [`tree`] and never backs up, so its time is linear. The
//! [`printer`] counts its steps, and gives up when a tree stands for too much text.
//!
//! - A **candidate** is an earlier part of the name, which a **back-reference** (`S_`, `S0_`, …)
//!   can repeat. The ABI calls that a substitution.
//! - A **parameter** (`T_`, `T0_`, …) stands for a template argument of the enclosing function.
//! - A **pack** is a list of template arguments. A **pack expansion** repeats a pattern for each.
//!
//! In `_Z1fI1AEvT_S0_`, which is `void f<A>(A, A)`, the candidates are `f`, `A` and `T_`. The
//! parameter `T_` stands for `A`, and `S0_` refers back to `A`.

mod declarators;
mod encodings;
mod expressions;
mod names;
mod operators;
mod parser;
mod printer;
mod tree;
mod types;

use parser::{Dialect, Parser};
use printer::Printer;

/// `None` if `name` is not well formed, or would give more than `max_length` bytes.
pub(super) fn demangle(name: &[u8], max_length: usize) -> Option<Vec<u8>> {
    let read = |parser: &mut Parser<'_>| {
        let root = parser.whole_name()?;
        Printer::print(&parser.nodes, root, max_length)
    };
    let mut parser = Parser::new(name, Dialect::Clang);
    let as_clang = read(&mut parser);
    if !parser.depends_on_dialect || (as_clang.is_some() && parser.has_mark_of_clang) {
        return as_clang;
    }
    read(&mut Parser::new(name, Dialect::Gcc)).or(as_clang)
}
