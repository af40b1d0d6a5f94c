//! Tries the paths where a companion may lie, and notes the files that it has to pass over.

use std::collections::HashSet;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use crate::elf::Elf;
use crate::error::Error;
use crate::files::Files;
use crate::options::Options;
use crate::warning::Warning;

/// One file that was found.
pub(crate) struct Companion {
    pub(super) path: PathBuf,
    pub(crate) elf: Elf,
}

impl Companion {
    /// Fails if what has been read of it cannot be trusted.
    pub(crate) fn confirm(&self) -> Result<(), Error> {
        self.elf.file.confirm().map_err(|error| {
            let reason = format!("cannot be read: {error}");
            Error::DebugFile { path: self.path.clone(), reason, is_missing: false }
        })
    }
}

/// One binary's search for its companions.
pub(super) struct Search<'a> {
    pub(super) options: &'a Options,
    pub(super) files: &'a dyn Files,
    pub(super) warnings: Vec<Warning>,
    /// The real paths of the files that `warnings` names. Several candidates may lead to one file.
    passed_over: HashSet<PathBuf>,
}

/// How well a file fits what is wanted.
pub(super) enum Fit {
    /// It is the wanted file.
    Whole,
    /// It may be of use but lacks something, so it serves only if no other is whole.
    Partial,
    /// It is another file. The text completes "passed over FILE, which …".
    Wrong(String),
}

/// Why a path gave no companion.
pub(super) enum Miss {
    /// There is no such file.
    Absent,
    /// The text completes "passed over FILE, which …".
    Unusable(String),
}

impl<'a> Search<'a> {
    pub(super) fn new(options: &'a Options, files: &'a dyn Files) -> Self {
        Self { options, files, warnings: Vec::new(), passed_over: HashSet::new() }
    }

    /// All the names of the file at `path`, starting with that one.
    pub(super) fn names(&self, path: &Path) -> Vec<PathBuf> {
        let mut names = vec![path.to_owned()];
        for files in with_fallbacks(self.files) {
            names.extend(files.other_names(path));
        }
        distinct(names)
    }

    /// The first of the candidates that fits wholly, or else such a file that is fetched by its
    /// `build_id`, or else the first that fits in part.
    pub(super) fn best(
        &mut self,
        candidates: Vec<PathBuf>,
        build_id: Option<&[u8]>,
        judge: impl Fn(&Elf) -> Fit,
    ) -> Option<Companion> {
        let candidates = distinct(candidates);
        let mut partial = None;
        for files in with_fallbacks(self.files) {
            for path in &candidates {
                match open(files, path, &judge) {
                    Ok((companion, Fit::Whole)) => return Some(companion),
                    Ok((companion, Fit::Partial)) => partial = partial.or(Some(companion)),
                    Ok((_, Fit::Wrong(reason))) | Err(Miss::Unusable(reason)) => {
                        self.pass_over(files, path, reason);
                    }
                    Err(Miss::Absent) => {}
                }
            }
        }
        let Some((path, bytes)) = build_id.and_then(|id| self.files.fetch_debug_file(id)) else {
            return partial;
        };
        let Ok(elf) = Elf::open(bytes) else { return partial };
        match judge(&elf) {
            Fit::Whole => Some(Companion { path, elf }),
            Fit::Partial => partial.or(Some(Companion { path, elf })),
            Fit::Wrong(_) => partial,
        }
    }

    fn pass_over(&mut self, files: &dyn Files, path: &Path, reason: String) {
        let real_path = files.real_path(path).unwrap_or_else(|| path.to_owned());
        if self.passed_over.insert(real_path) {
            self.warnings.push(Warning::WrongDebugFile { path: path.to_owned(), reason });
        }
    }
}

/// Opens the ELF file at `path`, and has it judged.
pub(super) fn open(
    files: &dyn Files,
    path: &Path,
    judge: impl Fn(&Elf) -> Fit,
) -> Result<(Companion, Fit), Miss> {
    let bytes = match files.open(path) {
        Ok(bytes) => bytes,
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Err(Miss::Absent),
        Err(error) => return Err(Miss::Unusable(format!("cannot be read: {error}"))),
    };
    let elf = Elf::open(bytes).map_err(|error| match error {
        Error::Unreadable { .. } => Miss::Unusable(format!("cannot be read: {error}")),
        _ => Miss::Unusable(format!("is {error}")),
    })?;
    let fit = judge(&elf);
    Ok((Companion { path: path.to_owned(), elf }, fit))
}

/// `files`, and then each [`Files::fallback`] in turn.
pub(super) fn with_fallbacks(files: &dyn Files) -> impl Iterator<Item = &dyn Files> {
    std::iter::successors(Some(files), |files| files.fallback())
}

/// The paths in their order, each once.
pub(super) fn distinct(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    paths
}

/// The folder that holds `path`.
pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
