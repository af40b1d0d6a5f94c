//! Puts records in order of time.
//!
//! perf empties each processor's buffer in turn, which makes a *round*. A record may be older than
//! those of the round before its own, but not than those of the round before that.

use super::record::RecordHeader;

/// Past this, the older half is let go, so that a file with no rounds does not fill the memory.
const MAX_BYTES: usize = 256 << 20;

pub(super) struct Waiting {
    pub(super) time: u64,
    pub(super) header: RecordHeader,
    pub(super) body: Box<[u8]>,
}

#[derive(Default)]
pub(super) struct Queue {
    records: Vec<Waiting>,
    bytes: usize,
    latest: u64,
    /// The latest time when the last round ended.
    latest_of_last_round: u64,
    /// The time up to which records were let go before their round's end.
    forced_until: u64,
    /// How many records came too late because of that.
    pub(super) late: u64,
}

impl Waiting {
    fn size(&self) -> usize {
        size_of::<Self>() + self.body.len()
    }
}

impl Queue {
    /// Gives the records that there is no more room for.
    pub(super) fn push(&mut self, record: Waiting) -> Vec<Waiting> {
        self.late += u64::from(record.time < self.forced_until);
        self.latest = self.latest.max(record.time);
        self.bytes += record.size();
        self.records.push(record);
        if self.bytes <= MAX_BYTES {
            return Vec::new();
        }
        self.records.sort_by_key(|record| record.time);
        self.forced_until = self.records[self.records.len() / 2].time;
        self.take_until(self.forced_until)
    }

    /// Gives the records that no later one can come before.
    pub(super) fn end_round(&mut self) -> Vec<Waiting> {
        let until = std::mem::replace(&mut self.latest_of_last_round, self.latest);
        self.take_until(until)
    }

    /// In order of time, and those of one time in the file's order.
    pub(super) fn take_until(&mut self, time: u64) -> Vec<Waiting> {
        self.records.sort_by_key(|record| record.time);
        let later =
            self.records.split_off(self.records.partition_point(|record| record.time <= time));
        self.bytes = later.iter().map(Waiting::size).sum();
        std::mem::replace(&mut self.records, later)
    }
}
