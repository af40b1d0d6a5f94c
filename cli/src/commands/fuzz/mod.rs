//! `symarc fuzz`: test archives for any reader.

use std::io::Write;

use crate::failure::{Failure, Outcome};

/// Make test archives, and try any reader on them
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args, _: &mut dyn Write) -> Outcome {
    Err(Failure::Usage("name a subcommand".into()))
}
