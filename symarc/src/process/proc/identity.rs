//! What tells a process from an earlier or a later one with its id. See proc_pid_stat(5) and
//! proc_pid_status(5).

use std::fs;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use rustix::time::{ClockId, clock_gettime};

/// `USER_HZ`, which is this on every architecture that Rust supports.
const TICKS_PER_SECOND: f64 = 100.0;
/// Of the fields after the program's name, the position of `starttime`.
const START_FIELD: usize = 19;
/// And those of `startcode`, `endcode` and `startstack`.
const LAYOUT_FIELDS: [usize; 3] = [23, 24, 25];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Identity {
    /// Its id as we see it.
    pub(crate) pid: u32,
    /// Its id as it sees it, which is another in a pid namespace.
    pub(crate) own_pid: u32,
    /// The user who owns the files that it makes.
    pub(crate) user: u32,
    /// When it started, in ticks since the machine did.
    start: u64,
    /// Where its code and its stack lie, which an `exec` changes. Not every reader is told.
    layout: Option<[u64; 3]>,
}

impl Identity {
    /// `None` if there is no such process.
    pub(crate) fn of(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let status = fs::read(format!("/proc/{pid}/status")).ok()?;
        Self::parse(pid, &stat, &status)
    }

    pub(crate) fn parse(pid: u32, stat: &[u8], status: &[u8]) -> Option<Self> {
        // The program's name may hold spaces and parentheses.
        let (_, after_name) = stat.rsplit_once_str(")")?;
        let fields = Vec::from_iter(after_name.to_str().ok()?.split_whitespace());
        let number = |position: usize| fields.get(position)?.parse::<u64>().ok();
        let layout = LAYOUT_FIELDS.map(|position| number(position).unwrap_or(0));

        let last_number_of = |key: &[u8]| -> Option<u32> {
            let values = status.lines().find_map(|line| line.strip_prefix(key))?;
            values.to_str().ok()?.split_whitespace().next_back()?.parse().ok()
        };
        Some(Self {
            pid,
            own_pid: last_number_of(b"NStgid:").unwrap_or(pid),
            user: last_number_of(b"Uid:")?,
            start: number(START_FIELD)?,
            layout: (!layout.contains(&0)).then_some(layout),
        })
    }

    pub(crate) fn is_same_process(self, other: Self) -> bool {
        (self.pid, self.start) == (other.pid, other.start)
    }

    /// Whether it is another process than `earlier`, or has become another program since.
    pub(crate) fn is_another_program_than(self, earlier: Self) -> bool {
        !self.is_same_process(earlier)
            || self.layout.zip(earlier.layout).is_some_and(|(now, then)| now != then)
    }

    /// When it started, by the clock that stamps files.
    pub(crate) fn started_at(self) -> Option<SystemTime> {
        // lxcfs gives `/proc/uptime` a container's age, but leaves start times as they are.
        let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?.as_secs_f64();
        let age = (uptime - self.start as f64 / TICKS_PER_SECOND).max(0.0);
        SystemTime::now().checked_sub(Duration::try_from_secs_f64(age).ok()?)
    }
}
