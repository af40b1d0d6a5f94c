//! `symarc fuzz`: test archives for any reader.

mod files;
mod reader;
mod reseal;

use std::io::Write;
use std::path::PathBuf;

use symarc::Format;

use crate::failure::Outcome;
use files::{Files, failure_in, one_of};

/// Make test archives, and try any reader on them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc fuzz reader --out found --format json -- ./my-reader {}
  symarc fuzz corpus seeds --format xml --count 200")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write archives, and a manifest that says which of them a reader must accept
    #[command(after_help = "\
Examples:
  symarc fuzz corpus seeds
  symarc fuzz corpus seeds --format json --kind realistic,edge --class-version 0 --utf8")]
    Corpus {
        /// The folder to write to; files of the same names are replaced
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        files: Files,
    },
    Reader(reader::Args),
    Reseal(reseal::Args),
    /// Print a dictionary for libFuzzer and AFL
    #[command(after_help = "\
Examples:
  symarc fuzz dictionary --format xml > xml.dict")]
    Dictionary {
        /// The format
        #[arg(long, default_value = "json")]
        #[arg(value_parser = one_of(&[Format::ARCHIVES, &[Format::Index]].concat(), Format::extension))]
        format: Format,
    },
    /// Print the JSON Schema of symbol tables and causal profiles
    #[command(after_help = "\
Examples:
  symarc fuzz schema > archive.schema.json")]
    Schema,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    match args.action {
        Action::Corpus { folder, files } => {
            files.generator().write_corpus(&folder, files.count).map_err(failure_in(&folder))
        }
        Action::Reader(args) => reader::run(args, out),
        Action::Reseal(args) => reseal::run(args, out),
        Action::Dictionary { format } => {
            Ok(out.write_all(symarc_testkit::dictionary(format).as_bytes())?)
        }
        Action::Schema => Ok(out.write_all(symarc_testkit::json_schema().as_bytes())?),
    }
}
