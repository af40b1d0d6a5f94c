//! From a name or a line to addresses. Both go through all spans, so they add no table of their
//! own to the file.

mod function;
mod line;
mod name_query;

use std::ops::Range;

use bstr::ByteSlice;
use symarc_model::AddressRange;

use super::Index;
use super::records::{Instance, SourceLine, Span, Tables};

/// Code that belongs to the function or the line that was asked for.
///
/// ```
/// use symarc_formats::Index;
/// use symarc_model::{Symbol, SymbolTable};
///
/// let index = Index::build(&SymbolTable::from_iter([Symbol::new("_Z5solvei", (16..32).into())]))?;
/// let found = index.find_function("solve");
/// assert_eq!((found[0].address.low, found[0].inlined_into), (16, None));
/// # Ok::<(), symarc_formats::Error>(())
/// ```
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
    /// The ranges of what a person has typed: a line as `FILE:LINE`, perhaps with a `:COLUMN` that is
    /// ignored, and otherwise a name. See [`find_line`](Self::find_line) and
    /// [`find_function`](Self::find_function).
    pub fn find(&self, query: impl AsRef<[u8]>) -> Vec<Found<'_>> {
        let query = query.as_ref();
        let Some((before, number)) = split_off_number(query) else {
            return self.find_function(query);
        };
        let (file, line) = split_off_number(before).unwrap_or((before, number));
        self.find_line(file, line)
    }

    /// The ranges of a function or variable, inlined copies included, in order of address.
    ///
    /// `name` is mangled, or demangled with its parameters; it also finds the compiler's parts and
    /// versions of that name, such as `main.cold`. If no symbol has that name, the parameters,
    /// template arguments and outer scopes may be left out: `Grid::add`.
    ///
    /// gcc gives the inlined copies of a static function no parameters or scopes. So those are found
    /// for each static function of that bare name.
    pub fn find_function(&self, name: impl AsRef<[u8]>) -> Vec<Found<'_>> {
        function::find(&*self.tables(), name.as_ref())
    }

    /// The ranges of a line's rows, inlined copies included, in order of address.
    ///
    /// `file` is a path or the end of one, in whole components. Rows count that a later row at the
    /// same address overrides in a [`lookup`](Self::lookup), such as a function's opening line. A
    /// line that has no rows gives the code of the functions that are inlined on it.
    pub fn find_line(&self, file: impl AsRef<[u8]>, line: u32) -> Vec<Found<'_>> {
        line::find(&*self.tables(), file.as_ref(), line)
    }
}

/// An index's spans and instances, unpacked for one search.
struct Search<'t, 'a> {
    tables: &'t dyn Tables<'a>,
    spans: Vec<Span>,
    instances: Vec<Instance>,
    /// For each instance, the root that it lies in.
    roots: Vec<u32>,
}

/// Neighbouring spans that lie in one instance, or in what is inlined into it.
struct Run {
    spans: Range<usize>,
    instance: u32,
}

impl<'t, 'a> Search<'t, 'a> {
    fn new(tables: &'t dyn Tables<'a>) -> Self {
        let instances = Vec::from_iter((0..).map_while(|number| tables.instance(number)));
        let mut roots = Vec::with_capacity(instances.len());
        for (number, instance) in (0..).zip(&instances) {
            roots.push(match instance.called_from {
                Some(caller) => roots[caller.instance as usize],
                None => number,
            });
        }
        Self { tables, spans: tables.spans(), instances, roots }
    }

    /// The code of the inlined instances that `is_wanted` picks, with all that is inlined into them.
    /// Where one such instance lies in another, only the outer one counts.
    fn inlined_code(&self, is_wanted: impl Fn(&Instance) -> bool) -> Vec<Run> {
        // Callers come before their callees, so one pass finds the outermost for each instance.
        let mut outermost_wanted: Vec<Option<u32>> = Vec::with_capacity(self.instances.len());
        for (number, instance) in (0..).zip(&self.instances) {
            outermost_wanted.push(match instance.called_from {
                Some(caller) => outermost_wanted[caller.instance as usize]
                    .or(is_wanted(instance).then_some(number)),
                None => None,
            });
        }

        let mut runs: Vec<Run> = Vec::new();
        for (number, span) in self.spans.iter().enumerate() {
            let Some(innermost) = span.instance() else { continue };
            let Some(&Some(instance)) = outermost_wanted.get(innermost as usize) else { continue };
            match runs.last_mut() {
                Some(run) if run.instance == instance && run.spans.end == number => {
                    run.spans.end += 1
                }
                _ => runs.push(Run { spans: number..number + 1, instance }),
            }
        }
        runs
    }

    /// `None` if the index is damaged.
    fn found(&self, run: &Run, line: SourceLine) -> Option<Found<'a>> {
        let low = self.spans.get(run.spans.start)?.start;
        let high = self.spans.get(run.spans.end)?.start;
        let instance = self.instances.get(run.instance as usize)?;
        let root = &self.instances[self.roots[run.instance as usize] as usize];
        Some(Found {
            address: AddressRange { low, high },
            function: self.tables.name(instance.function),
            inlined_into: instance.called_from.map(|_| self.tables.name(root.function)),
            file: self.tables.file(line.file),
            line: line.line,
        })
    }
}

/// What stands before the last colon, if a number follows that.
fn split_off_number(text: &[u8]) -> Option<(&[u8], u32)> {
    let (before, number) = text.rsplit_once_str(":")?;
    Some((before, number.to_str().ok()?.parse().ok()?))
}
