//! The report with every figure.

use serde_json::{Value, json};
use symarc::causal::{
    Bucket, Comparison, Curve, CurveChange, Disagreement, Extreme, Figure, ProgramChange, Report,
};

use crate::json::text;

pub(super) fn described(report: &Report, against: Option<(&Report, &Comparison<'_>)>) -> Value {
    let mut described = json!({
        "inputs": report.inputs,
        "runs": report.runs,
        "experiments": report.experiments,
        "impossible": report.impossible,
        "ranked": Vec::from_iter(report.rankings().flatten().map(curve)),
        "unranked": Vec::from_iter(report.unranked().flatten().map(curve)),
    });
    if let Some((earlier, comparison)) = against {
        described["against"] = self::described(earlier, None);
        described["program_changes"] = comparison.program.iter().map(program_change).collect();
        described["changes"] = comparison.curves.iter().map(curve_change).collect();
    }
    described
}

fn curve(curve: &Curve) -> Value {
    let (selection, gain) = (&curve.selection, curve.gain.ok());
    json!({
        "selection": text(&selection.name),
        "is_function": selection.is_function,
        "function": text(&selection.function.readable()),
        "file": text(&selection.file),
        "line": selection.line,
        "progress_point": text(&curve.point.name),
        "kind": curve.point.kind.to_string(),
        "experiments": curve.experiments(),
        "rank": gain.map(|gain| gain.rank),
        "verdict": gain.map(|gain| gain.verdict.to_string()),
        "gain": gain.map(|gain| figure(gain.figure)),
        "gain_experiments": gain.map(|gain| gain.experiments),
        "missing": curve.gain.err().map(|missing| missing.to_string()),
        "impact": curve.impact.map(figure),
        "disagreement": curve.disagreement.as_ref().map(disagreement),
        "speedups": Vec::from_iter(curve.buckets.iter().map(bucket)),
    })
}

fn bucket(bucket: &Bucket) -> Value {
    json!({
        "virtual_speedup": bucket.virtual_speedup,
        "experiments": bucket.experiments,
        "visits": bucket.visits,
        "period": bucket.period(),
        "program_speedup": bucket.program_speedup.map(figure),
        "spread": bucket.spread,
    })
}

fn figure(figure: Figure) -> Value {
    let (low, high) = figure.interval.map(|interval| (interval.low, interval.high)).unzip();
    json!({"value": figure.value, "low": low, "high": high})
}

fn disagreement(disagreement: &Disagreement) -> Value {
    let Disagreement { virtual_speedup, lowest, highest, .. } = disagreement;
    let extreme = |it: &Extreme| json!({"rank": text(&it.rank), "value": it.value});
    json!({"virtual_speedup": virtual_speedup, "lowest": extreme(lowest), "highest": extreme(highest)})
}

fn program_change(change: &ProgramChange<'_>) -> Value {
    json!({
        "progress_point": text(&change.point.name),
        "kind": change.point.kind.to_string(),
        "speedup": figure(change.speedup),
        "experiments": change.experiments,
    })
}

fn curve_change(change: &CurveChange<'_>) -> Value {
    let gain_of = |curve: Option<&Curve>| Some(figure(curve?.gain.ok()?.figure));
    let curve = change.curve();
    json!({
        "selection": text(&curve.selection.name),
        "progress_point": text(&curve.point.name),
        "kind": curve.point.kind.to_string(),
        "before": gain_of(change.before),
        "after": gain_of(change.after),
        "change": change.change.map(figure),
    })
}
