mod print;

use std::io::Write;
use std::path::{Path, PathBuf};

use symarc::{CausalProfile, Convention, Document, Loader, Source, SourceKind, SymbolTable};

use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input::{self, Reading, Salvage};
use crate::terminal::{self, shown};
use print::Differences;

/// Show the symbols and experiments that were added, removed, moved or changed
///
/// Only what both sides can hold is compared: with an archive of the C++'s, what that saves; with an
/// index, each symbol's range, kind and start. Two causal profiles are also compared run by run.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc diff saved.bincode app
  symarc diff old/plugin.so new/plugin.so --json
  symarc diff saved.json app --function-scope '^mesh::' --exit-code")]
pub(crate) struct Args {
    /// The old binary, archive or index
    a: PathBuf,
    /// The new one
    b: PathBuf,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
    /// Exit with 1 if there are differences
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    salvage: Salvage,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    filters: Filters,
}

/// What both sides can hold.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    /// Only what an index keeps.
    Outline,
    /// Only what a listing shows.
    Listed,
    All,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let differences = differences(&args)?;
    if args.json {
        differences.print_json(out)?;
    } else {
        differences.print_text(out)?;
    }
    if args.exit_code && !differences.is_empty() { Err(Failure::No) } else { Ok(()) }
}

fn differences(args: &Args) -> Outcome<Differences> {
    let filtering = args.filters.apply_to(input::loader())?;
    let (old, new) = (input::open(&args.a)?, input::open(&args.b)?);
    let detail = match [old.kind(), new.kind()] {
        kinds if kinds.contains(&SourceKind::Index) => Detail::Outline,
        kinds if kinds.contains(&SourceKind::Listing) && kinds[0] != kinds[1] => Detail::Listed,
        _ => Detail::All,
    };
    let is_binary = [&old, &new].map(input::is_binary);
    let convention =
        if detail == Detail::Listed { Convention::Rocprof } else { args.filters.convention() };
    let (old, new) = (args.read(old, convention, detail)?, args.read(new, convention, detail)?);
    let (old, new) = match (old, new) {
        (Document::Profile(old), Document::Profile(new)) => {
            return args.of_profiles(old, new, &filtering);
        }
        (old, new) => (symbols_of(old, &args.a), symbols_of(new, &args.b)),
    };
    let of_symbols = |symbols| Ok(Differences { symbols, runs: Vec::new() });
    let converted = filtering.diff(&old, &new)?;

    // A table in the C++'s convention was read so from its binary, or converted from ours. The two
    // differ a little, and it does not say which it is.
    if convention == Convention::Rocprof || [&args.a, &args.b].iter().any(|path| !path.is_file()) {
        return of_symbols(converted);
    }
    // The filters have had their warnings.
    let quiet = filtering.on_warning(|_| {});
    let again =
        |path| args.read(input::open(path)?, Convention::Rocprof, detail).map(Document::into_table);
    let as_read = match (is_binary, old.convention == new.convention) {
        ([true, false], false) => quiet.diff(&again(&args.a)?, &new)?,
        ([false, true], false) => quiet.diff(&old, &again(&args.b)?)?,
        _ => return of_symbols(converted),
    };
    of_symbols(std::cmp::min_by_key(as_read, converted, Vec::len))
}

impl Args {
    /// The filters come later, except that they pick the binary of a listing.
    fn read(&self, source: Source, convention: Convention, detail: Detail) -> Outcome<Document> {
        let source = if input::is_binary(&source) { self.reading.pick(source)? } else { source };
        let options = self.reading.options().convention(convention);
        let mut loader = self.salvage.apply_to(self.reading.loader().extract_options(options));
        if source.kind() == SourceKind::Listing {
            loader = self.filters.binary_filters_on(loader)?;
        }
        let name = source.name().to_owned();
        let table = match (source.kind(), detail) {
            (SourceKind::Index, _) => loader.table(source)?,
            (_, Detail::Outline) => {
                let index = loader.index(source)?.as_bytes().to_vec();
                loader.table(Source::from_bytes(name, index))?
            }
            (_, Detail::Listed) => symbols_of(loader.load(source)?, &name).as_listed(),
            (_, Detail::All) => return Ok(loader.load(source)?),
        };
        Ok(table.into())
    }

    fn of_profiles(
        &self,
        old: CausalProfile,
        new: CausalProfile,
        filtering: &Loader,
    ) -> Outcome<Differences> {
        let mut differences = Differences::default();
        // A `.coz` file has no symbols to compare.
        if !old.is_brief() && !new.is_brief() {
            let quiet = filtering.clone().on_warning(|_| {});
            differences.symbols = quiet.diff(&old.symbol_table(), &new.symbol_table())?;
        }
        let (old, new) =
            (filtering.scoped(&self.a, old.into())?, filtering.scoped(&self.b, new.into())?);
        if let (Document::Profile(old), Document::Profile(new)) = (old, new) {
            differences.runs = old.diff(&new);
        }
        Ok(differences)
    }
}

fn symbols_of(document: Document, name: &Path) -> SymbolTable {
    if matches!(document, Document::Profile(_)) {
        let message = format_args!("{}: of a profile, only the symbols are compared", shown(name));
        terminal::say("note", message);
    }
    document.into_table()
}
