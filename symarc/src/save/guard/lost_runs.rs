//! Says what one causal profile has and another lacks.

use symarc_model::{CausalProfile, Document, ItemCount, Loss, Runs};

use super::old_file::Lost;

/// Anything of `old` that `new` lacks.
pub(super) fn between(old: &CausalProfile, new: Option<&CausalProfile>) -> Option<Lost> {
    let mut runs = Runs::default();
    new.inspect(|new| runs.add(new));
    whole_runs(old, &runs).or_else(|| items(old, &runs)).or_else(|| later_fields(old, new?))
}

pub(super) fn whole_runs(old: &CausalProfile, runs: &Runs) -> Option<Lost> {
    let mut lost = old.records.iter().filter(|record| runs.missing_from(record).is_none());
    let start = lost.next()?.startup_time;
    Some(match lost.count() {
        0 => format!("the run with the startup_time {start}"),
        others => format!("{} runs, the first with the startup_time {start}", others + 1),
    })
}

pub(super) fn items(old: &CausalProfile, runs: &Runs) -> Option<Lost> {
    let mut lost = ItemCount::default();
    for record in &old.records {
        lost += runs.missing_from(record).unwrap_or(record.item_count());
    }
    (!lost.is_zero()).then(|| lost.to_string())
}

/// What only class version 1 holds, which [`Runs`] does not look at.
fn later_fields(old: &CausalProfile, new: &CausalProfile) -> Option<Lost> {
    let fields_of =
        |profile: &CausalProfile| Document::from(profile.clone()).reduce_to_class_version_0();
    let old_fields = fields_of(old);
    let kept: Vec<Loss> = if old_fields.is_empty() { Vec::new() } else { fields_of(new) };
    old_fields.iter().find(|field| !kept.contains(field)).map(ToString::to_string)
}
