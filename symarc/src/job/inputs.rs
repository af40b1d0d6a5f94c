//! Turns the paths that were named into inputs.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use symarc_formats::{ErrorKind, Format, holds_archive};
use symarc_model::printable;

use super::layout::{has_symbols_extension, lies_inside, without_extensions};
use super::walk::{Entry, EntryKind, entries_under};
use super::{Job, ordered};
use crate::error::{Error, InFile, Result, path_bytes};
use crate::source::{Stream, open_regular_file};
use crate::{Output, SourceKind, Warning, WarningKind};

/// One file of a job.
pub(super) struct Input {
    pub(super) path: PathBuf,
    /// Why it cannot be opened, if the search has found that out. It fails in its turn.
    pub(super) fault: Option<Error>,
}

/// What to take from a folder.
#[derive(Default)]
pub(super) struct Search {
    /// An index repeats an archive that mostly lies beside it, so only reports want both.
    pub(super) takes_indexes: bool,
    /// The real path of a folder not to enter.
    pub(super) left_out: Option<PathBuf>,
}

impl Job {
    /// Refuses an output that this job would also find in one of its folders. It is either an earlier
    /// result, which would be counted twice, or an input, which would be lost. If the output is not
    /// there yet, the loader gets a warning that later jobs would find it.
    ///
    /// Call it before [`merge`](Self::merge), with the file that the result is to be saved in.
    pub fn check_output(&self, output: impl AsRef<Path>) -> Result<(), Error> {
        let output = output.as_ref();
        self.refuse_to_replace_a_found_input(output)?;
        let format = Output::from_path(output).map(|named| named.format());
        let is_findable = format.is_some_and(|format| format != Format::Index.into());
        if is_findable && lies_inside(output, &self.paths) {
            let message = "it lies in an input folder, so a later merge or export of that folder \
                           would count its data twice";
            self.loader.warn(&Warning::new(WarningKind::RepeatedInput, output, message));
        }
        Ok(())
    }

    fn refuse_to_replace_a_found_input(&self, output: &Path) -> Result<()> {
        let Ok(real_output) = output.canonicalize() else { return Ok(()) };
        for folder in self.paths.iter().filter(|path| path.is_dir()) {
            for entry in entries_under(folder, None) {
                if matches!(&entry.kind, EntryKind::File { real_path } if *real_path == real_output)
                    && is_input(&entry, &Search::default())
                {
                    let message =
                        "the output would be read as an input; remove it, or write elsewhere";
                    return Err(Error::new(ErrorKind::Unsupported, message)).in_file(output);
                }
            }
        }
        Ok(())
    }

    /// Refuses an output that is an input, whether that was named or lies in a folder.
    #[cfg(feature = "export")]
    pub(crate) fn refuse_to_replace_an_input(&self, output: &Path) -> Result<()> {
        let real_output = output.canonicalize().ok().filter(|path| path.is_file());
        if real_output.is_some()
            && self.paths.iter().any(|path| path.canonicalize().ok() == real_output)
        {
            let message = "the output would replace an input";
            return Err(Error::new(ErrorKind::Unsupported, message)).in_file(output);
        }
        self.refuse_to_replace_a_found_input(output)
    }

    pub(super) fn inputs(&self, search: &Search) -> Vec<Input> {
        let mut inputs = Vec::new();
        // A file that is named counts each time. One that is found counts only if nothing else leads to it.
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

    /// A conversion in place leaves `a.json.zst` beside `a.json`, and a folder stands for both.
    pub(super) fn warn_of_repeats(&self, inputs: &[Input]) {
        let mut by_stem = HashMap::new();
        let mut repeats = Vec::new();
        for Input { path, .. } in inputs {
            let first = *by_stem.entry(without_extensions(path)).or_insert(path);
            if first != path {
                repeats.push((first, path));
            }
        }
        let Some((first, repeat)) = repeats.first() else { return };
        let mut message = format!(
            "it differs from the input {} only in its extensions, so the same data may count twice",
            printable(path_bytes(first))
        );
        if repeats.len() > 1 {
            message += &format!("; there are {} such inputs", repeats.len());
        }
        self.loader.warn(&Warning::new(WarningKind::RepeatedInput, repeat, message));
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

impl Input {
    fn bad(path: &Path, fault: Error) -> Self {
        Self { path: path.to_owned(), fault: Err::<(), _>(fault).in_file(path).err() }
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
