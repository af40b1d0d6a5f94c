//! The `symarc` command, as its users run it.

mod agent;
mod archives;
mod binaries;
mod cache;
mod causal;
mod drop_in;
mod faults;
mod interop;
mod jobs;
mod links;
mod lookup;
mod manual;
mod printing;
mod processes;
mod shell;
mod stores;
mod streams;
mod stripped;
mod symbolize;
mod testkit;
mod usage;
