//! The groups of rows, one in each module.

pub mod agent;
mod archives;
mod building;
mod clients;
mod command;
mod first_answer;
mod lookups;
mod process;
mod profiles;
mod python;
mod store;

use anyhow::Result;

use crate::bench::Bench;
use crate::report::Report;

pub struct Group {
    /// The argument that picks it.
    pub name: &'static str,
    pub run: fn(&Bench, &mut Report) -> Result<()>,
}

pub const GROUPS: [Group; 11] = [
    Group { name: "building", run: building::run },
    Group { name: "lookups", run: lookups::run },
    Group { name: "first-answer", run: first_answer::run },
    Group { name: "process", run: process::run },
    Group { name: "agent", run: agent::run },
    Group { name: "command", run: command::run },
    Group { name: "clients", run: clients::run },
    Group { name: "profiles", run: profiles::run },
    Group { name: "python", run: python::run },
    Group { name: "archives", run: archives::run },
    Group { name: "store", run: store::run },
];
