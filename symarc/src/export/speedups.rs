//! The table `speedups`, whose rows are of all the inputs together.

use symarc_causal::{Bucket, Curve, Figure, Report};

use super::cell::{Row, Rows};

pub(super) fn speedups<'a, E>(report: &'a Report, rows: &mut Rows<'a, '_, E>) -> Result<(), E> {
    for curve in &report.curves {
        for bucket in &curve.buckets {
            rows.add(|row| {
                row.text("selection", &curve.selection.name);
                row.text("progress_point", &curve.point.name);
                add_bucket(row, bucket);
                add_curve(row, curve);
                row.float("period", bucket.period());
            })?;
        }
    }
    Ok(())
}

fn add_bucket(row: &mut Row<'_>, bucket: &Bucket) {
    row.unsigned("virtual_speedup", bucket.virtual_speedup);
    row.count("experiments", bucket.experiments);
    row.unsigned("visits", bucket.visits);
    add_figure(row, ["program_speedup", "interval_low", "interval_high"], bucket.program_speedup);
    row.float("spread", bucket.spread);
}

fn add_curve(row: &mut Row<'_>, curve: &Curve) {
    let gain = curve.gain.ok();
    add_figure(row, ["impact", "impact_low", "impact_high"], curve.impact);
    add_figure(row, ["gain", "gain_low", "gain_high"], gain.map(|gain| gain.figure));
    row.count("rank", gain.map(|gain| gain.rank));
    row.flag("ranks_disagree", curve.do_ranks_disagree());
    row.word("kind", curve.point.kind);
}

fn add_figure(row: &mut Row<'_>, [value, low, high]: [&'static str; 3], figure: Option<Figure>) {
    let interval = figure.and_then(|figure| figure.interval);
    row.float(value, figure.map(|figure| figure.value));
    row.float(low, interval.map(|interval| interval.low));
    row.float(high, interval.map(|interval| interval.high));
}
