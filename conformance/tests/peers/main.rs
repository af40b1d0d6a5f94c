//! The library against live peers and toolchains. Each test is ignored, and says what it needs;
//! `.ci/run` installs all of that, and runs them.

mod agent;
mod c_interface;
mod cereal;
mod debug_files;
mod elf_kinds;
mod frame_details;
mod hard_binaries;
mod interop;
mod judges;
mod labels;
mod libstdcxx;
mod linkers;
mod llvm;
mod names;
mod offload;
mod other_readers;
mod processes;
mod profiles;
mod relocatable;
mod shared_bytes;
mod stripped;
mod testkit;
mod toolchains;
mod workloads;
