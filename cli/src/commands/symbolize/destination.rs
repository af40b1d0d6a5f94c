//! Where a named profile goes, and in which format.

use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;
use symarc::{Loader, ReportFile};
use symarc_profiles::{Event, Profile};

use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;
use crate::output::terminal_at;
use crate::terminal::{self, shown};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Pprof,
    Folded,
    #[cfg(feature = "flamegraph")]
    Svg,
}

/// What the command line says of the output.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) input: &'a Path,
    pub(super) output: Option<&'a Path>,
    pub(super) format: Option<Format>,
    pub(super) has_event: bool,
}

/// Settled before the input is read, so that a wrong name costs no recording.
pub(super) struct Destination {
    format: Format,
    /// `None` for standard output.
    file: Option<ReportFile>,
    was_event_chosen: bool,
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        match symarc_profiles::Format::from_path(path)? {
            symarc_profiles::Format::Pprof => Some(Self::Pprof),
            symarc_profiles::Format::Folded => Some(Self::Folded),
            // A build may leave it out.
            symarc_profiles::Format::FlameGraph => Self::from_str("svg", false).ok(),
        }
    }
}

impl Destination {
    /// `None` if the hotspots are printed.
    pub(super) fn of(args: Request<'_>, loader: &Loader) -> Outcome<Option<Self>> {
        let Some(path) = args.output.or(args.format.map(|_| Path::new("-"))) else {
            return Ok(None);
        };
        let by_name =
            if is_standard_stream(path) { Some(Format::Folded) } else { Format::of(path) };
        let format = args.format.or(by_name).ok_or_else(|| {
            let names = if cfg!(feature = "flamegraph") { ".folded or .svg" } else { "or .folded" };
            let path = shown(path);
            Failure::Usage(format!("{path}: its extension names no format; use .pb.gz, .pprof, {names}, or give --format (a log takes no --output)"))
        })?;
        if format == Format::Pprof && terminal_at(path)?.is_some() {
            return Err(Failure::Usage(
                "pprof is not text; redirect it, or name a file".to_owned(),
            ));
        }
        let input =
            if is_standard_stream(args.input) { Path::new("/dev/stdin") } else { args.input };
        let file = (!is_standard_stream(path)).then(|| loader.report_file(path, [input]));
        Ok(Some(Self { format, file: file.transpose()?, was_event_chosen: args.has_event }))
    }

    /// `input` is the name of what was read.
    pub(super) fn write(
        self,
        profile: &Profile,
        event: &Event,
        input: &Path,
        out: &mut dyn Write,
    ) -> Outcome {
        #[cfg(not(feature = "flamegraph"))]
        let _ = input;
        let write = |out: &mut dyn Write| -> io::Result<()> {
            match self.format {
                Format::Pprof => profile.write_pprof(out),
                Format::Folded => profile.write_folded(event, out),
                #[cfg(feature = "flamegraph")]
                Format::Svg => super::flame_graph::write(profile, event, input, out),
            }
        };
        match self.file {
            Some(file) => file.save(write)?,
            None => write(out)?,
        }

        let others = profile.events().iter().filter(|other| *other != event && other.total != 0);
        let others = Vec::from_iter(
            others.map(|other| format!("{} ({} {})", other.name, other.total, other.unit)),
        );
        if self.format != Format::Pprof && !self.was_event_chosen && !others.is_empty() {
            let (name, others) = (&event.name, others.join(", "));
            terminal::say(
                "note",
                format_args!("the output has only {name}; --event picks another: {others}"),
            );
        }
        Ok(())
    }
}
