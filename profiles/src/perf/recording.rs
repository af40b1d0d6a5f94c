//! Follows a recording's records, and counts each sample under its stack.

use foldhash::HashMap;

use super::event::{Event, field};
use super::owner::Mode;
use super::places::Places;
use super::record::Record;
use super::sample::{Link, Sample};
use super::tasks::Tasks;
use super::unwind::{Unwinder, Walk};
use crate::error::{Error, Result};
use crate::profile::Draft;
use crate::summary::{Cause, Lack, Supply};

/// The key of the label that has a thread's name.
const COMMAND: &str = "comm";

pub(super) struct Recording<'a> {
    pub(super) places: Places<'a>,
    tasks: Tasks,
    unwinder: Unwinder,
    /// What each counter last stood at, by its id and by its thread if it has one for each.
    counters: HashMap<(u64, u32), u64>,
    /// How many events there are up to the last that has a sample.
    sampled_events: usize,
    first_and_last_time: Option<(u64, u64)>,
    pub(super) omissions: Omissions,
    /// These are kept for their memory.
    links: Vec<Link>,
    stack: Vec<u64>,
    values: Vec<(usize, u64)>,
}

/// What the profile lacks, besides names.
#[derive(Default)]
pub(super) struct Omissions {
    lost_records: u64,
    lost_samples: u64,
    deferred_stacks: u64,
    pub(super) late_records: u64,
    pub(super) has_hardware_trace: bool,
}

/// Each event has two columns: its number of samples, and the sum of their periods.
fn values_of(event: usize, period: u64) -> [(usize, u64); 2] {
    [(2 * event, 1), (2 * event + 1, period)]
}

impl<'a> Recording<'a> {
    pub(super) fn new(places: Places<'a>) -> Self {
        Self {
            places,
            tasks: Tasks::default(),
            unwinder: Unwinder::default(),
            counters: HashMap::default(),
            sampled_events: 0,
            first_and_last_time: None,
            omissions: Omissions::default(),
            links: Vec::new(),
            stack: Vec::new(),
            values: Vec::new(),
        }
    }

    /// `time` is 0 if the record has none.
    pub(super) fn apply(&mut self, record: Record<'_>, time: u64) {
        let Self { places, tasks, omissions, .. } = self;
        match record {
            Record::Sample(sample) => self.add_sample(&sample),
            Record::Mapping(mapping) => match mapping.mode {
                Mode::Kernel => places.map_in_kernel(mapping),
                Mode::User => places.map_in_process(tasks.get(mapping.task).0, mapping, time),
                Mode::Guest => {}
            },
            Record::Name { task, name, is_exec } => {
                tasks.rename(task, name, is_exec);
                if is_exec {
                    tasks.get(task).0.jit.process_start = time;
                }
            }
            Record::Fork { child, parent, is_new } => tasks.fork(child, parent, is_new),
            Record::Exit(task) => tasks.exit(task),
            Record::KernelCode { start, length, name } => {
                places.compile_in_kernel(start, length, name)
            }
            Record::LostRecords(count) => {
                omissions.lost_records = omissions.lost_records.saturating_add(count)
            }
            Record::LostSamples(count) => {
                omissions.lost_samples = omissions.lost_samples.saturating_add(count)
            }
            Record::Other => {}
        }
    }

    fn add_sample(&mut self, sample: &Sample<'_>) {
        self.read_values(sample);
        let Some(last_column) = self.values.iter().map(|&(column, _)| column).max() else { return };
        self.sampled_events = self.sampled_events.max(last_column / 2 + 1);
        self.first_and_last_time.get_or_insert((sample.time, 0)).1 = sample.time;
        self.places.first_sample_time.get_or_insert(sample.time);
        self.omissions.deferred_stacks += u64::from(sample.is_deferred());

        let Self { places, tasks, unwinder, links, stack, values, .. } = self;
        let (process, thread) = tasks.get(sample.task);
        if sample.mode == Mode::User {
            process.end_exec();
        }
        let labels = *thread.labels.get_or_insert_with(|| {
            let unnamed = match sample.task.tid {
                0 => "swapper".to_owned(),
                tid => format!(":{}", tid as i32),
            };
            places.draft.labels([(COMMAND, thread.name.as_deref().unwrap_or(unnamed.as_bytes()))])
        });

        sample.read_chain(links);
        let mut walk = Walk { places, process, sample };
        let has_copy = sample.user.is_some_and(|user| user.stack.is_some());
        if has_copy {
            links.retain(|link| link.mode != Mode::User || !link.is_return);
        } else {
            unwinder.add_caller_of_leaf(&mut walk, links);
        }
        stack.clear();
        for &Link { mode, address, is_return } in links.iter() {
            let address =
                if is_return { walk.places.header.call_address(address) } else { address };
            stack.push(match mode {
                Mode::Kernel => walk.places.in_kernel(address),
                Mode::User => walk.place(address).location,
                Mode::Guest => walk.places.in_guest(address),
            });
        }
        if has_copy {
            let has_leaf = links.last().is_some_and(|link| link.mode == Mode::User);
            unwinder.unwind(&mut walk, stack, has_leaf, values.len() as u64 / 2);
        }
        places.draft.add(stack, labels, values);
    }

    /// A sample that has read counters stands for each of them that has gone on since the last.
    fn read_values(&mut self, sample: &Sample<'_>) {
        let events = &self.places.header.events;
        self.values.clear();
        let thread = if events.list[sample.event].is_inherited { sample.task.tid } else { 0 };
        let mut has_counters = false;
        for (id, value) in sample.counters() {
            let Some(event) = events.with_id(id) else { continue };
            has_counters = true;
            let last = self.counters.insert((id, thread), value).unwrap_or(0);
            // A count that has gone back is that of a new thread with the same id.
            let period = value.checked_sub(last).unwrap_or(value);
            if period != 0 {
                self.values.extend(values_of(event, period));
            }
        }
        if !has_counters {
            self.values.extend(values_of(sample.event, sample.period));
        }
    }

    /// `damage` is what has ended the reading.
    pub(super) fn finish(mut self, damage: Option<Error>) -> Result<Draft> {
        let (events, draft) = (&self.places.header.events.list, &mut self.places.draft);
        if events.is_empty() {
            return Err(damage.unwrap_or_else(|| Error::truncated("it describes no event")));
        }
        let real_events =
            events.iter().rposition(|event| !event.is_dummy).map_or(1, |last| last + 1);
        add_columns(draft, &events[..real_events.max(self.sampled_events)]);
        if events.iter().any(|event| event.has(field::CALLCHAIN) && !event.has(field::STACK_USER)) {
            draft.causes.insert((0, Lack::Name), Cause::no_mapping(Some(Supply::BetterUnwinding)));
        }
        draft.root_label = Some(draft.string(COMMAND));
        let (first, last) = self.first_and_last_time.unwrap_or_default();
        draft.proto.duration_nanos = last.saturating_sub(first).try_into().unwrap_or(0);
        draft.summary.damage = damage;
        draft.summary.notes = self.omissions.notes();
        self.places.finish()
    }
}

fn add_columns(draft: &mut Draft, events: &[Event]) {
    for event in events {
        let samples =
            if events.len() == 1 { "samples".into() } else { format!("{}_samples", event.name) };
        let column = draft.add_column(&samples, "count");
        draft.add_column(
            &event.name,
            if event.counts_nanoseconds { "nanoseconds" } else { "count" },
        );
        draft.add_event(event.name.clone(), "samples".to_owned(), column);
        draft.count_columns.push(column);
    }
    draft.proto.default_sample_type = draft.proto.sample_types[1].name;
    draft.proto.period_type = Some(draft.proto.sample_types[1]);
}

impl Omissions {
    fn notes(&self) -> Vec<String> {
        // Newer releases of perf count the same losses both ways.
        let lost = self.lost_records.max(self.lost_samples);
        let counted = [
            (
                lost,
                "samples or other records were lost as perf recorded; `perf record -m` gives it more room",
            ),
            (
                self.deferred_stacks,
                "samples lack the user's frames, which `--call-graph fp,defer` saves apart",
            ),
            (
                self.late_records,
                "records were over 128 MiB out of order, so they may have met the wrong mappings",
            ),
        ];
        let counted = counted.into_iter().filter(|&(count, _)| count > 0);
        let trace =
            "its hardware trace is not decoded; `perf inject --itrace` turns that into samples";
        let notes = counted.map(|(count, what)| format!("{count} {what}"));
        notes.chain(self.has_hardware_trace.then(|| trace.to_owned())).collect()
    }
}
