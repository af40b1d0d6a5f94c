//! From a name or a line to addresses. Both scan the spans, so they add nothing to the file.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashSet;
use symarc_model::AddressRange;

use super::Index;
use super::layout::View;
use super::name_query::{Closeness, NameQuery, plain_name};

/// Code that belongs to the function or the line that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Found<'a> {
    /// Its addresses.
    pub address: AddressRange,
    /// The function that was found, or the innermost one at the line's first address; as mangled.
    pub function: &'a [u8],
    /// The symbol that the function is inlined into, if it is.
    pub inlined_into: Option<&'a [u8]>,
    /// The file of the line, of the function's start, or of an inlined copy's call; or empty.
    pub file: &'a [u8],
    /// The line in that file, or 0.
    pub line: u32,
}

impl Index {
    /// The ranges of a function or variable, inlined copies included, in order of address.
    ///
    /// `name` is mangled, or demangled with its parameters; it also finds the compiler's parts and
    /// versions of that name, such as `main.cold`. If no symbol has that name, the parameters,
    /// template arguments and outer scopes may be left out: `Grid::add`.
    ///
    /// gcc gives the inlined copies of a static function no parameters or scopes. So those are found
    /// for each static function of that bare name.
    pub fn find_function(&self, name: impl AsRef<[u8]>) -> Vec<Found<'_>> {
        let view = self.view();
        let query = NameQuery::new(name.as_ref());
        let names = 0..view.layout.names.rows as u32;
        let closeness: Vec<_> =
            names.clone().map(|number| query.closeness(view.name(number))).collect();
        let closeness =
            |name: u32| closeness.get(name as usize).copied().unwrap_or(Closeness::None);
        // Only a symbol's name is known to be whole: see `plain_name`.
        let is_exact = view.symbols().any(|(name, _)| closeness(name) == Closeness::Exact);
        let is_wanted =
            |name| closeness(name) >= if is_exact { Closeness::Exact } else { Closeness::Abridged };

        let symbols = view.symbols().filter(|&(name, _)| is_wanted(name));
        let mut found = Vec::from_iter(symbols.map(|(_, symbol)| {
            let super::IndexedSymbol { address, function, file, line, .. } = symbol;
            Found { address, function, inlined_into: None, file, line }
        }));
        let plain: HashSet<_> = found.iter().filter_map(|each| plain_name(each.function)).collect();
        let is_copy =
            Vec::from_iter(names.map(|name| is_wanted(name) || plain.contains(view.name(name))));
        if is_copy.contains(&true) {
            found.extend(view.inlined_copies(|name| is_copy.get(name as usize) == Some(&true)));
        }
        found.sort_unstable();
        // Aliases, such as a constructor's two names, would list one range twice.
        found.dedup_by_key(|each| (each.address, each.inlined_into));
        found
    }

    /// The ranges of a line's rows, inlined copies included, in order of address.
    ///
    /// `file` is a path or the end of one, in whole components. Rows count that a later row at the
    /// same address overrides in a [`lookup`](Self::lookup), such as a function's opening line.
    pub fn find_line(&self, file: impl AsRef<[u8]>, line: u32) -> Vec<Found<'_>> {
        let view @ View { bytes, layout } = self.view();
        let wanted = components(file.as_ref());
        let is_absolute = file.as_ref().starts_with(b"/");
        let ends_in_wanted = |path: &[u8]| match components(path) {
            whole if is_absolute => path.starts_with(b"/") && whole == wanted,
            whole => !wanted.is_empty() && whole.ends_with(&wanted),
        };
        let files: Vec<bool> =
            (0..layout.files.rows as u32).map(|each| ends_in_wanted(view.file(each))).collect();
        if !files.contains(&true) {
            return Vec::new();
        }

        let answering = layout.spans.iter(bytes).zip(0..);
        let answering = answering.map(|([_, file, line, _], span)| [span, 0, file, line]);
        let mut rows: Vec<_> = (answering.chain(layout.hidden_rows.iter(bytes)))
            .filter(|&[.., file, other]| other == line && files.get(file as usize) == Some(&true))
            .collect();
        rows.sort_unstable();
        let mut spans: Vec<(u32, usize)> = Vec::new();
        for [first, more, file, _] in rows {
            let start = spans.last().map_or(0, |&(_, last)| last + 1).max(first as usize);
            let end =
                (first.saturating_add(more) as usize).saturating_add(1).min(layout.spans.rows);
            spans.extend((start..end).map(|span| (file, span)));
        }

        let scope = |span| layout.spans.row(bytes, span).map(|[scope, ..]| scope);
        let runs = spans.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1 && scope(a.1) == scope(b.1));
        let mut found: Vec<_> = runs
            .filter_map(|run| {
                let (file, first) = run[0];
                view.found(first..first + run.len(), scope(first)?, [file, line])
            })
            .collect();
        found.sort_unstable();
        found
    }
}

impl<'a> View<'a> {
    fn inlined_copies(self, is_wanted: impl Fn(u32) -> bool) -> Vec<Found<'a>> {
        // Per scope + 1: the outermost inlined copy that it lies in, + 1.
        let mut copy_of = vec![0u32];
        for ([name, caller_distance, ..], scope) in self.layout.scopes.iter(self.bytes).zip(1u32..)
        {
            let caller =
                scope.checked_sub(caller_distance).and_then(|caller| copy_of.get(caller as usize));
            copy_of.push(match caller {
                Some(0) if is_wanted(name) => scope,
                Some(&copy) => copy,
                None => 0,
            });
        }

        let mut runs: Vec<(u32, Range<usize>)> = Vec::new();
        for (span, [scope, ..]) in self.layout.spans.iter(self.bytes).enumerate() {
            match (copy_of.get(scope as usize), runs.last_mut()) {
                (None | Some(0), _) => {}
                (Some(copy), Some((last, run))) if copy == last && run.end == span => run.end += 1,
                (Some(&copy), _) => runs.push((copy, span..span + 1)),
            }
        }
        let found = runs.into_iter().filter_map(|(copy, spans)| {
            let [_, _, file, line, _] = self.layout.scopes.row(self.bytes, copy as usize - 1)?;
            self.found(spans, copy, [file, line])
        });
        found.collect()
    }

    fn found(self, spans: Range<usize>, scope: u32, [file, line]: [u32; 2]) -> Option<Found<'a>> {
        let address =
            AddressRange { low: self.span_start(spans.start)?, high: self.span_start(spans.end)? };
        let mut frames = self.frames_from([scope, 0, 0, 0]);
        let function = frames.next()?.function;
        let inlined_into = frames.last().map(|frame| frame.function);
        Some(Found { address, function, inlined_into, file: self.file(file), line })
    }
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
