use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};
use symarc::{Convention, Symbol, SymbolTable, printable};

use crate::failure::Outcome;
use crate::filters::Filters;
use crate::input::{Reading, Salvage};
use crate::json;

/// List the symbols
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc list app --function-scope '^mesh::'
  symarc list symbols.json --rocprof
  symarc list experiments.json --json")]
pub(crate) struct Args {
    /// A binary, an archive or an index
    source: PathBuf,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    salvage: Salvage,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    filters: Filters,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let options = args.reading.options().convention(args.filters.convention());
    let loader = args.filters.apply_to(args.reading.loader().extract_options(options))?;
    let mut table = args.salvage.apply_to(loader).table(args.reading.open(&args.source)?)?;
    if args.filters.rocprof {
        table.convert_to_rocprof();
    }
    if args.json {
        json::print(
            out,
            &table.symbols.iter().map(|symbol| as_json(symbol, table.convention)).collect(),
        )?;
    } else if args.filters.rocprof {
        write!(out, "{}", table.rocprof_listing())?;
    } else {
        print_table(&table, out)?;
    }
    Ok(())
}

fn print_table(table: &SymbolTable, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{:18} {:>8} {:8} {:7} {:>7} {:>6}  NAME",
        "ADDRESS", "SIZE", "KIND", "BINDING", "INLINES", "ROWS"
    )?;
    for symbol in &table.symbols {
        let Symbol { address, kind, binding, .. } = symbol;
        let size = address.high.saturating_sub(address.low);
        let (inlines, rows) = (symbol.inlines.len(), symbol.rows.len());
        let name = symbol.own_function(table.convention).readable();
        write!(
            out,
            "{:#018x} {size:>8} {kind:8} {binding:7} {inlines:>7} {rows:>6}  {}",
            address.low,
            printable(&name)
        )?;
        match symbol.own_place(table.convention) {
            (_, 0) => writeln!(out)?,
            (file, line) => writeln!(out, "  at {file}:{line}")?,
        }
    }
    Ok(())
}

fn as_json(symbol: &Symbol, convention: Convention) -> Value {
    let (function, (file, line)) = (symbol.own_function(convention), symbol.own_place(convention));
    json!({
        "address": json::range(symbol.address),
        "load_address": json::address(symbol.load_address),
        "function": json::text(&function.readable()),
        "mangled": json::text(function),
        "file": json::text(file),
        "line": line,
        "kind": symbol.kind.to_string(),
        "binding": symbol.binding.to_string(),
        "visibility": symbol.visibility.to_string(),
        "section": json::text(&symbol.section.name),
        "inlines": symbol.inlines.len(),
        "rows": symbol.rows.len(),
    })
}
