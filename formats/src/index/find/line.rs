//! From a file and a line to the code of its rows.

use bstr::ByteSlice;

use super::search::{Found, Run, Search};
use crate::index::records::{Instance, SourceLine, Tables};

pub(super) fn find<'a>(tables: &dyn Tables<'a>, file: &[u8], line: u32) -> Vec<Found<'a>> {
    let is_wanted_file = wanted_files(tables, file);
    if !is_wanted_file.contains(&true) {
        return Vec::new();
    }
    let is_wanted = |other: SourceLine| {
        other.line == line && is_wanted_file.get(other.file as usize) == Some(&true)
    };

    let search = Search::new(tables);
    let mut found = Vec::new();
    for (run, line) in runs(&search, &rows(&search, is_wanted)) {
        found.extend(search.found(&run, line));
    }
    if found.is_empty() {
        found = inlined_calls(&search, is_wanted);
    }
    found.sort_unstable();
    found
}

/// The code that is inlined on the line. Its rows all belong to the inlined functions, so a line
/// that does nothing but call one has no row of its own.
fn inlined_calls<'a>(
    search: &Search<'_, 'a>,
    is_wanted: impl Fn(SourceLine) -> bool,
) -> Vec<Found<'a>> {
    let is_called_there = |instance: &Instance| {
        instance.called_from.is_some_and(|call| is_wanted(call.place.source_line()))
    };
    let mut found = Vec::new();
    for run in search.inlined_code(is_called_there) {
        if let Some(call) = search.instances[run.instance as usize].called_from {
            let in_the_caller = Run { spans: run.spans, instance: call.instance };
            found.extend(search.found(&in_the_caller, call.place.source_line()));
        }
    }
    found
}

/// A row of the wanted line, as the numbers of its first and its last span.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    first_span: usize,
    last_span: usize,
    line: SourceLine,
}

/// The rows of the line, hidden ones included, in order. They may overlap.
fn rows(search: &Search<'_, '_>, is_wanted: impl Fn(SourceLine) -> bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for (number, span) in search.spans.iter().enumerate() {
        if let Some(position) = span.position
            && is_wanted(position.place.source_line())
        {
            rows.push(Row {
                first_span: number,
                last_span: number,
                line: position.place.source_line(),
            });
        }
    }
    search.tables.for_each_hidden_row(&mut |hidden| {
        if is_wanted(hidden.line) {
            rows.push(Row {
                first_span: hidden.first_span as usize,
                last_span: hidden.first_span.saturating_add(hidden.more_spans) as usize,
                line: hidden.line,
            });
        }
    });
    rows.sort_unstable();
    rows
}

/// Joins the spans of `rows` into runs that each have one file and one innermost instance.
fn runs(search: &Search<'_, '_>, rows: &[Row]) -> Vec<(Run, SourceLine)> {
    let mut runs: Vec<(Run, SourceLine)> = Vec::new();
    let mut done_to = 0;
    for row in rows {
        let end = row.last_span.saturating_add(1).min(search.spans.len());
        for number in row.first_span.max(done_to)..end {
            let Some(instance) = search.spans[number].instance() else { continue };
            match runs.last_mut() {
                Some((run, line))
                    if run.spans.end == number && run.instance == instance && *line == row.line =>
                {
                    run.spans.end += 1;
                }
                _ => runs.push((Run { spans: number..number + 1, instance }, row.line)),
            }
        }
        done_to = done_to.max(end);
    }
    runs
}

/// For each file of the index, whether its path is `wanted` or ends in it.
fn wanted_files(tables: &dyn Tables<'_>, wanted: &[u8]) -> Vec<bool> {
    let wanted_components = components(wanted);
    let is_wanted = |path: &[u8]| {
        if wanted.starts_with(b"/") {
            path.starts_with(b"/") && components(path) == wanted_components
        } else {
            !wanted_components.is_empty() && components(path).ends_with(&wanted_components)
        }
    };
    (0..tables.file_count()).map(|number| is_wanted(tables.file(number))).collect()
}

/// A path's components, with `.` and `..` steps resolved as far as the text allows.
fn components(path: &[u8]) -> Vec<&[u8]> {
    let mut components = Vec::new();
    for component in path.split_str("/") {
        match component {
            b"" | b"." => {}
            b".." => drop(components.pop()),
            _ => components.push(component),
        }
    }
    components
}
