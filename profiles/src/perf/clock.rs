//! Dates the records of a recording that was made on this machine.
//!
//! A record's time counts from the boot. After a reboot or a suspension its date comes out too late,
//! so the time at which the recording was saved stays the limit.

use std::fs;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use rustix::time::{ClockId, clock_gettime};

use super::header::Header;
use super::machine;

/// perf's own clock is the scheduler's, which a process can only come near.
const SLACK: Duration = Duration::from_millis(5);
/// The wall clock is steered. It may stray from the others by one part in so many.
const DRIFT: u32 = 10_000;
/// The unit of times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// This machine's clocks, at one moment.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    wall: SystemTime,
    /// What a record of that moment has.
    since_boot: Duration,
    /// By how much a date may be too late.
    pub(super) doubt: Duration,
}

impl Clock {
    /// `None` for another machine's recording.
    pub(super) fn of(header: &Header) -> Option<Self> {
        let is_monotonic = header.events.list.iter().any(|event| event.is_monotonic);
        // The scheduler's clock follows either of these. The slower one gives the later dates, which
        // refuse no binary that was built just before its run.
        let (steered, raw) = (read(ClockId::Monotonic), read(ClockId::MonotonicRaw));
        let (since_boot, wall) =
            (if is_monotonic { steered } else { steered.min(raw) }, SystemTime::now());
        let doubt = if is_monotonic { Duration::ZERO } else { steered.abs_diff(raw) };
        machine::is_this_machine(header).then_some(Self { wall, since_boot, doubt })
    }

    /// A date by which a record had been made. `None` for the time 0, which is no time.
    pub(super) fn date_of(self, time: u64) -> Option<SystemTime> {
        let time = Some(Duration::from_nanos(time)).filter(|time| !time.is_zero())?;
        let slack = SLACK + time.abs_diff(self.since_boot) / DRIFT;
        self.wall.checked_sub(self.since_boot)?.checked_add(time + slack)
    }
}

/// When the process that has this id now was started.
pub(super) fn start_of_process(pid: u32) -> Option<SystemTime> {
    const FIELDS_BETWEEN_NAME_AND_START: usize = 19;
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let ticks = stat
        .rsplit_once_str(")")?
        .1
        .fields_with(char::is_whitespace)
        .nth(FIELDS_BETWEEN_NAME_AND_START)?;
    let since_boot = TICK.mul_f64(ticks.to_str().ok()?.parse::<u64>().ok()? as f64);
    SystemTime::now().checked_sub(read(ClockId::Boottime).saturating_sub(since_boot))
}

fn read(id: ClockId) -> Duration {
    clock_gettime(id).try_into().unwrap_or_default()
}
