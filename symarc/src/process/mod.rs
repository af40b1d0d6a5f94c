//! From an address of a process to a module and an address in that module's binary.
//!
//! # Terms
//!
//! - A **mapping** is one line of `/proc/PID/maps`: a range of addresses, and the part of a file
//!   that it shows. **Anonymous** memory shows no file.
//! - A **module** is a binary at its place in a process. It is **listed** if it comes from maps, and
//!   otherwise the caller added it. A listed module's **anchor** is the mapping that it is known by,
//!   which as a rule is the one that holds its code.
//! - A **segment** is a part of a binary that the dynamic linker maps. The **load address** is what
//!   that added to the binary's own addresses.
//! - A **refresh** takes new maps in place of the old.
//!
//! # The way of one address
//!
//! Say that 0x7f00_0000_11f0 is looked up, and the maps have this line:
//!
//! ```text
//! 7f0000001000-7f0000003000 r-xp 00001000 08:02 41 /lib/libm.so
//! ```
//!
//! 1. [`Symbolizer::set_process`] has parsed the line (`maps`) and made a module of it (`listing`).
//!    No binary has been read so far.
//! 2. [`Symbolizer::lookup`] finds that module in its list (`module_list`).
//! 3. The first lookup opens the module (`module`). That finds the very file that the process
//!    mapped (`mapped_file`), works out the load address 0x7f00_0000_0000 from the file's segments
//!    (`placement`), and asks the [`Loader`](crate::Loader) for the index, which all modules of that
//!    binary share.
//! 4. The address less the load address is 0x11f0 (`address_kind`). [`Stack::frames`] looks that up
//!    in the index.
//!
//! # No locks
//!
//! Only the forking thread lives on in a child process, so a lock that another thread held would
//! stay locked there for ever. So nothing in this folder takes a lock. Opening a module may still wait in
//! `store`, for another thread or process that is building the same index. The store sees to forks
//! itself.

mod address_kind;
mod attempt;
mod listing;
mod live_process;
mod mapped_file;
mod maps;
mod module;
mod module_list;
mod placement;
mod stack;
mod symbolizer;

pub use address_kind::AddressKind;
pub use module::Module;
pub use stack::Stack;
pub use symbolizer::Symbolizer;
