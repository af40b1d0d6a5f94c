//! Puts records in order of time.
//!
//! perf empties each processor's buffer in turn, which makes a *round*. A record may be older than
//! those of the round before its own, but not than those of the round before that. So each record waits
//! for the end of the round after its own, and two buffers hold them all.

use std::io;

use super::record::RecordHeader;
use super::round_buffer::RoundBuffer;

/// A longer round is cut, so that a file with no rounds does not fill the memory.
const MAX_ROUND_SIZE: usize = 128 << 20;

/// A record whose turn has come.
pub(super) struct Due<'a> {
    pub(super) time: u64,
    pub(super) header: RecordHeader,
    pub(super) body: &'a [u8],
}

struct Waiting {
    time: u64,
    header: RecordHeader,
    /// Where its body lies.
    buffer: usize,
    start: usize,
}

pub(super) struct Queue {
    records: Vec<Waiting>,
    /// The bodies of the present round and of the last one, end to end. The two change roles.
    buffers: [RoundBuffer; 2],
    present: usize,
    /// How much of the present buffer is taken. Each record also counts for its place in `records`.
    round_size: usize,
    latest: u64,
    /// The latest time when the last round ended.
    latest_of_last_round: u64,
    released_until: u64,
    has_cut_a_round: bool,
    /// How many records came too late because of a cut.
    pub(super) late: u64,
}

impl Queue {
    pub(super) fn new() -> io::Result<Self> {
        let room_for_a_round = || RoundBuffer::new(MAX_ROUND_SIZE + usize::from(u16::MAX));
        Ok(Self {
            records: Vec::new(),
            buffers: [room_for_a_round()?, room_for_a_round()?],
            present: 0,
            round_size: 0,
            latest: 0,
            latest_of_last_round: 0,
            released_until: 0,
            has_cut_a_round: false,
            late: 0,
        })
    }

    /// It must not be [full](Self::is_full).
    pub(super) fn push(&mut self, time: u64, header: RecordHeader, body: &[u8]) {
        let (buffer, start) = (self.present, self.round_size);
        self.buffers[buffer].write(start, body);
        self.records.push(Waiting { time, header, buffer, start });
        self.round_size += size_of::<Waiting>() + body.len();
        self.latest = self.latest.max(time);
        self.late += u64::from(self.has_cut_a_round && time < self.released_until);
    }

    /// Whether the round must be ended now.
    pub(super) fn is_full(&self) -> bool {
        self.round_size > MAX_ROUND_SIZE
    }

    /// Gives the records that no later one can come before.
    pub(super) fn end_round(&mut self) -> impl Iterator<Item = Due<'_>> {
        self.has_cut_a_round |= self.is_full();
        (self.present, self.round_size) = (1 - self.present, 0);
        self.released_until = std::mem::replace(&mut self.latest_of_last_round, self.latest);
        self.take_until(self.released_until)
    }

    /// In order of time, and those of one time in the file's order.
    pub(super) fn take_until(&mut self, time: u64) -> impl Iterator<Item = Due<'_>> {
        self.records.sort_by_key(|record| record.time);
        let count = self.records.partition_point(|record| record.time <= time);
        self.records.drain(..count).map(|Waiting { time, header, buffer, start }| {
            let body = self.buffers[buffer].read(start..start + usize::from(header.body_size));
            Due { time, header, body }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each byte of the body is the time.
    fn push(queue: &mut Queue, time: u8, body_size: u16) {
        let header = RecordHeader { kind: 9, misc: 0, body_size };
        queue.push(time.into(), header, &vec![time; body_size.into()]);
    }

    fn times<'a>(due: impl Iterator<Item = Due<'a>>) -> Vec<u8> {
        let checked = due.inspect(|due| assert_eq!(due.body.last(), Some(&(due.time as u8))));
        checked.map(|due| due.body[0]).collect()
    }

    /// The example in perf's own description of rounds, in `util/session.c`.
    #[test]
    fn a_round_lets_go_of_all_up_to_the_latest_time_of_the_round_before() {
        let mut queue = Queue::new().unwrap();
        let mut round = |pushed: &[u8]| {
            pushed.iter().for_each(|&time| push(&mut queue, time, time.into()));
            times(queue.end_round())
        };
        assert_eq!(round(&[1, 2, 2, 3, 4]), [0; 0]);
        assert_eq!(round(&[3, 4, 5, 5, 6, 7]), [1, 2, 2, 3, 3, 4, 4]);
        assert_eq!(round(&[6, 7, 8, 9, 10]), [5, 5, 6, 6, 7, 7]);
        assert_eq!(round(&[]), [8, 9, 10]);
    }

    #[test]
    fn records_that_a_cut_has_made_late_are_counted() {
        let mut queue = Queue::new().unwrap();
        push(&mut queue, 5, 8);
        assert_eq!(queue.end_round().count(), 0);
        while !queue.is_full() {
            push(&mut queue, 7, u16::MAX);
        }
        assert_eq!(times(queue.end_round()), [5]);
        push(&mut queue, 4, 8);
        push(&mut queue, 6, 8);
        assert_eq!(queue.late, 1);
        assert_eq!(times(queue.take_until(6)), [4, 6]);
    }
}
