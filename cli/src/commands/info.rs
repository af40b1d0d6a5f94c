use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use symarc::{
    Binary, CausalProfile, CodeObject, Convention, Document, Error, Format, Loader, Source,
    SourceKind, SymbolTable, printable,
};

use crate::batch::BadInputs;
use crate::failure::Outcome;
use crate::input::Reading;
use crate::json;
use crate::terminal::{self, shown};

/// Describe files: format, version, binary, counts and embedded GPU code
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc info experiments.json
  symarc info libsaxpy.so --json
  symarc info run --json --keep-going")]
pub(crate) struct Args {
    /// Binaries, archives, indexes, other tools' symbol files, or folders
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// Print a JSON object for each input
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    bad_inputs: BadInputs,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Default)]
struct Facts(Map<String, Value>);

/// What is printed of one input.
struct Description {
    facts: Facts,
    code_objects: Vec<GpuCode>,
    /// Why some offload bundles could not be read.
    warnings: Vec<String>,
}

struct GpuCode {
    /// What `--gpu` takes for it.
    selector: String,
    /// ROCm's name for it, if it lies uncompressed in a file.
    uri: Option<String>,
    object: CodeObject,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let reading = &args.reading;
    let batch = args.bad_inputs.batch(&args.sources, reading.loader(), &reading.threads)?;
    let mut separator = "";
    batch.for_each(Some(reading), describe, out, |path, result, out| {
        let mut description = match result {
            Ok(description) => description,
            Err(error) if args.bad_inputs.keep_going => {
                batch.report(&error);
                return Ok(());
            }
            Err(error) => return Err(batch.stopped_by(error)),
        };
        for warning in &description.warnings {
            terminal::say("warning", warning);
        }
        if batch.is_many || args.json {
            description.facts.0.shift_insert(0, "input".to_owned(), json::path(path).into());
        }
        if args.json {
            return Ok(json::print(out, &description.into_json())?);
        }
        write!(out, "{}", std::mem::replace(&mut separator, "\n"))?;
        description.print(out)
    })?;
    batch.finish()
}

fn describe(loader: &Loader, source: Source) -> Result<Description, Error> {
    let (objects, warnings) = readable_code(&source)?;
    let mut code_objects = Vec::new();
    for (selector, object) in selectors(&objects).into_iter().zip(objects) {
        code_objects.push(GpuCode { selector, uri: source.code_object_uri(&object), object });
    }
    Ok(Description { facts: gather(source, loader)?, code_objects, warnings })
}

impl Description {
    fn into_json(mut self) -> Value {
        let mut described = Vec::new();
        for GpuCode { selector, uri, object } in &self.code_objects {
            described.push(json!({
                "gpu": selector,
                "target": object.target(),
                "size": object.size(),
                "compressed": object.is_compressed(),
                "uri": uri,
                "kpack_key": object.key(),
            }));
        }
        self.facts.add("code_objects", described);
        self.facts.0.into()
    }

    fn print(&self, out: &mut dyn Write) -> Outcome {
        for (key, value) in self.facts.0.iter().filter(|(_, value)| *value != "") {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            writeln!(out, "{:14} {}", key.replace('_', " "), printable(value.as_bytes()))?;
        }
        for GpuCode { selector, uri, object } in &self.code_objects {
            let note = if object.is_compressed() { ", compressed" } else { "" };
            write!(out, "{:14} {selector} ({} bytes{note})", "gpu code", object.size())?;
            if let Some(key) = object.key() {
                write!(out, " of {}", printable(key.as_bytes()))?;
            }
            match uri {
                Some(uri) => writeln!(out, " {uri}")?,
                None => writeln!(out)?,
            }
        }
        Ok(())
    }
}

/// The code objects that can be read, with a warning for the bundles that cannot.
pub(crate) fn code_objects(source: &Source) -> Outcome<Vec<CodeObject>> {
    let (objects, warnings) = readable_code(source)?;
    for warning in warnings {
        terminal::say("warning", warning);
    }
    Ok(objects)
}

/// [`code_objects`], with the warnings still to be printed.
fn readable_code(source: &Source) -> Result<(Vec<CodeObject>, Vec<String>), Error> {
    let code = source.embedded_code()?;
    if code.objects.is_empty() && source.kind() == SourceKind::OffloadBundle {
        // There is nothing else to describe, so any damage is an error.
        return Ok((source.code_objects()?, Vec::new()));
    }
    let warnings = code.errors.iter().map(|error| format!("{}: {error}", shown(source.name())));
    Ok((code.objects, warnings.collect()))
}

/// What `--gpu` takes for each.
pub(crate) fn selectors(objects: &[CodeObject]) -> Vec<String> {
    let mut totals = HashMap::<&str, usize>::new();
    for object in objects {
        *totals.entry(object.target()).or_default() += 1;
    }
    let mut seen = HashMap::<&str, usize>::new();
    let mut selectors = Vec::new();
    for target in objects.iter().map(CodeObject::target) {
        let number = seen.entry(target).or_default();
        *number += 1;
        let is_only = totals[target] == 1;
        selectors.push(if is_only { target.to_owned() } else { format!("{target}@{number}") });
    }
    selectors
}

fn gather(source: Source, loader: &Loader) -> Result<Facts, Error> {
    let mut facts = Facts::default();
    let compression = source.compression();
    match source.kind() {
        SourceKind::OffloadBundle => facts.add("format", "offload bundle"),
        kind if let Some(format) = table_format(kind) => {
            facts.add("format", format);
            facts.add_table(&loader.table(source)?);
        }
        SourceKind::Coz => {
            facts.add("format", "coz");
            if let Document::Profile(profile) = loader.load(source)? {
                facts.add("document", "causal profile");
                facts.add_counts(&profile);
            }
        }
        SourceKind::Listing => {
            facts.add("format", "listing");
            let tables = loader.tables(source)?;
            facts.add(
                "binaries",
                Vec::from_iter(tables.iter().map(|it| json::text(&it.binary.path))),
            );
            facts.add("symbols", tables.iter().map(SymbolTable::len).sum::<usize>());
        }
        SourceKind::Index => {
            let index = loader.index(source)?;
            facts.add("format", Format::Index.extension());
            facts.add("version", index.version());
            facts.add_binary(index.binary(), index.convention());
            facts.add("symbols", index.symbols().count());
        }
        _ => {
            let archive = loader.archive(source)?;
            facts.add("format", archive.format.extension());
            facts.add("version", archive.version);
            if let Document::Profile(profile) = &archive.document {
                facts.add("document", "causal profile");
                facts.add("profiler", profile.profiler.to_string());
                facts.add_counts(profile);
            } else {
                facts.add("document", "symbol table");
            }
            facts.add_table(&archive.document.into_table());
        }
    }
    if let Some(compression) = compression {
        facts.0.shift_insert(1, "compression".to_owned(), compression.to_string().into());
    }
    Ok(facts)
}

/// The name of a kind of source that is described by its table alone.
fn table_format(kind: SourceKind) -> Option<&'static str> {
    match kind {
        SourceKind::Elf => Some("elf"),
        SourceKind::Gsym => Some("gsym"),
        SourceKind::Breakpad => Some("breakpad"),
        SourceKind::SymCache => Some("symcache"),
        SourceKind::Jitdump => Some("jitdump"),
        SourceKind::NameList => Some("name list"),
        _ => None,
    }
}

impl Facts {
    fn add(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    fn add_binary(&mut self, binary: &Binary, convention: Convention) {
        self.add("binary", json::text(&binary.path));
        self.add("build_id", json::text(&binary.build_id));
        self.add("architecture", json::text(&binary.architecture));
        if !binary.is_basic() {
            let id = binary.module_id();
            self.add("name", json::text(&id.name));
            self.add("system", json::text(&id.system));
            self.add("debug_id", json::text(&id.debug_id));
            self.add("code_id", json::text(&id.code_id));
            if let Some(base_address) = binary.base_address {
                self.add("base_address", json::address(base_address));
            }
            self.add("addressing", binary.addressing.to_string());
        }
        self.add("convention", convention.to_string());
    }

    fn add_counts(&mut self, profile: &CausalProfile) {
        self.add("records", profile.records.len());
        self.add("experiments", profile.experiments().count());
        self.add("samples", profile.samples().count());
    }

    fn add_table(&mut self, table: &SymbolTable) {
        let inlines = || table.symbols.iter().flat_map(|symbol| &symbol.inlines);
        self.add_binary(&table.binary, table.convention);
        self.add("symbols", table.symbols.len());
        self.add("inlines", inlines().count());
        self.add("inline_calls", inlines().map(|inline| inline.calls.len()).sum::<usize>());
        self.add("rows", table.symbols.iter().map(|symbol| symbol.rows.len()).sum::<usize>());
    }
}
