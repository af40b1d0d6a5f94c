use std::io::Write;
use std::time::Duration;

use serde_json::json;
use symarc::CacheEntry;

use crate::failure::Outcome;
use crate::input::CacheFolder;
use crate::json;
use crate::terminal::shown;

const SECONDS_PER_DAY: u64 = 24 * 60 * 60;

/// Show or prune the cache of indexes that lookup and find keep for binaries
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc cache
  symarc cache prune --max-days 7 --max-mb 500
  symarc cache prune --all")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print a JSON object
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    folder: CacheFolder,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove damaged and unused entries, and list them
    #[command(after_help = "\
Examples:
  symarc cache prune
  symarc cache prune --max-days 7 --max-mb 500")]
    Prune {
        /// Remove entries that were not used for this many days
        #[arg(long, value_name = "N", default_value = "30")]
        max_days: u32,
        /// Then remove the least recently used, until this many megabytes are left
        #[arg(long, value_name = "N")]
        max_mb: Option<u32>,
        /// Remove every entry
        #[arg(long, conflicts_with_all = ["max_days", "max_mb"])]
        all: bool,
    },
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let cache = args.folder.cache()?;
    let (label, entries) = match args.action {
        None => ("entries", cache.entries()?),
        Some(Action::Prune { max_days, max_mb, all }) => {
            let max_age =
                Duration::from_secs(if all { 0 } else { u64::from(max_days) * SECONDS_PER_DAY });
            (
                "removed",
                cache
                    .prune(max_age, max_mb.map_or(u64::MAX, |size| u64::from(size) * 1_000_000))?,
            )
        }
    };
    let days_unused = |entry: &CacheEntry| {
        entry.last_used.elapsed().unwrap_or_default().as_secs() / SECONDS_PER_DAY
    };
    if args.json {
        let described = entries.iter().map(|entry| {
            json!({
                "path": shown(&entry.path).to_string(),
                "size": entry.size,
                "days_unused": days_unused(entry),
                "binary": entry.binary.as_ref().map(json::binary),
            })
        });
        let folder = shown(cache.folder()).to_string();
        return Ok(json::print(out, &json!({"folder": folder, label: Vec::from_iter(described)}))?);
    }
    let size = entries.iter().map(|entry| entry.size).sum::<u64>() as f64 / 1e6;
    writeln!(out, "{}: {label}: {}, {size:.1} MB", shown(cache.folder()), entries.len())?;
    for entry in &entries {
        write!(out, "{:>12} bytes  unused {:>3} days  ", entry.size, days_unused(entry))?;
        match &entry.binary {
            Some(binary) => writeln!(out, "{} {}", binary.path, binary.build_id)?,
            None => writeln!(out, "damaged or unfinished: {}", shown(&entry.path))?,
        }
    }
    Ok(())
}
