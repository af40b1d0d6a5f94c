//! The names of code that a process has compiled as it ran.
//!
//! Its runtime lists them in a *perf map*, or with lines and times in a *jitdump* file, which it maps
//! so that the recording has its path. A runtime may use an address again. Where the jitdump's times
//! are the recording's, each sample gets the code of its moment. Otherwise such an address has no name.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use rangemap::RangeMap;
use symarc::interop::{JitCode, read_jit_code};
use symarc::{Agent, Frame, Source};

use super::clock::{Clock, start_of_process};
use crate::naming::process_of;
use crate::profile::Draft;
use crate::summary::{Cause, Lack, Supply};

/// Some file systems keep only every other second.
const FILE_TIME_SLACK: Duration = Duration::from_secs(2);

/// What is known of one process's compiled code.
#[derive(Default)]
pub(super) struct Jit {
    /// The jitdump's path, as it was recorded.
    pub(super) dump: Option<PathBuf>,
    /// The time of its process's `exec`, or 0 if the recording lacks that.
    pub(super) process_start: u64,
    /// The draft's mapping, from its first sample on.
    pub(super) mapping_id: Option<u64>,
    pub(super) timeline: Option<Timeline>,
}

/// `path`, if it has the name of a jitdump file.
pub(super) fn as_dump(path: &[u8]) -> Option<&Path> {
    let path = Path::new(OsStr::from_bytes(path));
    let name = path.file_name()?.as_bytes();
    (name.starts_with(b"jit-") && name.ends_with(b".dump")).then_some(path)
}

/// Where the files that a runtime has written are now.
pub(super) struct Search<'a> {
    /// The folder that the caller has copied them to.
    pub(super) folder: Option<&'a Path>,
    pub(super) agent: &'a Agent,
    /// `None` for another machine's recording.
    pub(super) clock: Option<Clock>,
    pub(super) saved_at: Option<SystemTime>,
}

impl Search<'_> {
    fn find(&self, path: &Path, pid: u32, process_start: u64) -> Option<PathBuf> {
        if let Some(folder) = self.folder {
            return Some(folder.join(path.file_name()?));
        }
        if let Some(copy) = self.agent.under_sysroot(path) {
            return copy.ok();
        }
        // Such a file outlives its process, whose id comes back, and anyone may write to `/tmp`.
        let (started, file) = (self.clock?.date_of(process_start), fs::metadata(path).ok()?);
        let (written, end) = (file.modified().ok()?, self.saved_at.unwrap_or_else(SystemTime::now));
        let is_well_after =
            |one: SystemTime, other| one.duration_since(other).is_ok_and(|by| by > FILE_TIME_SLACK);
        let is_trusted = [0, rustix::process::geteuid().as_raw()].contains(&file.uid());
        let is_older = started.is_some_and(|start| start <= end && is_well_after(start, written));
        let still_runs = || start_of_process(pid).is_some_and(|start| start <= end);
        let is_newer = is_well_after(written, end) && !still_runs();
        (is_trusted && !is_older && !is_newer).then(|| path.to_owned())
    }
}

/// The files that are read at the end, for each of the draft's mappings of compiled code.
#[derive(Default)]
pub(super) struct JitFiles(Vec<(u64, Vec<PathBuf>)>);

impl JitFiles {
    /// Notes a process's files. If it `goes_by_time`, its jitdump is read now.
    pub(super) fn add(
        &mut self,
        mapping_id: u64,
        jit: &mut Jit,
        pid: u32,
        goes_by_time: bool,
        search: &Search<'_>,
    ) {
        let here = |path: &Path| search.find(path, pid, jit.process_start);
        let perf_map = here(Path::new(&format!("/tmp/perf-{pid}.map")));
        let dump = jit.dump.as_deref().and_then(here).filter(|dump| dump.is_file());
        jit.timeline =
            dump.as_deref().filter(|_| goes_by_time).and_then(|dump| Timeline::read(dump).ok());
        let paths = perf_map.into_iter().chain(dump.filter(|_| jit.timeline.is_none()));
        self.0.push((mapping_id, paths.collect()));
    }

    /// Gives the agent the files, or else the draft the cause.
    pub(super) fn tell(&self, agent: &Agent, draft: &mut Draft) {
        for &(mapping_id, ref paths) in &self.0 {
            let no_lines = Cause::new("its runtime has listed no lines for the code", None);
            draft.causes.insert((mapping_id, Lack::Line), no_lines);
            let add =
                |path: &PathBuf| agent.add_jit_file(process_of(mapping_id), Source::open(path)?);
            let added = Vec::from_iter(paths.iter().filter(|path| path.is_file()).map(add));
            let has_timeline = draft.proto.mappings[mapping_id as usize - 1].has_functions;
            if !has_timeline && !added.iter().any(Result::is_ok) {
                let text = match added.first() {
                    Some(Err(error)) => error.to_string(),
                    _ => "no perf map or jitdump file here has its process's id, owner and time"
                        .to_owned(),
                };
                draft.causes.insert((mapping_id, Lack::Name), Cause::new(text, Supply::JitNames));
            }
        }
    }
}

/// A jitdump's code, up to some moment.
pub(super) struct Timeline {
    /// In order of time.
    code: Vec<JitCode>,
    /// How many are loaded by now.
    loaded: usize,
    by_address: RangeMap<u64, usize>,
}

impl Timeline {
    fn read(path: &Path) -> io::Result<Self> {
        let mut code = read_jit_code(&fs::read(path)?).map_err(io::Error::other)?;
        code.sort_by_key(|code| code.timestamp);
        Ok(Self { code, loaded: 0, by_address: RangeMap::new() })
    }

    /// The number of the code that has `address` at `time`, and its frame there. Time must not go back.
    pub(super) fn at(&mut self, address: u64, time: u64) -> Option<(usize, Frame<'_>)> {
        while let Some(next) = self.code.get(self.loaded).filter(|next| next.timestamp <= time) {
            if next.address.low < next.address.high {
                self.by_address.insert(next.address.low..next.address.high, self.loaded);
            }
            self.loaded += 1;
        }
        let number = *self.by_address.get(&address)?;
        Some((number, self.code[number].frame_at(address)))
    }
}
