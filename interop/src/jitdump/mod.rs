//! perf's jitdump, in which a JIT compiler describes each function as it makes it. The format is that of
//! `tools/perf/Documentation/jitdump-specification.txt` in Linux.
//!
//! A file is a header and then *records*, and only ever grows. A *load* has a function's name and
//! addresses, and follows the record with its lines. A *move* gives a function other addresses.
//!
//! `reader` makes events of the records, each with the `code` of one function. `whole` reads a file at once.

mod code;
mod reader;
mod whole;

pub use code::JitCode;
pub use reader::{JitEvent, JitdumpReader};
pub use whole::{read_jit_code, read_jitdump, read_within};
