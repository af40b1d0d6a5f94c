//! Looks up the frames of a log, and counts what they lack.

use std::ffi::OsStr;
use std::mem::replace;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

use foldhash::HashMap;
use symarc::{Agent, MappingRecord, ModuleFile, Resolver, printable};

use super::call::{Site, site_at};
use crate::error::Result;
use crate::naming::{self, Mention, cause_of};
use crate::options::Options;
use crate::profile::text_of;
use crate::summary::{Cause, Gaps, Lack, Summary, Supply};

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

/// What a log says of a frame's address.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It lies in a call, unless a signal has come between.
    Caller,
    Any,
}

#[derive(Clone)]
struct Opened {
    resolver: Resolver,
    /// `None` if the log has its build id.
    file: Option<ModuleFile>,
    /// Whether nothing but its code can show that it is the log's build.
    is_unproven: bool,
}

pub(super) struct Namer<'a> {
    options: &'a Options,
    agent: Agent,
    /// When the log was last written. A binary with no build id must not be newer.
    saved_at: Option<SystemTime>,
    spell: &'a dyn Fn(&[u8]) -> Vec<u8>,
    open: HashMap<Binary, Result<Opened, Cause>>,
    /// The provided binaries that the log has named.
    used: HashMap<&'a Path, Mention>,
    was_signal_return: bool,
    is_rehearsing: bool,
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
        options: &'a Options,
        saved_at: Option<SystemTime>,
        spell: &'a dyn Fn(&[u8]) -> Vec<u8>,
    ) -> Result<Self> {
        let agent = naming::agent(options.loader.clone(), options)?;
        let (open, used, summary, gaps) = Default::default();
        Ok(Self {
            options,
            agent,
            saved_at,
            spell,
            open,
            used,
            was_signal_return: false,
            is_rehearsing: false,
            summary,
            gaps,
        })
    }

    pub(super) fn spell(&self, mangled: &[u8]) -> String {
        printable(&(self.spell)(mangled)).to_string()
    }

    /// The frames at one of a binary's own addresses, innermost first. `None` if it cannot be read.
    pub(super) fn frames_at(&mut self, binary: &Binary, address: u64) -> Option<Vec<Named>> {
        self.frames(binary, Role::Any, |_| Ok(address))
    }

    /// The same, where only the binary can tell the address.
    pub(super) fn frames(
        &mut self,
        binary: &Binary,
        role: Role,
        address_in: impl FnOnce(&Resolver) -> Result<u64, Cause>,
    ) -> Option<Vec<Named>> {
        self.summary.total += 1;
        let path = text_of(&binary.path);
        // AArch64's handlers return into the vdso, which is no file.
        let is_vdso = binary.path.starts_with(b"linux-vdso.");
        let was_interrupted = replace(&mut self.was_signal_return, is_vdso);
        let found = self.open(binary).and_then(|opened| {
            let address = address_in(&opened.resolver)?;
            if role == Role::Caller && !was_interrupted {
                self.require_call(binary, &opened, address)?;
            }
            Ok((opened.resolver, address))
        });
        let answer = match found {
            _ if self.is_rehearsing => return None,
            Ok((resolver, address)) => resolver.lookup(address),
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

    /// Has `pass` check the frames that are to come, and names and counts none. A binary that a later
    /// frame shows to be another build then names no earlier one either.
    pub(super) fn rehearse(&mut self, pass: impl FnOnce(&mut Self)) {
        let before = (self.summary.total, self.was_signal_return);
        self.is_rehearsing = true;
        pass(self);
        self.is_rehearsing = false;
        (self.summary.total, self.was_signal_return) = before;
    }

    /// Counts a frame whose binary the log does not tell.
    pub(super) fn count_unplaced(&mut self, cause: &str) {
        self.summary.total += 1;
        let unknown = Binary { path: b"[unknown]".into(), build_id: Vec::new() };
        self.count(&unknown, Lack::Name, Cause::new(cause, None));
    }

    /// A binary that fails this once names no more frames, since some would pass by chance.
    fn require_call(
        &mut self,
        binary: &Binary,
        opened: &Opened,
        address: u64,
    ) -> Result<(), Cause> {
        let Some(file) = &opened.file else { return Ok(()) };
        let site = site_at(address, &opened.resolver, file);
        self.was_signal_return |= site == Site::SignalReturn;
        if site != Site::NoCall || !opened.is_unproven {
            return Ok(());
        }
        let text = "it has no call where the log has a caller, so it is another build";
        let cause = Cause::new(text, Supply::Binary);
        self.open.insert(binary.clone(), Err(cause.clone()));
        Err(cause)
    }

    fn open(&mut self, binary: &Binary) -> Result<Opened, Cause> {
        if let Some(known) = self.open.get(binary) {
            return known.clone();
        }
        if self.open.len() >= MAX_OPEN {
            self.open.clear();
        }
        let path = Path::new(OsStr::from_bytes(&binary.path));
        if let Some((name, _)) = self.options.provided.iter().find(|(name, _)| name == path) {
            let mention = Mention::of(&binary.build_id);
            self.used.entry(name).and_modify(|it| *it = mention.max(*it)).or_insert(mention);
        }
        let record = MappingRecord::new(path, 0, 0, 0).build_id(&binary.build_id);
        let record = self.saved_at.into_iter().fold(record, MappingRecord::mapped_before);
        let opened = match self.agent.resolver_for(record.clone()) {
            Ok(resolver) => {
                let lacks_id = binary.build_id.is_empty();
                let file = lacks_id.then(|| self.agent.file_for(record).ok()).flatten();
                Ok(Opened { resolver, file, is_unproven: !self.agent.is_vouched_for(path) })
            }
            Err(reason) => Err(cause_of(&reason, &text_of(&binary.path))),
        };
        self.open.insert(binary.clone(), opened.clone());
        opened
    }

    fn count(&mut self, binary: &Binary, lack: Lack, cause: Cause) {
        let gap =
            self.gaps.number(&text_of(&binary.path), &hex::encode(&binary.build_id), lack, cause);
        self.gaps.count(gap, 1, true);
    }

    pub(super) fn summary(self) -> Summary {
        let notes = naming::notes_of_provided(self.options, |name| self.used.get(name).copied());
        Summary { gaps: self.gaps.sorted(), notes, ..self.summary }
    }
}
