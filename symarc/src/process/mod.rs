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
//! - A **recording** is a profile that is named later, perhaps on another machine.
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
//! 1. [`Agent::set_process`] has parsed the line (`proc/maps`) and made a module of it
//!    (`module/listing`).
//! 2. It has also found the very file that the process mapped (`module/mapped_file`), worked out the
//!    load address 0x7f00_0000_0000 from that file's segments (`module/placement`), and taken hold of
//!    the file (`module/binary`). A [`Symbolizer`] leaves this step to the first lookup, which is all
//!    that sets the two apart. No symbol has been read so far.
//! 3. [`Agent::lookup`] asks the process's `address_space`, which finds the module (`module/list`).
//! 4. The first lookup has the loader open a [`Resolver`](crate::Resolver), which all modules of that
//!    binary share (`module/one`).
//! 5. The address less the load address is 0x11f0 (`address_kind`). The resolver reads the little that
//!    this needs, within the loader's budget, and its answer becomes a [`Stack`].
//!
//! If no module holds an address, `names` may know it: from the caller or from a JIT compiler's perf
//! map or jitdump. The upper half of the addresses is the `kernel`'s.
//!
//! # Locks
//!
//! Only the forking thread lives on in a child process, so a lock that another thread held would
//! stay locked there for ever. So each lock here is a `PerProcess`, of which a child gets its own. A
//! lookup of something that has been read takes none, unless the caller has added names.

mod address_kind;
mod address_space;
mod agent;
mod kernel;
mod location;
mod maps_file;
mod module;
mod names;
mod pinned_maps;
mod proc;
mod stack;
mod symbolizer;
mod tagged;

pub use address_kind::AddressKind;
pub use agent::Agent;
pub use location::Location;
pub use module::{MappingRecord, Module, ModuleFile};
pub use pinned_maps::maps_with_build_ids;
pub use stack::Stack;
pub use symbolizer::Symbolizer;
