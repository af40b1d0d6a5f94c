use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use symarc::{
    Binary, CodeObject, Convention, Document, Format, Loader, Source, SourceKind, SymbolTable,
    printable,
};

use crate::failure::Outcome;
use crate::input::Reading;
use crate::json;
use crate::terminal::{self, shown};

/// Describe a file: format, version, binary, counts and embedded GPU code
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc info experiments.json
  symarc info libsaxpy.so --json")]
pub(crate) struct Args {
    /// A binary, an archive or an index
    source: PathBuf,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Default)]
struct Facts(Map<String, Value>);

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let source = args.reading.open(&args.source)?;
    let code_objects = code_objects(&source)?;
    let selectors = selectors(&code_objects);
    let Facts(mut facts) = gather(source, &args.reading.loader())?;
    if args.json {
        let described = code_objects.iter().zip(selectors).map(|(object, selector)| {
            json!({"gpu": selector, "target": object.target(), "size": object.size(), "compressed": object.is_compressed()})
        });
        facts.insert("code_objects".into(), described.collect());
        return Ok(json::print(out, &facts.into())?);
    }
    for (key, value) in facts.iter().filter(|(_, value)| *value != "") {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        writeln!(out, "{:14} {}", key.replace('_', " "), printable(value.as_bytes()))?;
    }
    for (object, selector) in code_objects.iter().zip(selectors) {
        let note = if object.is_compressed() { ", compressed" } else { "" };
        writeln!(out, "{:14} {selector} ({} bytes{note})", "gpu code", object.size())?;
    }
    Ok(())
}

/// The code objects that can be read, with a warning for the bundles that cannot.
pub(crate) fn code_objects(source: &Source) -> Outcome<Vec<CodeObject>> {
    let code = source.embedded_code()?;
    if code.objects.is_empty() && source.kind() == SourceKind::OffloadBundle {
        // There is nothing else to describe, so any damage is an error.
        return Ok(source.code_objects()?);
    }
    for error in &code.errors {
        terminal::say("warning", format_args!("{}: {error}", shown(source.name())));
    }
    Ok(code.objects)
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

fn gather(source: Source, loader: &Loader) -> Outcome<Facts> {
    let mut facts = Facts::default();
    match source.kind() {
        SourceKind::OffloadBundle => facts.add("format", "offload bundle"),
        SourceKind::Elf => {
            facts.add("format", "elf");
            facts.add_table(&loader.table(source)?);
        }
        SourceKind::Index => {
            let index = loader.index(source)?;
            facts.add("format", Format::Index.extension());
            facts.add("version", index.version());
            facts.add_binary(index.binary(), index.convention());
            facts.add("symbols", index.symbols().count());
        }
        _ => {
            let name = shown(source.name()).to_string();
            let archive = source.read_archive()?;
            archive
                .skipped
                .iter()
                .for_each(|skipped| terminal::say("warning", format_args!("{name}: {skipped}")));
            facts.add("format", archive.format.extension());
            facts.add("version", archive.version);
            if let Document::Profile(profile) = &archive.document {
                facts.add("document", "causal profile");
                facts.add("profiler", profile.profiler.to_string());
                facts.add("records", profile.records.len());
                facts.add("experiments", profile.experiments().count());
                facts.add("samples", profile.samples().count());
            } else {
                facts.add("document", "symbol table");
            }
            facts.add_table(&archive.document.into_table());
        }
    }
    Ok(facts)
}

impl Facts {
    fn add(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    fn add_binary(&mut self, binary: &Binary, convention: Convention) {
        self.add("binary", json::text(&binary.path));
        self.add("build_id", json::text(&binary.build_id));
        self.add("architecture", json::text(&binary.architecture));
        self.add("convention", convention.to_string());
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
