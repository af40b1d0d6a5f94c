//! Draws a report as SVG: a **page** of **sections**, each a grid of **charts** on the same axes.
//!
//! A picture cannot measure its text. So all of that is in a monospaced font, and is cut to a number
//! of characters.

mod axes;
mod chart;
mod text;

use std::fmt::{self, Display};

use crate::short_name::tail;
use crate::{Comparison, Curve, CurveChange, Report};
use axes::Axes;
use text::escaped;

const MARGIN: usize = 16;
const LINE_HEIGHT: usize = 16;
const HEADING_HEIGHT: usize = 40;
/// The legend needs this much room.
const MIN_COLUMNS: usize = 2;
const MAX_COLUMNS: usize = 4;

/// How many characters a heading has for its progress point.
const POINT_WIDTH: usize = 44;

const LEGEND: [&str; 3] = [
    "Across: how much faster the line or function is made. Up: how much faster the program gets.",
    "Bars are 95% confidence intervals. A hollow dot has none, and an arrow lies off the chart.",
    "The gain is the program's speed-up for each 10%.",
];

impl Report {
    /// A picture with a small chart for each curve, all on the same axes. It has no scripts.
    pub fn svg(&self) -> impl Display + '_ {
        let alone = |curve| CurveChange { before: None, after: Some(curve), change: None };
        Page { charts: self.curves.iter().map(alone).collect(), is_comparison: false }
    }
}

impl Comparison<'_> {
    /// As [`Report::svg`], with the earlier curves in a pale grey.
    pub fn svg(&self) -> impl Display + '_ {
        Page { charts: self.curves.clone(), is_comparison: true }
    }
}

struct Page<'a> {
    charts: Vec<CurveChange<'a>>,
    is_comparison: bool,
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = Vec::from_iter(self.charts.chunk_by(|a, b| section_of(a) == section_of(b)));
        let longest = sections.iter().map(|charts| charts.len()).max().unwrap_or(0);
        let columns = longest.clamp(MIN_COLUMNS, MAX_COLUMNS);
        let height_of = |charts: &[CurveChange<'_>]| {
            HEADING_HEIGHT + charts.len().div_ceil(columns) * chart::HEIGHT
        };
        let mut top = MARGIN + (1 + LEGEND.len()) * LINE_HEIGHT;
        let width = 2 * MARGIN + columns * chart::WIDTH;
        let height = top + sections.iter().map(|charts| height_of(charts)).sum::<usize>() + MARGIN;

        writeln!(
            f,
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="11" fill="#1c1c1c">"##
        )?;
        writeln!(f, r#"<rect width="{width}" height="{height}" fill="white"/>"#)?;
        self.write_legend(f)?;
        let axes = Axes::around(self.charts.iter().flat_map(curves_of));
        for charts in sections {
            write_heading(f, top + HEADING_HEIGHT - 12, &heading(&charts[0]))?;
            for (position, change) in charts.iter().enumerate() {
                let left = MARGIN + position % columns * chart::WIDTH;
                let top = top + HEADING_HEIGHT + position / columns * chart::HEIGHT;
                chart::write(f, left, top, change, &axes)?;
            }
            top += height_of(charts);
        }
        writeln!(f, "</svg>")
    }
}

impl Page<'_> {
    fn write_legend(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_heading(f, MARGIN + 10, "What to optimize")?;
        let earlier = if self.is_comparison { " The earlier runs are pale." } else { "" };
        for (number, line) in (1..).zip(LEGEND) {
            let end = if number == LEGEND.len() { earlier } else { "" };
            let y = MARGIN + 12 + number * LINE_HEIGHT;
            writeln!(f, r##"<text x="{MARGIN}" y="{y}" fill="#555">{line}{end}</text>"##)?;
        }
        Ok(())
    }
}

fn write_heading(f: &mut fmt::Formatter<'_>, y: usize, heading: &str) -> fmt::Result {
    let heading = escaped(heading);
    writeln!(f, r#"<text x="{MARGIN}" y="{y}" font-size="14" font-weight="bold">{heading}</text>"#)
}

fn section_of<'a>(change: &CurveChange<'a>) -> impl PartialEq + use<'a> {
    (&change.curve().point, change.after.map(|curve| curve.gain.is_ok()))
}

fn heading(change: &CurveChange<'_>) -> String {
    let short = |curve: &Curve| tail(&curve.point.to_string(), POINT_WIDTH);
    match change.after {
        Some(curve) if curve.gain.is_ok() => format!("Progress point {}", short(curve)),
        Some(curve) => format!("Too little data to rank at {}", short(curve)),
        None => format!("Only in the earlier runs, at {}", short(change.curve())),
    }
}

fn curves_of<'a>(change: &CurveChange<'a>) -> impl Iterator<Item = &'a Curve> + Clone + use<'a> {
    change.before.into_iter().chain(change.after)
}
