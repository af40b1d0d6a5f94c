use std::io::{self, IsTerminal};
use std::path::PathBuf;

use symarc::Source;

use super::info::{code_objects, selectors};
use crate::failure::{Failure, Outcome};
use crate::input;
use crate::output::Force;
use crate::terminal::shown;

/// Write one of a binary's GPU code objects to a file, for a disassembler
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc unbundle libsaxpy.so saxpy.hsaco --gpu gfx90a
  symarc unbundle 'file:///opt/libsaxpy.so#offset=8192&size=9056' saxpy.hsaco")]
pub(crate) struct Args {
    /// A program, a library, an offload bundle, or the URI of a code object
    binary: PathBuf,
    /// The file to write
    #[arg(value_name = "OUT")]
    out: PathBuf,
    /// The target, such as gfx90a, if there are several; ARCH@N picks among several of one target
    #[arg(long, value_name = "ARCH")]
    gpu: Option<String>,
    #[command(flatten)]
    force: Force,
}

pub(crate) fn run(args: &Args) -> Outcome {
    let code = pick(input::open(&args.binary)?, args.gpu.as_deref())?;
    let loader = args.force.apply_to(input::loader());
    if input::is_standard_stream(&args.out) {
        if io::stdout().is_terminal() {
            return Err(Failure::Usage("a code object is not written to a terminal".to_owned()));
        }
        return Ok(loader.save_elf(&code, "/dev/stdout")?);
    }
    Ok(loader.save_elf(&code, &args.out)?)
}

fn pick(source: Source, gpu: Option<&str>) -> Outcome<Source> {
    if let Some(selector) = gpu {
        return Ok(source.code_object(selector)?);
    }
    let (objects, name) = (code_objects(&source)?, shown(source.name()).to_string());
    match &objects[..] {
        [only] => Ok(source.open_code_object(only)?),
        [] if name.starts_with("file://") || name.starts_with("memory://") => Ok(source),
        [] => Err(Failure::Failed(format!("{name}: it embeds no code objects"))),
        _ => {
            let choices = selectors(&objects).join(", ");
            Err(Failure::Failed(format!("{name}: pick a code object with --gpu: {choices}")))
        }
    }
}
