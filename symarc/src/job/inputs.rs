//! Turns the paths that were named into inputs.

use std::collections::HashSet;
use std::convert::Infallible;
use std::path::Path;

use symarc_formats::holds_archive;

use super::input::{Input, Search};
use super::layout::{has_symbols_extension, without_extensions};
use super::walk::{Entry, EntryKind, entries_under};
use super::{Job, ordered};
use crate::error::Error;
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
                inputs.push(Input { path: path.clone(), fault: None });
                continue;
            }
            let entries = self.inputs_under(path, search);
            if entries.is_empty() {
                inputs.push(Input::bad(path, Error::not_found("the folder holds no archive")));
            }
            for Entry { path, kind } in entries {
                match kind {
                    EntryKind::File { real_path } => {
                        if seen.insert(real_path) {
                            inputs.push(Input { path, fault: None });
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
        let mut entries = entries_under(folder, search.left_out.as_deref());
        let mut verdicts = Vec::new();
        let judge = |entry: &Entry| verdict_on(entry, search);
        let Ok(()) = ordered::map(&entries, self.threads, judge, |_, verdict| {
            verdicts.push(verdict);
            Ok::<(), Infallible>(())
        });
        let archives = entries.iter().zip(&verdicts).filter(|(_, it)| **it == Verdict::Archive);
        let stems: HashSet<_> = archives.map(|(it, _)| without_extensions(&it.path)).collect();
        let mut verdicts = verdicts.into_iter();
        entries.retain(|entry| match verdicts.next() {
            // The profiler saves each run as both, and the archive says more.
            Some(Verdict::Coz) => !stems.contains(&without_extensions(&entry.path)),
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
    OtherInput,
    NoInput,
}

/// Where the content does not tell, the name does: a killed rank's empty file must be reported.
fn verdict_on(entry: &Entry, search: &Search) -> Verdict {
    let by_content = match entry.kind {
        EntryKind::File { .. } => verdict_on_content(&entry.path, search),
        EntryKind::BrokenLink(_) => None,
        EntryKind::UnreadableFolder(_) => Some(Verdict::OtherInput),
    };
    by_content.unwrap_or_else(|| match Output::from_path(&entry.path).map(|it| it.format()) {
        Some(OutputFormat::Coz) => Verdict::Coz,
        _ if has_symbols_extension(&entry.path) => Verdict::OtherInput,
        _ => Verdict::NoInput,
    })
}

fn verdict_on_content(path: &Path, search: &Search) -> Option<Verdict> {
    let stream = Stream::open(open_regular_file(path).ok()?).ok()?;
    Some(match stream.kind() {
        SourceKind::Archive if holds_archive(stream.into_reader())? => Verdict::Archive,
        SourceKind::Coz => Verdict::Coz,
        SourceKind::Gsym | SourceKind::Breakpad | SourceKind::SymCache => Verdict::OtherInput,
        SourceKind::Index if search.takes_indexes => Verdict::OtherInput,
        // A log may look like a list of names.
        SourceKind::NameList => return None,
        SourceKind::Archive | SourceKind::Index => Verdict::NoInput,
        // A run's folder often holds its program, and listings of all that it loaded.
        SourceKind::Elf | SourceKind::OffloadBundle | SourceKind::Listing | SourceKind::Jitdump => {
            Verdict::NoInput
        }
    })
}
