//! Folded stacks, which flame graphs are drawn from.

use std::io::{self, Write};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use symarc::printable;

use super::sample::frames_at;
use super::{Event, Profile};

/// Names as they stand in a line, each under a number. Stacks are added up by those numbers, since
/// their text is hundreds of times as long.
#[derive(Default)]
struct Names(IndexSet<String, RandomState>);

impl Names {
    fn number(&mut self, name: &str) -> u32 {
        self.0.insert_full(as_one_frame(name)).0 as u32
    }

    fn text(&self, number: u32) -> &str {
        &self.0[number as usize]
    }
}

impl Profile {
    /// Writes a line for each stack, in order: its frames from the outermost to the innermost, joined
    /// by `;`, then a space and its value for `event`. A stack from perf starts with its command.
    ///
    /// A frame with no name is its binary in brackets. In a name, `;` becomes `:`, and control
    /// characters are escaped.
    pub fn write_folded(&self, event: &Event, mut out: impl Write) -> io::Result<()> {
        let (names, stacks) = self.fold(event);
        for (stack, value) in stacks {
            for (depth, &name) in stack.iter().enumerate() {
                out.write_all(if depth == 0 { b"" } else { b";" })?;
                out.write_all(names.text(name).as_bytes())?;
            }
            writeln!(out, " {value}")?;
        }
        Ok(())
    }

    fn fold(&self, event: &Event) -> (Names, Vec<(Vec<u32>, i64)>) {
        let (proto, mut names) = (&self.proto, Names::default());
        // A function is at many locations, and is spelled once.
        let mut spelled = HashMap::default();
        let of_location = Vec::from_iter(proto.locations.iter().map(|location| {
            Vec::from_iter(frames_at(proto, location).rev().map(|frame| {
                let key = (frame.function, frame.binary);
                *spelled.entry(key).or_insert_with(|| names.number(&frame.title()))
            }))
        }));

        let (mut sums, mut roots) = (HashMap::<Vec<u32>, i64>::default(), HashMap::default());
        for sample in self.samples() {
            let root = sample.proto.labels.iter().find(|label| Some(label.key) == self.root_label);
            let mut stack = Vec::from_iter(root.map(|&root| {
                *roots.entry(root.text).or_insert_with(|| names.number(proto.text(root.text)))
            }));
            let locations = sample.proto.location_ids.iter().rev();
            stack.extend(locations.flat_map(|&id| &of_location[id as usize - 1]));
            if stack.is_empty() {
                stack.push(names.number(""));
            }
            let sum = sums.entry(stack).or_default();
            *sum = sum.saturating_add(sample.value(event));
        }

        let mut stacks = Vec::from_iter(sums.into_iter().filter(|&(_, value)| value != 0));
        stacks.sort_unstable_by(|(one, _), (other, _)| {
            match one.iter().zip(other).find(|(one, other)| one != other) {
                Some((&one, &other)) => names.text(one).cmp(names.text(other)),
                None => one.len().cmp(&other.len()),
            }
        });
        (names, stacks)
    }
}

/// Spells a name so that the readers of folded stacks, and XML, take it for one frame.
fn as_one_frame(name: &str) -> String {
    let name = if name.trim().is_empty() { "[unknown]" } else { name.trim() };
    let mut text = printable(name.as_bytes()).to_string().replace(';', ":");
    for forbidden in ['\u{fffe}', '\u{ffff}'] {
        if text.contains(forbidden) {
            text = text.replace(forbidden, &forbidden.escape_default().to_string());
        }
    }
    // A line that starts with `# ` is a comment, and a number at its end is a second value.
    if text.starts_with("# ") {
        text.replace_range(1..2, "_");
    }
    // So is a line with the one frame `#`. Flame graphs take the others for marks, and cut them off.
    if text == "#" || ["_[k]", "_[w]", "_[i]", "_[j]"].iter().any(|mark| text.ends_with(mark)) {
        text.push('_');
    }
    let before_number = text.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    if let Some(word) = before_number.strip_suffix(' ') {
        text.replace_range(word.len()..word.len() + 1, "_");
    }
    text
}
