//! What a search for a name and one for a line have in common.

use std::ops::Range;

use symarc_model::AddressRange;

use crate::index::records::{Instance, SourceLine, Span, Tables};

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

/// An index's spans and instances, unpacked for one search.
pub(super) struct Search<'t, 'a> {
    pub(super) tables: &'t dyn Tables<'a>,
    pub(super) spans: Vec<Span>,
    pub(super) instances: Vec<Instance>,
    /// For each instance, the root that it lies in.
    pub(super) roots: Vec<u32>,
}

/// Neighbouring spans that lie in one instance, or in what is inlined into it.
pub(super) struct Run {
    pub(super) spans: Range<usize>,
    pub(super) instance: u32,
}

impl<'t, 'a> Search<'t, 'a> {
    pub(super) fn new(tables: &'t dyn Tables<'a>) -> Self {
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
    pub(super) fn inlined_code(&self, is_wanted: impl Fn(&Instance) -> bool) -> Vec<Run> {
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
    pub(super) fn found(&self, run: &Run, line: SourceLine) -> Option<Found<'a>> {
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
