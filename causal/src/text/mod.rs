//! The report for a terminal.

mod columns;

use std::fmt::{self, Display};

use crate::{Comparison, Curve, CurveChange, Figure, Gain, Report, Verdict};
use columns::Columns;

/// How many rows of a list are shown, unless all are.
const SHOWN_ROWS: usize = 15;
const FUNCTION_WIDTH: usize = 60;

impl Report {
    /// Its rankings as lines of text, and then the `comparison`, if there is one.
    ///
    /// `way_to_all`, such as a flag, is what would show all rows. If it is given, a long list ends with
    /// that after its first rows, and after those that must not go unsaid.
    pub fn text<'a>(
        &'a self,
        comparison: Option<&'a Comparison<'a>>,
        way_to_all: Option<&'a str>,
    ) -> impl Display + 'a {
        fmt::from_fn(move |out| Printer { out, way_to_all }.print(self, comparison))
    }
}

struct Printer<'a> {
    out: &'a mut dyn fmt::Write,
    way_to_all: Option<&'a str>,
}

impl Printer<'_> {
    fn print(&mut self, report: &Report, comparison: Option<&Comparison<'_>>) -> fmt::Result {
        self.summary(report)?;
        for ranking in report.rankings() {
            self.ranking(ranking)?;
        }
        for curves in report.unranked() {
            self.unranked(curves)?;
        }
        comparison.map_or(Ok(()), |comparison| self.comparison(comparison))
    }

    fn summary(&mut self, report: &Report) -> fmt::Result {
        let (experiments, runs) =
            (counted(report.experiments, "experiment"), counted(report.runs, "run"));
        writeln!(self.out, "{experiments} in {runs}.")?;
        if report.impossible > 0 {
            let some = counted(report.impossible, "experiment");
            writeln!(self.out, "Left out: the negative counts or durations of {some}.")?;
        }
        let legend = match report.rankings().next() {
            Some(_) => "GAIN is the program's speed-up for each 10% that the code gets faster.",
            None => "Nothing can be ranked yet.",
        };
        writeln!(self.out, "{legend}")
    }

    fn ranking(&mut self, curves: &[Curve]) -> fmt::Result {
        writeln!(self.out, "\nProgress point {}", curves[0].point)?;
        let numbers = ["RANK", "GAIN", "95% INTERVAL", "EXPERIMENTS"];
        let mut table = Columns::new(&numbers, &["EFFECT", "FUNCTION", "PLACE"]);
        // What would do harm is ranked last, and must not go unsaid.
        let does_harm = |curve: &Curve| curve.gain.is_ok_and(|gain| gain.verdict == Verdict::Loss);
        let shown = self.shown(curves, |curve| does_harm(curve) || curve.do_ranks_disagree());
        for &curve in &shown {
            let Ok(Gain { rank, figure, experiments, verdict, .. }) = curve.gain else { continue };
            let [value, interval] = figure_cells(Some(figure));
            let effect = match verdict {
                Verdict::Gain => "faster",
                Verdict::Unclear => "unclear",
                Verdict::Loss => "slower",
            };
            let cells = [rank.to_string(), value, interval, experiments.to_string(), effect.into()];
            table.add(cells.into_iter().chain(name_cells(curve)));
            if does_harm(curve) {
                table.note("speeding this up would slow the program");
            }
            curve.disagreement.iter().for_each(|disagreement| table.note(disagreement));
        }
        self.finish(&table, curves.len() - shown.len())
    }

    fn unranked(&mut self, curves: &[Curve]) -> fmt::Result {
        writeln!(self.out, "\nToo little data to rank at {}", curves[0].point)?;
        let mut table = Columns::new(&["EXPERIMENTS"], &["FUNCTION", "PLACE"]);
        let shown = self.shown(curves, |_| false);
        for &curve in &shown {
            let Err(missing) = curve.gain else { continue };
            table.add([curve.experiments().to_string()].into_iter().chain(name_cells(curve)));
            table.note(format_args!("needs {missing}"));
        }
        self.finish(&table, curves.len() - shown.len())
    }

    fn comparison(&mut self, comparison: &Comparison<'_>) -> fmt::Result {
        writeln!(self.out, "\nAgainst the earlier runs")?;
        for change in &comparison.program {
            let finding = match change.speedup.verdict() {
                Verdict::Gain => "is faster",
                Verdict::Unclear => "shows no clear change",
                Verdict::Loss => "is slower",
            };
            let (point, experiments) = (change.point, counted(change.experiments, "experiment"));
            writeln!(
                self.out,
                "At {point} the program {finding}: {}, by {experiments} at 0%",
                change.speedup
            )?;
        }
        let is_ranked = |curve: Option<&Curve>| curve.is_some_and(|curve| curve.gain.is_ok());
        let changes =
            comparison.curves.iter().filter(|it| is_ranked(it.before) || is_ranked(it.after));
        let changes = Vec::from_iter(changes.cloned());
        if changes.is_empty() { Ok(()) } else { self.changes(&changes) }
    }

    fn changes(&mut self, changes: &[CurveChange<'_>]) -> fmt::Result {
        let numbers = ["GAIN BEFORE", "GAIN NOW", "CHANGE", "95% INTERVAL"];
        let mut table = Columns::new(&numbers, &["EFFECT", "PROGRESS POINT", "FUNCTION", "PLACE"]);
        let is_clear =
            |it: &CurveChange<'_>| it.change.is_some_and(|it| it.verdict() != Verdict::Unclear);
        let has_several_points =
            changes.iter().any(|it| it.curve().point != changes[0].curve().point);
        let shown = self.shown(changes, is_clear);
        for &change in &shown {
            let gain_of = |curve: Option<&Curve>| Some(curve?.gain.ok()?.figure);
            let [before, _] = figure_cells(gain_of(change.before));
            let [now, _] = figure_cells(gain_of(change.after));
            let [value, interval] = figure_cells(change.change);
            let point = has_several_points.then(|| change.curve().point.to_string());
            let cells =
                [before, now, value, interval, effect_of(change).into(), point.unwrap_or_default()];
            table.add(cells.into_iter().chain(name_cells(change.curve())));
        }
        self.finish(&table, changes.len() - shown.len())
    }

    /// The first rows, and those that matter wherever they stand.
    fn shown<'a, T>(&self, rows: &'a [T], matters: impl Fn(&T) -> bool) -> Vec<&'a T> {
        let is_shown = |&(position, row): &(usize, &T)| {
            self.way_to_all.is_none() || position < SHOWN_ROWS || matters(row)
        };
        rows.iter().enumerate().filter(is_shown).map(|(_, row)| row).collect()
    }

    fn finish(&mut self, table: &Columns, hidden_rows: usize) -> fmt::Result {
        table.print(self.out)?;
        if let Some(way) = self.way_to_all.filter(|_| hidden_rows > 0) {
            writeln!(self.out, "and {hidden_rows} more, which {way} shows")?;
        }
        Ok(())
    }
}

fn effect_of(change: &CurveChange<'_>) -> &'static str {
    match (change.before, change.after, change.change.map(Figure::verdict)) {
        (None, ..) => "only now",
        (_, None, _) => "only before",
        (.., None) => "too little data",
        (.., Some(Verdict::Gain)) => "matters more",
        (.., Some(Verdict::Unclear)) => "unclear",
        (.., Some(Verdict::Loss)) => "matters less",
    }
}

/// Its value and its interval.
fn figure_cells(figure: Option<Figure>) -> [String; 2] {
    let value = figure.map(|figure| format!("{:+.1}%", figure.value));
    let interval = figure.and_then(|figure| figure.interval).map(|interval| interval.to_string());
    [value, interval].map(|cell| cell.unwrap_or("-".into()))
}

fn name_cells(curve: &Curve) -> [String; 2] {
    let selection = &curve.selection;
    let whole =
        if selection.is_function && !selection.file.is_empty() { " (whole function)" } else { "" };
    [selection.short_function(FUNCTION_WIDTH), selection.place() + whole]
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
