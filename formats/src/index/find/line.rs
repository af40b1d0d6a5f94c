//! From a file and a line to the code of its rows.

use bstr::{ByteSlice, Finder};

use super::code::{Code, Run};
use super::{Found, Inverse};
use crate::index::records::{SourceLine, Tables};

pub(super) fn find<'a>(
    tables: &dyn Tables<'a>,
    inverse: &Inverse,
    file: &[u8],
    line: u32,
) -> Vec<Found<'a>> {
    let (mut rows, mut calls) = (Vec::new(), Vec::new());
    for line in wanted_files(tables, file).into_iter().map(|file| SourceLine { file, line }) {
        let Some(there) = inverse.lines(tables).on(line) else { continue };
        let row = |&[first, last]: &[u32; 2]| Row {
            first_span: first as usize,
            last_span: last as usize,
            line,
        };
        rows.extend(there.rows.iter().map(row));
        calls.extend(&there.calls);
    }
    if rows.is_empty() && calls.is_empty() {
        return Vec::new();
    }
    rows.sort_unstable();

    let code = inverse.code(tables);
    let runs = runs(code, &rows);
    let mut found =
        Vec::from_iter(runs.iter().filter_map(|(run, line)| code.found(tables, run, *line)));
    // The rows of inlined code all belong to the inlined functions, so a line that does nothing but call
    // one has no row of its own.
    if found.is_empty() {
        found.extend(code.of_inlined(tables, calls).into_iter().filter_map(|run| {
            let call = tables.instance(run.instance)?.called_from?;
            code.found(tables, &Run { instance: call.instance, ..run }, call.place.source_line())
        }));
    }
    found.sort_unstable();
    found
}

/// A row of the wanted line, as the numbers of its first and its last span.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    first_span: usize,
    last_span: usize,
    line: SourceLine,
}

/// Joins the spans of the sorted `rows`, which may overlap, into runs that each have one file and one innermost instance.
fn runs(code: &Code, rows: &[Row]) -> Vec<(Run, SourceLine)> {
    let mut runs: Vec<(Run, SourceLine)> = Vec::new();
    let mut done_to = 0;
    for row in rows {
        let end = row.last_span.saturating_add(1).min(code.span_count());
        for number in row.first_span.max(done_to)..end {
            let Some(instance) = code.instance_of(number) else { continue };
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

/// The files of the index whose path is `wanted` or ends in it.
fn wanted_files(tables: &dyn Tables<'_>, wanted: &[u8]) -> Vec<u32> {
    let wanted_components = components(wanted);
    let name = Finder::new(wanted_components.last().copied().unwrap_or_default());
    let is_wanted = |path: &[u8]| {
        if name.find(path).is_none() {
            false
        } else if wanted.starts_with(b"/") {
            path.starts_with(b"/") && components(path) == wanted_components
        } else {
            !wanted_components.is_empty() && components(path).ends_with(&wanted_components)
        }
    };
    (0..tables.file_count()).filter(|&number| is_wanted(tables.file(number))).collect()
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
