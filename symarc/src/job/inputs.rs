//! Turns the paths that were named into inputs.

use std::collections::HashSet;
use std::convert::Infallible;
use std::path::Path;

use symarc_formats::holds_archive;

use super::input::{Input, Search};
use super::layout::has_symbols_extension;
use super::walk::{Entry, EntryKind, entries_under};
use super::{Job, ordered};
use crate::SourceKind;
use crate::error::Error;
use crate::save::InputFile;
use crate::source::{Stream, open_regular_file};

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
        let judge = |entry: &Entry| is_input(entry, search);
        let Ok(()) = ordered::map(&entries, self.threads, judge, |_, verdict| {
            verdicts.push(verdict);
            Ok::<(), Infallible>(())
        });
        let mut verdicts = verdicts.into_iter();
        entries.retain(|_| verdicts.next() == Some(true));
        entries
    }
}

/// Where the content does not tell, the name does: a killed rank's empty file must be reported.
fn is_input(entry: &Entry, search: &Search) -> bool {
    let by_content = match entry.kind {
        EntryKind::File { .. } => holds_symbols(&entry.path, search),
        EntryKind::BrokenLink(_) => None,
        EntryKind::UnreadableFolder(_) => Some(true),
    };
    by_content.unwrap_or_else(|| has_symbols_extension(&entry.path))
}

fn holds_symbols(path: &Path, search: &Search) -> Option<bool> {
    let stream = Stream::open(open_regular_file(path).ok()?).ok()?;
    match stream.kind() {
        SourceKind::Archive => holds_archive(stream.into_reader()),
        SourceKind::Gsym | SourceKind::Breakpad | SourceKind::SymCache => Some(true),
        SourceKind::Index => Some(search.takes_indexes),
        // A log may look like a list of names.
        SourceKind::NameList => None,
        // A run's folder often holds its program.
        SourceKind::Elf | SourceKind::OffloadBundle => Some(false),
    }
}
