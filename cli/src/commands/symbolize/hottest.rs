//! Prints a profile's hottest functions and lines.

use std::io::{self, Write};

use serde_json::{Value, json};
use symarc::printable;
use symarc_profiles::{Event, Hotspot, Profile};

use super::summary;
use crate::json;

/// A longer name loses its template arguments, and then its parameters.
const NAME_WIDTH: usize = 80;

/// Such as `cycles: 4012 samples`.
pub(super) fn heading(event: &Event) -> String {
    let unit = if event.total == 1 && event.unit == "samples" { "sample" } else { &event.unit };
    let amount = format!("{} {unit}", event.total);
    if event.name == event.unit { amount } else { format!("{}: {amount}", event.name) }
}

pub(super) fn print(
    profile: &Profile,
    events: &[&Event],
    top: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let events =
        events.iter().enumerate().filter(|(position, event)| *position == 0 || event.total != 0);
    for (position, event) in events {
        writeln!(
            out,
            "{}{}",
            if position == 0 { "" } else { "\n" },
            printable(heading(event).as_bytes())
        )?;
        print_table(event, "function", &profile.hottest_functions(event), top, out, |spot| {
            let binary = spot.binary.split('#').next().and_then(|path| path.rsplit('/').next());
            let binary = binary.filter(|_| !spot.function.starts_with('['));
            [shortened(&spot.function), binary.unwrap_or_default().to_owned()]
        })?;
        print_table(event, "line", &profile.hottest_lines(event), top, out, |spot| {
            [format!("{}:{}", spot.file, spot.line), shortened(&spot.function)]
        })?;
    }
    Ok(())
}

fn print_table(
    event: &Event,
    title: &str,
    spots: &[Hotspot<'_>],
    top: usize,
    out: &mut dyn Write,
    describe: impl Fn(&Hotspot<'_>) -> [String; 2],
) -> io::Result<()> {
    let spots = Vec::from_iter(spots.iter().take(top).take_while(|spot| spot.own > 0));
    if spots.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n   self   total  {title}")?;
    let percent = |value: i64| 100.0 * value as f64 / event.total.max(1) as f64;
    for spot in spots {
        let (own, total, text) =
            (percent(spot.own), percent(spot.total), describe(spot).join("  "));
        writeln!(out, "{own:6.1}% {total:6.1}%  {}", printable(text.trim_end().as_bytes()))?;
    }
    Ok(())
}

fn shortened(name: &str) -> String {
    let mut name = name.to_owned();
    for (open, close) in [('<', '>'), ('(', ')')] {
        if name.len() > NAME_WIDTH {
            name = emptied(&name, open, close).unwrap_or(name);
        }
    }
    name
}

/// `name` with `…` in each outermost pair of these brackets that follows a word. `None` if one stays
/// open, as in `operator<`.
fn emptied(name: &str, open: char, close: char) -> Option<String> {
    let (mut short, mut depth, mut previous) = (String::new(), 0, ' ');
    for character in name.chars() {
        let follows_word = previous.is_alphanumeric() || matches!(previous, '_' | '>');
        if depth == 0 {
            short.push(character);
        }
        if character == open && (depth > 0 || follows_word) {
            depth += 1;
        } else if character == close && depth > 0 && previous != '-' {
            depth -= 1;
            if depth == 0 {
                short.extend((previous != open).then_some('…').into_iter().chain([close]));
            }
        }
        previous = character;
    }
    (depth == 0).then_some(short)
}

pub(super) fn print_json(
    profile: &Profile,
    events: &[&Event],
    top: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let list = |spots: Vec<Hotspot<'_>>| {
        Value::from_iter(spots.iter().take(top).map(|spot| {
            let mut value = json!({"function": spot.function, "binary": spot.binary});
            if spot.line != 0 {
                (value["file"], value["line"]) = (spot.file.into(), spot.line.into());
            }
            (value["self"], value["total"]) = (spot.own.into(), spot.total.into());
            value
        }))
    };
    let events = Value::from_iter(events.iter().map(|event| {
        json!({
            "name": event.name,
            "unit": event.unit,
            "total": event.total,
            "functions": list(profile.hottest_functions(event)),
            "lines": list(profile.hottest_lines(event)),
        })
    }));
    json::print(out, &json!({"events": events, "summary": summary::as_json(profile.summary())}))
}
