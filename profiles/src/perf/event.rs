//! An event that was recorded, as its `perf_event_attr` describes it: see perf_event_open(2).

use foldhash::HashMap;

use super::fields::{Fields, Words};
use crate::error::{Error, Result};

/// The bits of `sample_type`, each of which puts a field in every sample.
pub(super) mod field {
    pub(crate) const IP: u64 = 1 << 0;
    pub(crate) const TID: u64 = 1 << 1;
    pub(crate) const TIME: u64 = 1 << 2;
    pub(crate) const ADDR: u64 = 1 << 3;
    pub(crate) const READ: u64 = 1 << 4;
    pub(crate) const CALLCHAIN: u64 = 1 << 5;
    pub(crate) const ID: u64 = 1 << 6;
    pub(crate) const CPU: u64 = 1 << 7;
    pub(crate) const PERIOD: u64 = 1 << 8;
    pub(crate) const STREAM_ID: u64 = 1 << 9;
    pub(crate) const RAW: u64 = 1 << 10;
    pub(crate) const BRANCH_STACK: u64 = 1 << 11;
    pub(crate) const REGS_USER: u64 = 1 << 12;
    pub(crate) const STACK_USER: u64 = 1 << 13;
    pub(crate) const IDENTIFIER: u64 = 1 << 16;
}

/// The bits of the flags.
const INHERIT: u64 = 1 << 1;
const FREQ: u64 = 1 << 10;
const SAMPLE_ID_ALL: u64 = 1 << 18;
const USE_CLOCKID: u64 = 1 << 25;

const CLOCK_MONOTONIC: u32 = 1;
/// The type and the config of that event.
const DUMMY: (u32, u64) = (1, 9);
const FIRST_SIZE: usize = 64;
/// The fields that are read end here.
const READ_SIZE: usize = 96;
/// Each takes a column in every stack that it has a sample at.
const MAX_EVENTS: usize = 8192;

const HARDWARE_NAMES: [&str; 7] = [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
];
const SOFTWARE_NAMES: [&str; 7] = [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
];

pub(super) struct Event {
    pub(super) name: String,
    pub(super) counts_nanoseconds: bool,
    /// Whether perf has added it only to learn of mappings.
    pub(super) is_dummy: bool,
    /// What a sample stands for if it does not say.
    pub(super) period: u64,
    pub(super) read_format: u64,
    pub(super) branch_format: u64,
    /// Which of the user's registers a sample has.
    pub(super) register_mask: u64,
    /// Whether each thread has a count of its own.
    pub(super) is_inherited: bool,
    /// Whether its times are those of jitdump files.
    pub(super) is_monotonic: bool,
    sample_type: u64,
    /// Whether other records than samples end with a time and an id.
    has_trailers: bool,
}

impl Event {
    /// Takes one `perf_event_attr`, which says how long it is.
    pub(super) fn parse(fields: &mut Fields<'_>) -> Result<Self> {
        let size = Fields(fields.0.get(4..).unwrap_or_default()).u32()? as usize;
        let mut bytes = fields.bytes(size.max(FIRST_SIZE) as u64)?.to_vec();
        // What an older kernel lacks is 0.
        bytes.resize(READ_SIZE, 0);

        let mut attr = Fields(&bytes);
        let (kind, _size, config) = (attr.u32()?, attr.u32()?, attr.u64()?);
        let (period, sample_type) = (attr.u64()?, attr.u64()?);
        let (read_format, flags) = (attr.u64()?, attr.u64()?);
        let _wakeups_and_breakpoint = attr.bytes(24)?;
        let (branch_format, register_mask) = (attr.u64()?, attr.u64()?);
        let (_stack_size, clock) = (attr.u32()?, attr.u32()?);

        // The header has a better name, unless the file is cut off before that.
        let names = [HARDWARE_NAMES, SOFTWARE_NAMES];
        let name = names.get(kind as usize).and_then(|names| names.get(config as usize));
        Ok(Self {
            name: name.map_or_else(|| format!("event-{kind}-{config:#x}"), |&name| name.to_owned()),
            counts_nanoseconds: name.is_some_and(|name| name.ends_with("-clock")),
            is_dummy: (kind, config) == DUMMY,
            period: if flags & FREQ == 0 { period } else { 1 },
            read_format,
            branch_format,
            register_mask,
            is_inherited: flags & INHERIT != 0,
            is_monotonic: flags & USE_CLOCKID != 0 && clock == CLOCK_MONOTONIC,
            sample_type,
            has_trailers: flags & SAMPLE_ID_ALL != 0,
        })
    }

    pub(super) fn has(&self, field: u64) -> bool {
        self.sample_type & field != 0
    }

    /// How many of these fields, of one word each, it has.
    fn words_of(&self, fields: u64) -> usize {
        (self.sample_type & fields).count_ones() as usize
    }

    /// The time in the trailer of a record that is no sample. 0 if it has none.
    pub(super) fn time_in_trailer(&self, record: Words<'_>) -> u64 {
        use field::*;
        let from_end = self.words_of(TIME | ID | STREAM_ID | CPU | IDENTIFIER);
        let position = record.len().checked_sub(from_end);
        position
            .filter(|_| self.has_trailers && self.has(TIME))
            .and_then(|at| record.get(at))
            .unwrap_or(0)
    }

    fn id_in(&self, record: Words<'_>, is_sample: bool) -> Option<u64> {
        use field::*;
        if !self.has(ID | IDENTIFIER) || !(is_sample || self.has_trailers) {
            return None;
        }
        let others = if self.has(IDENTIFIER) { 0 } else { u64::MAX };
        if is_sample {
            return record.get(self.words_of(others & (IP | TID | TIME | ADDR)));
        }
        record.get(record.len().checked_sub(1 + self.words_of(others & (STREAM_ID | CPU)))?)
    }
}

/// A recording's events. Each has an id for every processor or thread that it was opened on.
#[derive(Default)]
pub(super) struct Events {
    pub(super) list: Vec<Event>,
    by_id: HashMap<u64, usize>,
}

impl Events {
    pub(super) fn add(&mut self, event: Event, ids: Words<'_>) -> Result<()> {
        if self.list.len() == MAX_EVENTS {
            let message = format_args!("it has more than {MAX_EVENTS} events");
            return Err(Error::new(symarc::ErrorKind::Limit, message));
        }
        self.by_id.extend(ids.iter().map(|id| (id, self.list.len())));
        self.list.push(event);
        Ok(())
    }

    /// The position of the event that has this id.
    pub(super) fn with_id(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    /// The position of the event that a record belongs to. perf sees to it that all events have the
    /// id in the same place.
    pub(super) fn of_record(&self, record: Words<'_>, is_sample: bool) -> Result<usize> {
        let id = match &self.list[..] {
            [] => return Err(Error::malformed("a record comes before any event is described")),
            [_] => None,
            [first, ..] => first.id_in(record, is_sample),
        };
        match id.map(|id| (id, self.with_id(id))) {
            Some((_, Some(position))) => Ok(position),
            Some((id @ 1.., None)) if is_sample => {
                Err(Error::malformed(format_args!("a sample has the id {id}, which no event has")))
            }
            // The records that perf makes up have no id.
            _ => Ok(0),
        }
    }
}
