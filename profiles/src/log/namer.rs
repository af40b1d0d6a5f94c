//! Looks up the frames of a log, and counts what they lack.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::SystemTime;

use foldhash::HashMap;
use symarc::{Agent, MappingRecord, Reason, Resolver, printable};

use crate::error::Result;
use crate::naming::{self, cause_of};
use crate::options::Options;
use crate::profile::text_of;
use crate::summary::{Cause, Gaps, Lack, Summary};

/// Past this many, all are closed, since a log may have no end.
const MAX_OPEN: usize = 4096;

/// A binary as a log names it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Binary {
    pub(super) path: Vec<u8>,
    /// Empty if the log has none.
    pub(super) build_id: Vec<u8>,
}

/// A frame as it is printed. A binary's texts cannot end a line or drive a terminal.
pub(super) struct Named {
    pub(super) function: String,
    /// Empty if it is not known.
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) column: u32,
}

pub(super) struct Namer<'a> {
    agent: Agent,
    /// When the log was last written. A binary with no build id must not be newer.
    saved_at: Option<SystemTime>,
    spell: &'a dyn Fn(&[u8]) -> Vec<u8>,
    open: HashMap<Binary, Result<Resolver, Reason>>,
    summary: Summary,
    gaps: Gaps,
}

impl Named {
    /// `FILE:LINE:COLUMN`, as far as those are known.
    pub(super) fn place(&self) -> Option<String> {
        match (&*self.file, self.line, self.column) {
            ("", ..) => None,
            (file, 0, _) => Some(file.to_owned()),
            (file, line, 0) => Some(format!("{file}:{line}")),
            (file, line, column) => Some(format!("{file}:{line}:{column}")),
        }
    }
}

impl<'a> Namer<'a> {
    pub(super) fn new(
        options: &Options,
        saved_at: Option<SystemTime>,
        spell: &'a dyn Fn(&[u8]) -> Vec<u8>,
    ) -> Result<Self> {
        let agent = naming::agent(options.loader.clone(), options)?;
        let (open, summary, gaps) = Default::default();
        Ok(Self { agent, saved_at, spell, open, summary, gaps })
    }

    pub(super) fn spell(&self, mangled: &[u8]) -> String {
        printable(&(self.spell)(mangled)).to_string()
    }

    /// The frames at one of a binary's own addresses, innermost first. `None` if it cannot be read.
    pub(super) fn frames_at(&mut self, binary: &Binary, address: u64) -> Option<Vec<Named>> {
        self.frames(binary, |_| Ok(address))
    }

    /// The same, where only the binary can tell the address.
    pub(super) fn frames(
        &mut self,
        binary: &Binary,
        address_in: impl FnOnce(&Resolver) -> Result<u64, Cause>,
    ) -> Option<Vec<Named>> {
        self.summary.total += 1;
        let path = text_of(&binary.path);
        let resolver = self.open(binary).map_err(|reason| cause_of(&reason, &path));
        let answer = match resolver.and_then(|resolver| Ok(resolver.lookup(address_in(&resolver)?)))
        {
            Ok(answer) => answer,
            Err(cause) => {
                self.count(binary, Lack::Name, cause);
                return None;
            }
        };
        let frames = Vec::from_iter(answer.frames().map(|frame| Named {
            function: self.spell(frame.function),
            file: printable(frame.file).to_string(),
            line: frame.line,
            column: frame.column,
        }));
        match answer.reason() {
            Some(reason) => self.count(binary, Lack::Name, cause_of(&reason, &path)),
            None => self.summary.named += 1,
        }
        if frames.first().is_some_and(|innermost| innermost.file.is_empty()) {
            self.count(binary, Lack::Line, Cause::no_debug_information());
        }
        Some(frames)
    }

    /// Counts a frame whose binary the log does not tell.
    pub(super) fn count_unplaced(&mut self, cause: &str) {
        self.summary.total += 1;
        let unknown = Binary { path: b"[unknown]".into(), build_id: Vec::new() };
        self.count(&unknown, Lack::Name, Cause::new(cause, None));
    }

    fn open(&mut self, binary: &Binary) -> Result<Resolver, Reason> {
        if let Some(known) = self.open.get(binary) {
            return known.clone();
        }
        if self.open.len() >= MAX_OPEN {
            self.open.clear();
        }
        let record = MappingRecord::new(OsStr::from_bytes(&binary.path), 0, 0, 0);
        let record = self.saved_at.into_iter().fold(record, MappingRecord::mapped_before);
        let resolver = self.agent.resolver_for(record.build_id(&binary.build_id));
        self.open.insert(binary.clone(), resolver.clone());
        resolver
    }

    fn count(&mut self, binary: &Binary, lack: Lack, cause: Cause) {
        let gap =
            self.gaps.number(&text_of(&binary.path), &hex::encode(&binary.build_id), lack, cause);
        self.gaps.count(gap, 1, true);
    }

    pub(super) fn summary(self) -> Summary {
        Summary { gaps: self.gaps.sorted(), ..self.summary }
    }
}
