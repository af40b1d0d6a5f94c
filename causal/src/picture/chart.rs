//! Draws one curve: up to five lines of caption, and its plot below them.

use std::fmt::{self, Formatter};

use super::axes::Axes;
use super::text::{CHARACTER_WIDTH, escaped, in_two_lines};
use crate::short_name::tail;
use crate::{Bucket, Curve, CurveChange, Verdict};

pub(super) const WIDTH: usize = 320;
pub(super) const HEIGHT: usize = 236;
/// How many characters a line of the caption has.
const COLUMNS: usize = ((WIDTH - 14) as f64 / CHARACTER_WIDTH) as usize;
/// Two lines are not filled by this many, so that they can break between words.
const BREAK_ROOM: usize = 10;
/// How many a tooltip has.
const TOOLTIP_LENGTH: usize = 2000;

/// The edges of the plot.
const LEFT: f64 = 40.0;
const RIGHT: f64 = 294.0;
const TOP: f64 = 80.0;
const BOTTOM: f64 = 202.0;

/// People who confuse red with green can tell these apart.
const BLUE: &str = "#0b62a8";
const ORANGE: &str = "#c44e00";
const DARK_GREY: &str = "#555";
const LIGHT_GREY: &str = "#aaa";

pub(super) fn write(
    f: &mut Formatter<'_>,
    left: usize,
    top: usize,
    change: &CurveChange<'_>,
    axes: &Axes,
) -> fmt::Result {
    // An inner `svg` clips, in case a font or a script is wider than was reckoned.
    writeln!(f, r#"<svg x="{left}" y="{top}" width="{}" height="{HEIGHT}">"#, WIDTH - 6)?;
    write_caption(f, change)?;
    write_grid(f, axes)?;
    if let Some(before) = change.before {
        write_curve(f, before, axes, LIGHT_GREY)?;
    }
    if let Some(after) = change.after {
        write_curve(f, after, axes, colour_of(after))?;
    }
    writeln!(f, "</svg>")
}

fn colour_of(curve: &Curve) -> &'static str {
    match curve.gain.map(|gain| gain.verdict) {
        Ok(Verdict::Gain) => BLUE,
        Ok(Verdict::Loss) => ORANGE,
        Ok(Verdict::Unclear) | Err(_) => DARK_GREY,
    }
}

fn write_caption(f: &mut Formatter<'_>, change: &CurveChange<'_>) -> fmt::Result {
    let curve = change.curve();
    let (function, place) =
        (curve.selection.short_function(TOOLTIP_LENGTH), curve.selection.place());
    let tooltip = format!("{function}\n{}\n{}", tail(&place, TOOLTIP_LENGTH), curve.point);
    writeln!(f, "<title>{}</title>", escaped(tooltip.trim_start()))?;

    let rank =
        change.after.and_then(|after| after.gain.ok()).map(|gain| format!("{}. ", gain.rank));
    let rank = rank.unwrap_or_default();
    let [finding, remarks] = findings(change);
    let remarks = in_two_lines(&remarks, COLUMNS);
    let room = if remarks.1.is_empty() { 2 * COLUMNS - BREAK_ROOM } else { COLUMNS } - rank.len();
    let title = match place.rsplit('/').next() {
        Some(file_and_line) if function.is_empty() => rank + &tail(file_and_line, room),
        _ => rank + &curve.selection.short_function(room),
    };
    let (title, place) = (in_two_lines(&title, COLUMNS), tail(&place, COLUMNS));
    let (bold, colour) = (r#"font-weight="bold""#, format!(r#"fill="{}""#, colour_of(curve)));
    let lines = [
        (title.0, bold),
        (title.1, bold),
        (&place, r##"fill="#555""##),
        (&finding, &colour),
        (remarks.0, &colour),
        (remarks.1, &colour),
    ];
    let shown = Vec::from_iter(lines.iter().filter(|(text, _)| !text.is_empty()));
    // The caption ends just above the plot, so that it is not taken for the chart's above.
    for (from_last, (text, style)) in shown.iter().rev().enumerate().rev() {
        let y = TOP - 13.0 * (from_last + 1) as f64;
        writeln!(f, r#"<text x="0" y="{y}" {style}>{}</text>"#, escaped(text))?;
    }
    Ok(())
}

/// The line under the names, and any remarks.
fn findings(change: &CurveChange<'_>) -> [String; 2] {
    let curve = change.curve();
    let gain = match curve.gain {
        Ok(gain) => gain,
        Err(missing) => {
            let needs = format!("needs {missing}");
            let most_urgent = needs.split(", ").next().unwrap_or_default();
            return [format!("n={}", curve.experiments()), most_urgent.to_owned()];
        }
    };
    let remarks = [
        (gain.verdict == Verdict::Loss).then(|| "slows the program".to_owned()),
        curve.do_ranks_disagree().then(|| "ranks disagree".to_owned()),
        change.change.map(|figure| format!("change {figure}")),
    ];
    let remarks = Vec::from_iter(remarks.into_iter().flatten());
    [format!("gain {}, n={}", gain.figure, gain.experiments), remarks.join("; ")]
}

fn write_grid(f: &mut Formatter<'_>, axes: &Axes) -> fmt::Result {
    writeln!(f, r##"<g font-size="10" fill="#555">"##)?;
    for tick in axes.up.ticks() {
        let (y, stroke) = (y_of(tick.into(), axes), if tick == 0 { "#777" } else { "#e4e4e4" });
        writeln!(f, r#"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="{stroke}"/>"#)?;
        let (x, y) = (LEFT - 7.0, y + 3.5);
        writeln!(f, r#"<text x="{x}" y="{y:.1}" text-anchor="end">{tick}%</text>"#)?;
    }
    for tick in axes.across.ticks() {
        let (x, y) = (x_of(tick.into(), axes), BOTTOM + 16.0);
        writeln!(f, r#"<text x="{x:.1}" y="{y}" text-anchor="middle">{tick}%</text>"#)?;
    }
    writeln!(f, "</g>")
}

fn write_curve(f: &mut Formatter<'_>, curve: &Curve, axes: &Axes, colour: &str) -> fmt::Result {
    let place = |bucket: &Bucket| {
        let figure = bucket.program_speedup?;
        Some((x_of(bucket.virtual_speedup as f64, axes), y_of(figure.value, axes), figure))
    };
    let dots = Vec::from_iter(curve.buckets.iter().filter_map(place));
    writeln!(f, r#"<g stroke="{colour}" fill="{colour}">"#)?;
    write!(f, r#"<polyline fill="none" stroke-width="1.5" points=""#)?;
    for (x, y, _) in dots.iter().filter(|(.., figure)| figure.interval.is_some()) {
        write!(f, "{x:.1},{y:.1} ")?;
    }
    writeln!(f, r#""/>"#)?;

    for (x, y, figure) in dots {
        if let Some(interval) = figure.interval {
            let (low, high) = (y_of(interval.low, axes), y_of(interval.high, axes));
            write!(f, r#"<path d="M{x:.1} {low:.1}V{high:.1}"#)?;
            // A bar that goes on past the chart has no cap.
            for end in
                [interval.low, interval.high].into_iter().filter(|&it| axes.up.side_of(it) == 0)
            {
                write!(f, "M{:.1} {:.1}h6", x - 3.0, y_of(end, axes))?;
            }
            writeln!(f, r#""/>"#)?;
        }
        let hollow = if figure.interval.is_none() { r#" fill="white""# } else { "" };
        match axes.up.side_of(figure.value) {
            0 => writeln!(f, r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.2"{hollow}/>"#)?,
            side => writeln!(f, r#"<path d="M{x:.1} {y:.1}l3.5 {}h-7z"{hollow}/>"#, 6 * side)?,
        }
    }
    writeln!(f, "</g>")
}

fn x_of(virtual_speedup: f64, axes: &Axes) -> f64 {
    LEFT + (RIGHT - LEFT) * axes.across.share(virtual_speedup)
}

fn y_of(program_speedup: f64, axes: &Axes) -> f64 {
    BOTTOM - (BOTTOM - TOP) * axes.up.share(program_speedup)
}
