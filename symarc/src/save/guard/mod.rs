//! The one rule for what an output may replace: nothing that could not be made again.
//!
//! The **old** file is the one at the output's path, and its **successor** is what would take its
//! place. The rule goes by what the two hold, and not by their names or by the settings in use.
//!
//! | the old file is | it may be replaced if |
//! |---|---|
//! | one that the user may not write | never |
//! | a recording: perf.data, pprof that is not ours, rocprofv3's JSON or a jitdump | never |
//! | a binary | its successor is a code object for the same machine, taken from another file |
//! | an input | its successor has all of it |
//! | a causal profile | its successor has each of its runs, and what that lacks of them is in the inputs |
//! | symbols in an input's own format, as when a glob has matched two files | they are of the inputs' binary |
//! | a module's file in a store | its successor is of the same binary, and has its functions, and lines and unwind records where it has those |
//! | anything else, such as the output of an earlier build | always |
//!
//! | file | its job |
//! |---|---|
//! | `input_file` | What is known of the inputs |
//! | `old_file` | Reads the old file |
//! | `lost_runs`, `lost_symbols` | Say what its successor lacks |

mod input_file;
mod lost_runs;
mod lost_symbols;
mod old_file;

use std::borrow::Cow;
use std::fs::{self, Metadata};
use std::path::Path;

use symarc_formats::ErrorKind;
use symarc_model::{CausalProfile, Document, Likeness, Runs, SymbolTable};

use super::file::{file_to_replace, refuse_read_only};
use crate::error::{Error, InFile, Result};
use crate::{Loader, Remedy, Source, SourceKind, Warning, WarningKind};
pub(crate) use input_file::InputFile;
pub(crate) use old_file::FileFormat;
use old_file::{Content, Lost, OldFile};

/// Where an ELF header says which machine its code is for.
const E_MACHINE: std::ops::Range<usize> = 18..20;

/// What would take the old file's place.
#[derive(Clone, Copy)]
pub(crate) enum Successor<'a> {
    Archive(&'a Document),
    /// The bytes of an index, or of another tool's file.
    Symbols(&'a [u8]),
    Elf(&'a [u8]),
    /// What holds no symbols, such as a flat table or a picture.
    Report,
}

impl Loader {
    /// Whether an output may replace any file. By default [`convert`](Self::convert),
    /// [`save_elf`](Self::save_elf) and a [`Job`](crate::Job) refuse, with [`Remedy::Force`], to replace:
    ///
    /// - an input, with a result that lacks any of it;
    /// - a causal profile that has a run which the result lacks, or measurements that no input has;
    /// - symbols in an input's own format that are not [of the same binary](SymbolTable::likeness);
    /// - a file in a [symbol store](crate::StoreLayout), with one that lacks its functions, its lines or
    ///   its unwind records, or is of another binary;
    /// - a binary, perf.data, a pprof file that symarc has not written, rocprofv3's JSON or a jitdump;
    /// - a file that the user may not write.
    #[must_use]
    pub fn force(mut self, force: bool) -> Self {
        self.forces = force;
        self
    }

    /// An error if `successor` must not replace what is at `path`. `inputs` is called if there is a file.
    pub(crate) fn guard(
        &self,
        path: &Path,
        successor: Successor<'_>,
        inputs: impl FnOnce() -> Vec<InputFile>,
    ) -> Result<()> {
        let Some(metadata) = self.guarded_file(path) else { return Ok(()) };
        refuse_read_only(path)?;
        if metadata.len() == 0 {
            return Ok(());
        }
        let guard = Guard { loader: self, path, metadata, successor, inputs: inputs() };
        let message = match file_to_replace(path).in_file(path)? {
            Some(_) => guard.lost().map(|lost| format!("replacing it would lose {lost}")),
            None => guard.is_input().then(|| "the output would be added to an input".to_owned()),
        };
        refuse(message).in_file(path)
    }

    /// A store outlives the debug files that it was made from, and other tools may have filled it.
    pub(crate) fn guard_stored_module(&self, path: &Path, successor: Successor<'_>) -> Result<()> {
        let Some(metadata) = self.guarded_file(path) else { return Ok(()) };
        let guard = Guard { loader: self, path, metadata, successor, inputs: Vec::new() };
        let lost = guard.lost_of_stored_module();
        refuse(lost.map(|lost| format!("replacing it would lose {lost}"))).in_file(path)
    }

    fn guarded_file(&self, path: &Path) -> Option<Metadata> {
        fs::metadata(path).ok().filter(|old| old.is_file() && !self.forces)
    }
}

fn refuse(message: Option<String>) -> Result<()> {
    message.map_or(Ok(()), |message| Err(Error::needing(Remedy::Force, message)))
}

struct Guard<'a> {
    loader: &'a Loader,
    /// The old file's, as is `metadata`.
    path: &'a Path,
    metadata: Metadata,
    successor: Successor<'a>,
    inputs: Vec<InputFile>,
}

impl Guard<'_> {
    fn lost(&self) -> Option<Lost> {
        let old = match OldFile::open(self.path) {
            Ok(old) => old,
            Err(error) => return Some(unreadable(&error)),
        };
        if old.is_recording && !self.is_input() {
            return Some("a recording".to_owned());
        }
        let Some(format) = old.format else {
            return self.is_input().then(|| "an input".to_owned());
        };
        if matches!(format, FileFormat::Other(SourceKind::Elf | SourceKind::OffloadBundle)) {
            return (!self.is_earlier_code_object()).then(|| "a binary".to_owned());
        }
        if self.is_input() || self.inputs.iter().any(|input| input.may_be_stream_of(format)) {
            return self.lost_of_input(&old, format);
        }
        let has_inputs_format = || self.inputs.iter().any(|input| input.has_format(format));
        let is_at_risk = old.is_profile || (self.holds_symbols() && has_inputs_format());
        if is_at_risk { self.lost_of_bystander(&old) } else { None }
    }

    fn is_input(&self) -> bool {
        self.inputs.iter().any(|input| input.is_file(&self.metadata))
    }

    fn holds_symbols(&self) -> bool {
        matches!(self.successor, Successor::Archive(_) | Successor::Symbols(_))
    }

    fn is_earlier_code_object(&self) -> bool {
        let Successor::Elf(new) = self.successor else { return false };
        let has_same_machine = |old: Source| {
            let header = old
                .bytes()
                .ok()
                .and_then(|bytes| bytes.part(0, Some(E_MACHINE.end as u64))?.load().ok());
            old.kind() == SourceKind::Elf
                && header.is_some_and(|old| old.get(E_MACHINE) == new.get(E_MACHINE))
        };
        !self.is_input() && Source::open(self.path).is_ok_and(has_same_machine)
    }

    fn lost_of_input(&self, old: &OldFile<'_>, format: FileFormat) -> Option<Lost> {
        let keeps_kind = match (format, self.successor) {
            (FileFormat::Archive(_), Successor::Archive(_)) => true,
            (FileFormat::Other(kind), Successor::Symbols(bytes)) => SourceKind::of(bytes) == kind,
            _ => false,
        };
        if !keeps_kind {
            return Some("an input, which the output's format cannot hold".to_owned());
        }
        if matches!(self.successor, Successor::Symbols(bytes) if old.has_content(bytes)) {
            return None;
        }
        let Content { document, omission, .. } = match old.read(self.loader) {
            Ok(content) => content,
            Err(error) => return Some(unreadable(&error)),
        };
        if let Some(omission) = omission.filter(|omission| !self.is_carried(omission)) {
            return Some(omitted(&omission));
        }
        match &document {
            Document::Table(table) => lost_symbols::between(table, &self.new_table()),
            Document::Profile(profile) => {
                lost_runs::between(profile, self.new_profile().as_deref())
            }
            _ => Some("an input".to_owned()),
        }
    }

    /// Whether the successor has what the old file's reader skips, as a rewritten Breakpad file does.
    fn is_carried(&self, omission: &Warning) -> bool {
        let is_same =
            |own: Warning| own.kind == WarningKind::Dropped && own.message == omission.message;
        self.new_symbols().and_then(|new| new.omission).is_some_and(is_same)
    }

    /// A file that cannot be read is there to be mended.
    fn lost_of_stored_module(&self) -> Option<Lost> {
        let old = OldFile::open(self.path).ok()?;
        if matches!(self.successor, Successor::Symbols(bytes) if old.has_content(bytes)) {
            return None;
        }
        let old = old.read(self.loader).ok()?;
        if old.has_unwind_records && !self.new_symbols().is_some_and(|new| new.has_unwind_records) {
            return Some("its unwind records".to_owned());
        }
        let has_lines = |table: &SymbolTable| {
            table.iter().flat_map(|symbol| &symbol.rows).any(|row| row.line != 0)
        };
        let (old, new) = (old.document.into_table(), self.new_table());
        let old = old.with_base_of(&new).unwrap_or(old);
        let new = new.with_base_of(&old).map_or(new, Cow::Owned);
        let other_sizes = || lost_symbols::sizes(&old, &new, has_lines(&new));
        // Its place then comes from a hash of its first code, which other programs may share.
        if old.binary.build_id.is_empty()
            && let Some(lost) = self.lost_of_other_table(&old, &new).or_else(other_sizes)
        {
            return Some(lost);
        }
        if has_lines(&old) && !has_lines(&new) {
            return Some("its lines".to_owned());
        }
        lost_symbols::functions(&old, &new)
    }

    /// For an old file that is no input.
    fn lost_of_bystander(&self, old: &OldFile<'_>) -> Option<Lost> {
        match old.read(self.loader) {
            Ok(Content { document: Document::Profile(profile), omission, .. }) => {
                // A profile that is cut off may be mended from a whole copy.
                let unknown_keys =
                    omission.filter(|warning| warning.kind() == WarningKind::Skipped);
                self.lost_of_other_profile(&profile).or(unknown_keys.as_ref().map(omitted))
            }
            Ok(content) => {
                self.lost_of_other_table(&content.document.into_table(), &self.new_table())
            }
            Err(error) => match error.kind() {
                // Nothing before the cut is whole.
                ErrorKind::Truncated => None,
                // Whoever converts a table again means to mend it, but a run cannot be repeated.
                ErrorKind::Malformed | ErrorKind::Checksum if !old.is_profile => None,
                _ => Some(unreadable(&error)),
            },
        }
    }

    fn lost_of_other_profile(&self, old: &CausalProfile) -> Option<Lost> {
        let mut runs = Runs::default();
        self.new_profile().inspect(|new| runs.add(new));
        if let Some(lost) = lost_runs::whole_runs(old, &runs) {
            return Some(lost);
        }
        lost_runs::items(old, &runs)?;
        // Other filters may have made it of the same inputs.
        for input in self.unfiltered_inputs() {
            if let Document::Profile(profile) = input {
                runs.add(&profile);
            }
        }
        lost_runs::items(old, &runs)
    }

    fn lost_of_other_table(&self, old: &SymbolTable, new: &SymbolTable) -> Option<Lost> {
        // Most often the same command has run before, and that is far cheaper to tell.
        match if old == new { Likeness::Same } else { old.likeness(new) } {
            Likeness::Same => None,
            _ if old.is_empty() => None,
            Likeness::Different(difference) => {
                Some(format!("the symbols of another binary, which differs in {difference}"))
            }
            Likeness::Unknown => {
                lost_symbols::between(old, new)?;
                let is_same = |input: Document| old.likeness(&input.into_table()) == Likeness::Same;
                let message =
                    "symbols that have no build id and no function in common with the input";
                (!self.unfiltered_inputs().any(is_same)).then(|| message.to_owned())
            }
        }
    }

    /// Reads them again, one at a time.
    fn unfiltered_inputs(&self) -> impl Iterator<Item = Document> {
        let files = self.inputs.iter().filter_map(InputFile::path);
        files.filter_map(|path| Some(OldFile::open(path).ok()?.read(self.loader).ok()?.document))
    }

    fn new_profile(&self) -> Option<Cow<'_, CausalProfile>> {
        match self.successor {
            Successor::Archive(Document::Profile(profile)) => Some(Cow::Borrowed(profile)),
            Successor::Symbols(bytes) if SourceKind::of(bytes) == SourceKind::Coz => {
                match Loader::new().load(Source::from_bytes(self.path, bytes.to_vec())) {
                    Ok(Document::Profile(profile)) => Some(Cow::Owned(profile)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn new_table(&self) -> Cow<'_, SymbolTable> {
        match self.successor {
            Successor::Archive(Document::Table(table)) => Cow::Borrowed(table),
            Successor::Archive(Document::Profile(profile)) => Cow::Owned(profile.symbol_table()),
            _ => Cow::Owned(
                self.new_symbols().map(|new| new.document.into_table()).unwrap_or_default(),
            ),
        }
    }

    /// The successor as it would be read, if it is an index or another tool's file.
    fn new_symbols(&self) -> Option<Content> {
        let Successor::Symbols(bytes) = self.successor else { return None };
        old_file::read(&Loader::new(), Source::from_bytes(self.path, bytes.to_vec())).ok()
    }
}

fn omitted(omission: &Warning) -> Lost {
    format!("a part of it: {}", omission.message)
}

fn unreadable(error: &Error) -> Lost {
    let cause = error.path().map_or(error.clone(), |path| error.clone().without_path(path));
    format!("whatever it holds, which cannot be read: {cause}")
}
