//! `symarc fuzz reseal`.

use std::fs::{self, OpenOptions};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use super::files::failure_in;
use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;
use crate::terminal::shown;

/// Mend the length and the checksum of a changed bincode, MessagePack or index file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc fuzz reseal changed.bincode
  my-mutator a.msgpack | symarc fuzz reseal - > b.msgpack")]
pub(super) struct Args {
    /// The files, each mended in place; - copies standard input to standard output
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub(super) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    for path in &args.files {
        if is_standard_stream(path) {
            reseal_stream(out)?;
            continue;
        }
        let file = resealed(fs::read(path).map_err(failure_in(path))?, path)?;
        // Resealing never shortens a file. Left untruncated, it loses nothing if the write fails.
        let opened = OpenOptions::new().write(true).open(path);
        opened.and_then(|mut opened| opened.write_all(&file)).map_err(failure_in(path))?;
    }
    Ok(())
}

fn reseal_stream(out: &mut dyn Write) -> Outcome {
    if io::stdout().is_terminal() {
        return Err(Failure::Usage("the result is not text; redirect it, or name a file".into()));
    }
    let (name, mut file) = (Path::new("<stdin>"), Vec::new());
    io::stdin().read_to_end(&mut file).map_err(failure_in(name))?;
    Ok(out.write_all(&resealed(file, name)?)?)
}

fn resealed(mut file: Vec<u8>, name: &Path) -> Outcome<Vec<u8>> {
    if symarc_testkit::reseal(&mut file) {
        return Ok(file);
    }
    Err(Failure::failed(format_args!(
        "{}: it lacks the header of a bincode archive, a MessagePack archive or an index, \
         and only those have a checksum",
        shown(name)
    )))
}
