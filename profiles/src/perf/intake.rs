//! Sends each record where it belongs: perf's own to the header, and the kernel's through the queue.

use super::event::Event;
use super::fields::Fields;
use super::owner::Mode;
use super::queue::{Due, Queue};
use super::record::{Record, RecordHeader};
use super::recording::Recording;
use super::stream::HARDWARE_TRACE;
use crate::error::{Error, Result};
use crate::profile::{Draft, text_of};

/// The records that perf itself adds, and that are read.
const ATTR: u32 = 64;
const BUILD_ID: u32 = 67;
const FINISHED_ROUND: u32 = 68;
const EVENT_UPDATE: u32 = 78;
const FEATURE: u32 = 80;
const NAME_UPDATE: u64 = 2;

pub(super) struct Intake<'a> {
    queue: Queue,
    recording: Recording<'a>,
}

impl<'a> Intake<'a> {
    pub(super) fn new(recording: Recording<'a>) -> Result<Self> {
        Ok(Self { queue: Queue::new()?, recording })
    }

    /// Takes the file's next record. An error is about that one, so all before it still count.
    pub(super) fn receive(&mut self, header: RecordHeader, body: &[u8]) -> Result<()> {
        if header.kind >= ATTR {
            return self.receive_from_perf(header, Fields(body));
        }
        let Self { queue, recording } = self;
        let (record, time) = Record::parse(header, body, &recording.places.header.events)?;
        if let Record::Sample(sample) = &record
            && let (Mode::Kernel, Some(address)) = (sample.mode, sample.ip)
        {
            recording.places.expect_in_kernel(address);
        }
        match (record, time) {
            (Record::Other, _) => {}
            (record, 0 | u64::MAX) => recording.apply(record, 0),
            _ => queue.push(time, header, body),
        }
        if queue.is_full() { apply_all(queue.end_round(), recording) } else { Ok(()) }
    }

    fn receive_from_perf(&mut self, header: RecordHeader, mut fields: Fields<'_>) -> Result<()> {
        let Self { queue, recording } = self;
        let known = &mut recording.places.header;
        match header.kind {
            FINISHED_ROUND => apply_all(queue.end_round(), recording)?,
            ATTR => {
                // A further event would change how the waiting records are parsed.
                apply_all(queue.take_until(u64::MAX), recording)?;
                let events = &mut recording.places.header.events;
                events.add(Event::parse(&mut fields)?, fields.last_words())?;
            }
            BUILD_ID => known.add_build_id(header, fields)?,
            FEATURE => known.add_feature(fields.u64()?, fields)?,
            EVENT_UPDATE => {
                if let (NAME_UPDATE, Some(event)) =
                    (fields.u64()?, known.events.with_id(fields.u64()?))
                {
                    known.events.list[event].name = text_of(fields.last_text()).into_owned();
                }
            }
            HARDWARE_TRACE => recording.omissions.has_hardware_trace = true,
            _ => {}
        }
        Ok(())
    }

    /// `damage` is what has ended the reading.
    pub(super) fn finish(self, damage: Option<Error>) -> Result<Draft> {
        let Self { mut queue, mut recording } = self;
        apply_all(queue.take_until(u64::MAX), &mut recording)?;
        recording.omissions.late_records = queue.late;
        // Naming takes memory of its own.
        drop(queue);
        recording.finish(damage)
    }
}

fn apply_all<'a>(due: impl Iterator<Item = Due<'a>>, recording: &mut Recording<'_>) -> Result<()> {
    for Due { time, header, body } in due {
        let (record, _) = Record::parse(header, body, &recording.places.header.events)?;
        recording.apply(record, time);
    }
    Ok(())
}
