//! Counts the samples that lack a name or a line, by the binary that is the cause.

use super::sample::frames_at;
use super::{Draft, proto};
use crate::summary::{Cause, Lack};

/// What one location lacks.
#[derive(Clone, Copy)]
struct Fault {
    gap: usize,
    lack: Lack,
    /// Whether it matters in a caller too.
    counts_for_callers: bool,
}

/// Fills in the draft's summary and gaps.
pub(super) fn count(draft: &mut Draft) {
    let faults = faults(draft);
    let Draft { proto, count_columns, summary, gaps, .. } = draft;
    let mut counted = Vec::new();
    for sample in &proto.samples {
        let counts = count_columns.iter().map(|&column| sample.values[column].unsigned_abs());
        let samples = counts.reduce(u64::saturating_add).unwrap_or(1);
        let fault_at = |id: &u64| faults[*id as usize - 1];
        let is_named = |id| fault_at(id).is_none_or(|fault| fault.lack != Lack::Name);
        summary.total = summary.total.saturating_add(samples);
        if sample.location_ids.first().is_some_and(is_named) {
            summary.named = summary.named.saturating_add(samples);
        }

        counted.clear();
        for (depth, id) in sample.location_ids.iter().enumerate() {
            if let Some(fault) = fault_at(id)
                && (depth == 0 || fault.counts_for_callers)
                && !counted.contains(&fault.gap)
            {
                counted.push(fault.gap);
                gaps.count(fault.gap, samples, depth == 0);
            }
        }
    }
}

/// One for each location.
fn faults(draft: &mut Draft) -> Vec<Option<Fault>> {
    let Draft { proto, causes, own_causes, gaps, .. } = draft;
    let fault_of = |location: &proto::Location| {
        let frame = frames_at(proto, location).next()?;
        let lack = match (frame.function, frame.file) {
            ("", _) => Lack::Name,
            (_, "") => Lack::Line,
            _ => return None,
        };
        let mapping = proto.mapping(location.mapping_id).copied().unwrap_or_default();
        // A program with debug information still has none for `_start`, which is on all its stacks.
        let is_exception = lack == Lack::Line && mapping.has_line_numbers;
        let known = own_causes.get(&location.id).or_else(|| causes.get(&(mapping.id, lack)));
        let cause = match (known, lack) {
            (Some(cause), _) => cause.clone(),
            (None, Lack::Name) if mapping.id == 0 => Cause::no_mapping(None),
            (None, Lack::Name) => Cause::no_symbol(),
            _ if is_exception => Cause::new("some of its code has no debug information", None),
            _ if frame.binary == "[vdso]" => {
                Cause::new("the kernel gives it no debug information", None)
            }
            _ => Cause::no_debug_information(),
        };
        let binary = if frame.binary.is_empty() { "[unknown]" } else { frame.binary };
        let gap = gaps.number(binary, proto.text(mapping.build_id), lack, cause);
        Some(Fault { gap, lack, counts_for_callers: !is_exception })
    };
    proto.locations.iter().map(fault_of).collect()
}
