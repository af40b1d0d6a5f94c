//! Where each span and each instance lies, which a search for a name and one for a line both need.

use std::iter::successors;
use std::ops::Range;

use symarc_model::AddressRange;

use super::Found;
use crate::index::records::{Instance, MAX_INLINE_DEPTH, SourceLine, Tables};

const NO_INSTANCE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Code {
    /// For each span, its address and its innermost instance.
    starts: Vec<u64>,
    innermost: Vec<u32>,
    /// For each instance, the spans from its first to its last, with what is inlined into it.
    extents: Vec<Range<u32>>,
}

/// Neighbouring spans that lie in one instance, or in what is inlined into it.
pub(super) struct Run {
    pub(super) spans: Range<usize>,
    pub(super) instance: u32,
}

/// The instances of an index, with their numbers.
pub(super) fn instances(tables: &dyn Tables<'_>) -> impl Iterator<Item = (u32, Instance)> {
    (0..).map_while(|number| Some((number, tables.instance(number)?)))
}

/// An instance, and then each that it lies in.
fn outwards(tables: &dyn Tables<'_>, number: u32) -> impl Iterator<Item = (u32, Instance)> {
    let numbered = |number| Some((number, tables.instance(number)?));
    let chain =
        successors(numbered(number), move |(_, inner)| numbered(inner.called_from?.instance));
    chain.take(MAX_INLINE_DEPTH + 1)
}

impl Code {
    pub(super) fn new(tables: &dyn Tables<'_>) -> Self {
        let callers = instances(tables).map(|(_, each)| each.called_from.map(|call| call.instance));
        let (callers, mut code) = (Vec::from_iter(callers), Self::default());
        code.extents = vec![0..0; callers.len()];
        tables.for_each_span(&mut |span| {
            let (number, instance) =
                (code.starts.len() as u32, span.instance().unwrap_or(NO_INSTANCE));
            code.widen(instance, number..number.saturating_add(1));
            code.starts.push(span.start);
            code.innermost.push(instance);
        });
        // A caller has a lower number than its callee.
        for (callee, caller) in callers.into_iter().enumerate().rev() {
            code.widen(caller.unwrap_or(NO_INSTANCE), code.extents[callee].clone());
        }
        code
    }

    fn widen(&mut self, instance: u32, spans: Range<u32>) {
        match self.extents.get_mut(instance as usize) {
            Some(extent) if Range::is_empty(extent) => *extent = spans,
            Some(extent) if !spans.is_empty() => {
                *extent = extent.start.min(spans.start)..extent.end.max(spans.end)
            }
            _ => {}
        }
    }

    pub(super) fn span_count(&self) -> usize {
        self.starts.len()
    }

    /// `None` in a gap.
    pub(super) fn instance_of(&self, span: usize) -> Option<u32> {
        Some(self.innermost[span]).filter(|&instance| instance != NO_INSTANCE)
    }

    /// The code of the `wanted` inlined instances, with all that is inlined into them. Where one such
    /// instance lies in another, only the outer one counts.
    pub(super) fn of_inlined(&self, tables: &dyn Tables<'_>, mut wanted: Vec<u32>) -> Vec<Run> {
        wanted.sort_unstable();
        let mut extents =
            Vec::from_iter(wanted.iter().filter_map(|&each| self.extents.get(each as usize)));
        extents.sort_unstable_by_key(|extent| extent.start);

        let (mut runs, mut done_to) = (Vec::<Run>::new(), 0);
        for extent in extents {
            for span in done_to.max(extent.start) as usize..extent.end as usize {
                let around = outwards(tables, self.innermost[span]).map(|(number, _)| number);
                let Some(instance) =
                    around.filter(|number| wanted.binary_search(number).is_ok()).last()
                else {
                    continue;
                };
                match runs.last_mut() {
                    Some(run) if run.instance == instance && run.spans.end == span => {
                        run.spans.end += 1
                    }
                    _ => runs.push(Run { spans: span..span + 1, instance }),
                }
            }
            done_to = done_to.max(extent.end);
        }
        runs
    }

    /// `None` if the index is damaged.
    pub(super) fn found<'a>(
        &self,
        tables: &dyn Tables<'a>,
        run: &Run,
        line: SourceLine,
    ) -> Option<Found<'a>> {
        let mut functions = outwards(tables, run.instance).map(|(_, instance)| instance.function);
        Some(Found {
            address: AddressRange {
                low: *self.starts.get(run.spans.start)?,
                high: *self.starts.get(run.spans.end)?,
            },
            function: tables.name(functions.next()?),
            inlined_into: functions.last().map(|root| tables.name(root)),
            file: tables.file(line.file),
            line: line.line,
        })
    }
}
