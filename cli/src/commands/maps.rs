use std::io::Write;

use crate::failure::Outcome;

/// Print a running process's maps with its modules' build ids, for a later lookup --maps
///
/// A binary that is rebuilt or removed meanwhile is then found by its build id, in the cache or in the
/// debug folders.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc maps 4242 > saved.maps")]
pub(crate) struct Args {
    /// The process's id
    pid: u32,
}

pub(crate) fn run(args: &Args, out: &mut dyn Write) -> Outcome {
    Ok(out.write_all(&symarc::maps_with_build_ids(args.pid)?)?)
}
