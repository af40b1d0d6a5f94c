//! From an address of a process to a module and an address in that module's binary.
//!
//! # Terms
//!
//! - A **mapping** is one line of `/proc/PID/maps`: a range of addresses, and the part of a file
//!   that it shows. **Anonymous** memory shows no file.
//! - A **module** is a binary at its place in a process. It is **listed** if it comes from maps,
//!   **recorded** if it comes from one of perf's records, and otherwise the caller **added** it. A listed
//!   module's **anchor** is the mapping that it is known by, which as a rule holds its code.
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
//! If no module holds an address, `names` may know it: from a JIT compiler's perf map, or from the
//! kernel's list of symbols. `address_space` has the order in which all these are asked.
//!
//! # Many processes
//!
//! An [`Agent`] has an address space for each process, and goes the same way with two differences. It
//! finds each file at once and holds it, so that the process may end. And its modules do not keep
//! their indexes, so that it can stay within a budget. `held` does both.
//!
//! # Locks
//!
//! Only the forking thread lives on in a child process, so a lock that another thread held would
//! stay locked there for ever. So each lock here is the store's `PerProcess`, of which a child gets
//! its own. A lookup in a module that is open takes none, unless the caller has added names.

mod address_kind;
mod address_space;
mod agent;
mod attempt;
mod context;
mod held;
mod lent;
mod listing;
mod live_process;
mod located;
mod location;
mod mapped_file;
mod maps;
mod module;
mod module_list;
mod names;
mod origin;
mod outline;
mod placement;
mod reason;
mod record;
mod running;
mod stack;
mod symbolizer;

pub use address_kind::AddressKind;
pub use agent::Agent;
use context::Context;
pub use location::Location;
pub use module::Module;
pub use reason::Reason;
pub use record::MappingRecord;
pub use stack::Stack;
pub use symbolizer::Symbolizer;
