//! `symarc report`: the arguments, and where each form of the report goes.

mod as_json;

use std::io::Write;
use std::path::{Path, PathBuf};

use symarc::causal::{Comparison, Pool, Report};
use symarc::{Compression, Loader};

use crate::batch::{BadInputs, Batch};
use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input::{self, Remaps, Threads, is_standard_stream};
use crate::json;
use crate::output::Force;
use crate::terminal::{self, shown};

/// Say what to optimize, from causal profiles
///
/// Pools the experiments of all profiles, and ranks the lines and functions by how much faster the
/// program surely gets with them. Those with too little data are listed apart.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc report experiments.json
  symarc report run --source-scope '^/project/' -o report.svg
  symarc report after --against before --json")]
pub(crate) struct Args {
    /// Archives, .coz files, or folders
    #[arg(value_name = "PROFILE", required = true)]
    profiles: Vec<PathBuf>,
    /// Compare with these earlier runs. A run that is on both sides counts as earlier
    #[arg(long, value_name = "PROFILE", num_args = 1..)]
    against: Vec<PathBuf>,
    /// Also draw a chart for each selection, in this SVG file
    #[arg(short, long = "output", value_name = "OUT.svg")]
    out: Option<PathBuf>,
    /// Print every figure, as one JSON object
    #[arg(long)]
    json: bool,
    /// Print every selection, and not only the first of each list
    #[arg(long, conflicts_with = "json")]
    all: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    remaps: Remaps,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    bad_inputs: BadInputs,
    #[command(flatten)]
    filters: Filters,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    args.check_usage()?;
    let loader = args.filters.apply_to(input::loader().extract_options(args.remaps.options()))?;
    let loader = args.force.apply_to(loader);
    let picture_file = args.out.as_ref().filter(|path| !is_standard_stream(path));
    let picture_file =
        picture_file.map(|path| loader.report_file(path, args.inputs())).transpose()?;

    let mut pool = Pool::default();
    let earlier =
        (!args.against.is_empty()).then(|| args.analyse(&args.against, &loader, &mut pool));
    let (earlier, earlier_batch) = earlier.transpose()?.unzip();
    let (report, batch) = args.analyse(&args.profiles, &loader, &mut pool.into_later())?;
    let comparison = earlier.as_ref().map(|earlier| report.against(earlier));
    terminal::clear_progress();

    if args.out.as_deref().is_some_and(is_standard_stream) {
        draw(&report, comparison.as_ref(), out)?;
    } else if args.json {
        json::print(out, &as_json::described(&report, earlier.as_ref().zip(comparison.as_ref())))?;
    } else if !report.curves.is_empty() {
        write!(out, "{}", report.text(comparison.as_ref(), (!args.all).then_some("--all")))?;
    }
    out.flush()?;
    earlier.iter().try_for_each(|earlier| refuse_shortfall(earlier, &args.against))?;
    refuse_shortfall(&report, &args.profiles)?;
    if let Some(file) = picture_file {
        file.save(|out| draw(&report, comparison.as_ref(), out))?;
    }
    batch.finish().and(earlier_batch.map_or(Ok(()), Batch::finish))
}

impl Args {
    fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.profiles.iter().chain(&self.against)
    }

    fn check_usage(&self) -> Outcome {
        let mistake = match self.out.as_deref() {
            _ if self.inputs().filter(|path| is_standard_stream(path)).count() > 1 => {
                "standard input can be read only once".to_owned()
            }
            Some(path) if is_standard_stream(path) && self.json => {
                "--json and -o - both need standard output".to_owned()
            }
            Some(path) if !is_standard_stream(path) && !names_svg(path) => format!(
                "{}: the picture is SVG, so use .svg (`symarc export --table speedups` writes CSV)",
                shown(path)
            ),
            _ => return Ok(()),
        };
        Err(Failure::Usage(mistake))
    }

    fn analyse(
        &self,
        paths: &[PathBuf],
        loader: &Loader,
        pool: &mut Pool,
    ) -> Outcome<(Report, Batch)> {
        let batch = self.bad_inputs.batch(paths, loader.clone(), &self.threads)?;
        batch.job.add_to(pool).map_err(|error| batch.stopped_by(error))?;
        Ok((pool.report(), batch))
    }
}

fn names_svg(path: &Path) -> bool {
    let plain =
        if Compression::from_path(path).is_some() { &path.with_extension("") } else { path };
    plain.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
}

fn draw(
    report: &Report,
    comparison: Option<&Comparison<'_>>,
    out: &mut dyn Write,
) -> std::io::Result<()> {
    match comparison {
        Some(comparison) => write!(out, "{}", comparison.svg()),
        None => write!(out, "{}", report.svg()),
    }
}

fn refuse_shortfall(report: &Report, paths: &[PathBuf]) -> Outcome {
    let Some(shortfall) = report.shortfall else { return Ok(()) };
    let others = if paths.len() > 1 { " and the others" } else { "" };
    Err(Failure::failed(format_args!("{}{others}: {shortfall}", shown(&paths[0]))))
}
