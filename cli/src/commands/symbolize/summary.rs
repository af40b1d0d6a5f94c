//! The last words of a run: what got no name or no line, and which flag would help.

use serde_json::{Value, json};
use symarc_profiles::{Gap, Lack, Summary, Supply};

use crate::terminal;

/// A recording of a whole machine may have hundreds of binaries with no lines.
const MAX_GAPS_OF_A_KIND: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Counted {
    Samples,
    Frames,
}

impl Counted {
    fn amount(self, count: u64) -> String {
        let noun = if self == Self::Samples { "sample" } else { "frame" };
        format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
    }
}

pub(super) fn say(summary: &Summary, counted: Counted) {
    if let Some(damage) = &summary.damage {
        terminal::say("warning", format_args!("{damage}; only the samples before that are taken"));
    }
    for note in &summary.notes {
        terminal::say("warning", note);
    }
    match (summary.total, counted) {
        (0, Counted::Frames) => terminal::say("note", "the text has no frame that lacks a name"),
        (total, _) => terminal::say(
            "note",
            format_args!("named {} of {}", summary.named, counted.amount(total)),
        ),
    }

    for gaps in summary.gaps.chunk_by(|one, other| one.lack == other.lack) {
        let (shown, rest) = gaps.split_at(gaps.len().min(MAX_GAPS_OF_A_KIND));
        let label = format!("no {}", word_for(gaps[0].lack));
        for gap in shown {
            terminal::say(&label, describe(gap, counted));
        }
        if let Some(most) = rest.iter().map(|gap| gap.count).max() {
            let (count, most) = (rest.len(), counted.amount(most));
            terminal::say(
                &label,
                format_args!("{count} more, of up to {most} each (--json lists all)"),
            );
        }
    }
}

fn describe(gap: &Gap, counted: Counted) -> String {
    let mut text = counted.amount(gap.count);
    if gap.lack != Lack::Callers && gap.innermost != gap.count {
        text += &format!(" ({} innermost)", gap.innermost);
    }
    text += &format!(" in {}: {}", gap.binary, gap.cause);
    if let Some(advice) = advice(gap) {
        text += &format!("; {advice}");
    }
    text
}

fn advice(gap: &Gap) -> Option<&'static str> {
    Some(match gap.supply? {
        Supply::Binary if gap.build_id.is_empty() => "give that build with --binary or --sysroot",
        Supply::Binary => "give that build with --binary, --sysroot or --debug-dir",
        Supply::DebugFile => "build it with -g, or give its debug file with --debug-dir",
        Supply::Kallsyms => "give --kallsyms or --vmlinux",
        Supply::Vmlinux => "give --vmlinux",
        Supply::JitNames => "have the runtime write one, or give --jit-dir",
        Supply::JitTimes => "have the runtime write a jitdump, and record to a file with -k mono",
        Supply::BetterUnwinding => "build with frame pointers, or record with --call-graph dwarf",
        Supply::LargerStack => "record with --call-graph dwarf,65528",
    })
}

fn word_for(lack: Lack) -> &'static str {
    match lack {
        Lack::Name => "name",
        Lack::Callers => "callers",
        Lack::Line => "line",
    }
}

pub(super) fn as_json(summary: &Summary) -> Value {
    let gaps = Value::from_iter(summary.gaps.iter().map(|gap| {
        json!({
            "binary": gap.binary,
            "build_id": gap.build_id,
            "lacks": word_for(gap.lack),
            "samples": gap.count,
            "innermost": gap.innermost,
            "cause": gap.cause,
            "advice": advice(gap),
        })
    }));
    json!({
        "samples": summary.total,
        "named": summary.named,
        "gaps": gaps,
        "notes": summary.notes,
        "damage": summary.damage.as_ref().map(ToString::to_string),
    })
}
