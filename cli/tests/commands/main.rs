//! The `symarc` command, as its users run it.

mod archives;
mod binaries;
mod cache;
mod faults;
mod lookup;
mod manual;
mod processes;
mod shell;
mod streams;
mod usage;
