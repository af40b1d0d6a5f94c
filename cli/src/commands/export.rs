use std::io::Write;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use symarc::{FlatTable, TableFormat};

use crate::batch::BadInputs;
use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input::{self, Reading};
use crate::output::{Force, terminal_at, write_printable};
use crate::terminal::shown;

/// Write flat rows as CSV or JSON Lines, for pandas, SQLite or a spreadsheet
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc export run --table speedups -o speedups.csv
  symarc export app --table inlines -o inlines.jsonl
  symarc export run --table samples -o samples.csv.gz --salvage --keep-going")]
pub(crate) struct Args {
    /// Archives, indexes, binaries, other tools' symbol files, or folders
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// What each row is
    #[arg(long, value_parser = table_parser())]
    table: FlatTable,
    /// The file to write
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
    /// The format [default: by OUT's extension; csv for -]
    #[arg(long, value_parser = format_parser())]
    format: Option<TableFormat>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    bad_inputs: BadInputs,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    filters: Filters,
}

fn table_parser() -> impl TypedValueParser<Value = FlatTable> {
    let names = PossibleValuesParser::new(FlatTable::ALL.iter().map(|table| table.name()));
    names.try_map(|name| FlatTable::from_name(&name).ok_or("no such table"))
}

fn format_parser() -> impl TypedValueParser<Value = TableFormat> {
    let names = PossibleValuesParser::new(["csv", "jsonl"]);
    names.try_map(|name| TableFormat::from_extension(&name).ok_or("no such format"))
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let (table, format) = (args.table, args.format()?);
    let options = args.reading.options().convention(args.filters.convention());
    let loader = args.filters.apply_to(args.reading.loader().extract_options(options))?;
    let loader = args.force.apply_to(loader);
    let batch = args.bad_inputs.batch(&args.sources, loader.clone(), &args.reading.threads)?;
    let reading = args.reading;
    let job = batch.job.clone();
    let job = job.open_with(move |path| reading.code_object(input::open_with(path, &loader)?));

    let stopped = |error| batch.stopped_by(error);
    if let Some(terminal) = terminal_at(&args.out)? {
        let mut text = Vec::new();
        job.export_to_writer(table, format, &mut text).map_err(stopped)?;
        write_printable(&text, &terminal)?;
    } else if input::is_standard_stream(&args.out) {
        job.export_to_writer(table, format, out).map_err(stopped)?;
    } else {
        job.export(table, format, &args.out).map_err(stopped)?;
    }
    batch.finish()
}

impl Args {
    fn format(&self) -> Outcome<TableFormat> {
        match self.format.or(TableFormat::from_path(&self.out)) {
            Some(format) => Ok(format),
            None if input::is_standard_stream(&self.out) => Ok(TableFormat::Csv),
            None => Err(Failure::Usage(format!(
                "{}: its extension names no format; use .csv or .jsonl, or give --format",
                shown(&self.out)
            ))),
        }
    }
}
