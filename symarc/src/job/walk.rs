//! Lists the files under a folder.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use super::input::Search;
use crate::error::path_bytes;
use crate::symbol_store::{BUILD_ID_FOLDER, is_file_of_module, is_folder_of_module};

/// Something under a folder that may be an input.
pub(super) struct Entry {
    /// The folder's path as it was named, and then the way down from there.
    pub(super) path: PathBuf,
    pub(super) kind: EntryKind,
}

pub(super) enum EntryKind {
    /// A regular file, with its path free of links. Pipes and devices are never listed, since to
    /// open one could wait for ever.
    File {
        real_path: PathBuf,
    },
    BrokenLink(io::Error),
    UnreadableFolder(io::Error),
}

/// Lists each file once, in order of name.
pub(super) fn entries_under(folder: &Path, search: &Search) -> Vec<Entry> {
    let mut walk = Walk { search, seen: HashSet::new(), links: VecDeque::new(), entries: vec![] };
    match folder.canonicalize() {
        Ok(real_path) => walk.tree(folder, &real_path),
        Err(error) => walk.add(folder, EntryKind::UnreadableFolder(error)),
    }
    // Links come last, so that a file goes by its own name where it has one under the folder.
    while let Some(link) = walk.links.pop_front() {
        walk.follow(&link);
    }
    walk.entries.sort_by_cached_key(|entry| (with_wide_numbers(&entry.path), entry.path.clone()));
    walk.entries
}

struct Walk<'a> {
    search: &'a Search,
    /// The real paths of the files and folders so far.
    seen: HashSet<PathBuf>,
    /// The links that are still to be followed.
    links: VecDeque<Link>,
    entries: Vec<Entry>,
}

struct Link {
    path: PathBuf,
    /// The path of the link itself, with no other link on the way.
    real_place: PathBuf,
}

impl Walk<'_> {
    /// Goes through a folder, and follows no link below it.
    fn tree(&mut self, top: &Path, real_top: &Path) {
        let mut entries = WalkDir::new(top).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(top).to_owned();
                    let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                    self.add(&path, EntryKind::UnreadableFolder(cause));
                    continue;
                }
            };
            if entry.depth() == 0 {
                self.seen.insert(real_top.to_owned());
                continue;
            }
            let path = entry.path();
            let real_path = real_top.join(path.strip_prefix(top).unwrap_or(path));
            let is_wanted = !is_hidden(&entry, self.search) && self.is_new(&real_path);
            let file_type = entry.file_type();
            if file_type.is_dir() && !is_wanted {
                entries.skip_current_dir();
            } else if file_type.is_symlink() && is_wanted {
                self.links.push_back(Link { path: path.to_owned(), real_place: real_path });
            } else if file_type.is_file() && is_wanted {
                self.add(path, EntryKind::File { real_path });
            }
        }
    }

    fn follow(&mut self, link: &Link) {
        let real_path = match link.path.canonicalize() {
            Ok(real_path) => real_path,
            Err(error) => return self.add(&link.path, EntryKind::BrokenLink(error)),
        };
        // A link such as `..` would bring in the folder's neighbours.
        let leads_up = link.real_place.starts_with(&real_path);
        if leads_up || !self.is_new(&real_path) {
            return;
        }
        match fs::metadata(&real_path) {
            Ok(target) if target.is_dir() => self.tree(&link.path, &real_path),
            Ok(target) if target.is_file() => self.add(&link.path, EntryKind::File { real_path }),
            Ok(_) => {}
            Err(error) => self.add(&link.path, EntryKind::BrokenLink(error)),
        }
    }

    fn is_new(&mut self, real_path: &Path) -> bool {
        self.search.left_out.as_deref() != Some(real_path) && self.seen.insert(real_path.to_owned())
    }

    fn add(&mut self, path: &Path, kind: EntryKind) {
        self.entries.push(Entry { path: path.to_owned(), kind });
    }
}

/// Snapshots, editors' backups and unfinished copies have such names, and would count a rank twice.
fn is_hidden(entry: &DirEntry, search: &Search) -> bool {
    let name = entry.file_name();
    if !name.as_encoded_bytes().starts_with(b".") || name == BUILD_ID_FOLDER {
        return false;
    }
    // But a program may have such a name too, as Nix's `.app-wrapped` does, and so its module in a store.
    match (search.is_for_binaries, entry.path().is_dir()) {
        (true, true) => name != ".debug",
        (true, false) => false,
        (false, true) => !is_folder_of_module(entry.path()),
        (false, false) => !is_file_of_module(entry.path()),
    }
}

/// The path with zeros before each number, so that `rank-2` sorts before `rank-10`.
fn with_wide_numbers(path: &Path) -> PathBuf {
    const WIDTH: usize = 20;
    let mut widened = Vec::new();
    for run in path_bytes(path).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            widened.resize(widened.len() + WIDTH.saturating_sub(run.len()), b'0');
        }
        widened.extend_from_slice(run);
    }
    OsString::from_vec(widened).into()
}
