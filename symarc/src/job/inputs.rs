//! Turns the paths that were named into inputs.

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;
use symarc_formats::holds_archive;

use super::Job;
use super::input::{Indexes, Input, Search};
use super::layout::{has_symbols_extension, without_extensions};
use super::walk::{Entry, EntryKind, entries_under};
use crate::error::{Error, path_bytes};
use crate::save::InputFile;
use crate::source::{Stream, open_regular_file};
use crate::{Output, OutputFormat, SourceKind};

impl Job {
    /// Its inputs, for the guard of an output that is made of them all.
    pub(crate) fn input_files(&self) -> Vec<InputFile> {
        self.inputs(&Search::default()).iter().map(|input| InputFile::at(&input.path)).collect()
    }

    pub(super) fn inputs(&self, search: &Search) -> Vec<Input> {
        let mut inputs = Vec::new();
        // A file that is named is read each time, and one that is found only if nothing else leads to it.
        let mut seen: HashSet<_> = self.paths.iter().flat_map(|path| path.canonicalize()).collect();
        for path in &self.paths {
            if !path.is_dir() {
                inputs.push(Input::at(path));
                continue;
            }
            let entries = self.inputs_under(path, search);
            if entries.is_empty() {
                let wanted = if search.is_for_binaries { "binary" } else { "archive" };
                let fault = Error::not_found(format_args!("the folder holds no {wanted}"));
                inputs.push(Input::bad(path, fault));
            }
            for Entry { path, kind } in entries {
                match kind {
                    EntryKind::File { real_path } => {
                        if seen.insert(real_path) {
                            inputs.push(Input::at(&path));
                        }
                    }
                    EntryKind::BrokenLink(cause) | EntryKind::UnreadableFolder(cause) => {
                        inputs.push(Input::bad(&path, cause.into()));
                    }
                }
            }
        }
        inputs
    }

    fn inputs_under(&self, folder: &Path, search: &Search) -> Vec<Entry> {
        let mut entries = entries_under(folder, search);
        let judge = if search.is_for_binaries { verdict_on_binary } else { verdict_on };
        let verdicts = self.survey(&entries, judge);
        let stems_of = |wanted: &[Verdict]| -> HashSet<_> {
            let entries = entries.iter().zip(&verdicts).filter(|(_, it)| wanted.contains(it));
            entries.map(|(entry, _)| without_extensions(&entry.path)).collect()
        };
        let archive_stems = stems_of(&[Verdict::Archive]);
        let input_stems = stems_of(&[Verdict::Archive, Verdict::OtherInput]);
        let mut verdicts = verdicts.into_iter();
        entries.retain(|entry| match verdicts.next() {
            // The profiler saves each run as both, and the archive says more.
            Some(Verdict::Coz) => !archive_stems.contains(&without_extensions(&entry.path)),
            Some(Verdict::Index) => match search.indexes {
                Indexes::Alone => !input_stems.contains(&without_extensions(&entry.path)),
                indexes => indexes == Indexes::All,
            },
            verdict => verdict != Some(Verdict::NoInput),
        });
        entries
    }
}

/// What an entry of a folder is to a job.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Archive,
    Coz,
    Index,
    OtherInput,
    NoInput,
}

/// Where the content does not tell, the name does: a killed rank's empty file must be reported.
fn verdict_on(entry: &Entry) -> Verdict {
    let by_content = match entry.kind {
        EntryKind::File { .. } => verdict_on_content(&entry.path),
        EntryKind::BrokenLink(_) => None,
        EntryKind::UnreadableFolder(_) => Some(Verdict::OtherInput),
    };
    by_content.unwrap_or_else(|| match Output::from_path(&entry.path).map(|it| it.format()) {
        Some(OutputFormat::Coz) => Verdict::Coz,
        _ if has_symbols_extension(&entry.path) => Verdict::OtherInput,
        _ => Verdict::NoInput,
    })
}

fn verdict_on_content(path: &Path) -> Option<Verdict> {
    let stream = Stream::open(open_regular_file(path).ok()?).ok()?;
    Some(match stream.kind() {
        SourceKind::Archive if holds_archive(stream.into_reader())? => Verdict::Archive,
        SourceKind::Coz => Verdict::Coz,
        SourceKind::Gsym | SourceKind::Breakpad | SourceKind::SymCache => Verdict::OtherInput,
        SourceKind::Index => Verdict::Index,
        // A log may look like a list of names.
        SourceKind::NameList => return None,
        SourceKind::Archive => Verdict::NoInput,
        // A run's folder often holds its program, and listings of all that it loaded.
        SourceKind::Elf | SourceKind::OffloadBundle | SourceKind::Listing | SourceKind::Jitdump => {
            Verdict::NoInput
        }
    })
}

/// A file that cannot be read is reported if its name is a library's or a debug file's. A broken link is
/// not: packages leave many.
fn verdict_on_binary(entry: &Entry) -> Verdict {
    let path = &entry.path;
    let is_input = match entry.kind {
        EntryKind::File { .. } => {
            match open_regular_file(path).map_err(Error::from).and_then(Stream::open) {
                Ok(stream) => stream.kind() == SourceKind::Elf,
                Err(_) => {
                    let name = path_bytes(path.file_name().unwrap_or_default().as_ref());
                    name.ends_with(b".debug") || name.contains_str(".so")
                }
            }
        }
        EntryKind::BrokenLink(_) => false,
        EntryKind::UnreadableFolder(_) => true,
    };
    if is_input { Verdict::OtherInput } else { Verdict::NoInput }
}
