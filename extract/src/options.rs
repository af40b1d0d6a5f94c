use std::path::PathBuf;

use symarc_model::Convention;

use crate::files::{as_bytes, join};

/// What to extract, and where to look. The default is everything, in [`Convention::Symarc`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub(crate) convention: Convention,
    pub(crate) lines: bool,
    pub(crate) inlines: bool,
    pub(crate) debug_file: Option<PathBuf>,
    pub(crate) debug_dirs: Vec<PathBuf>,
    pub(crate) remaps: Vec<[Vec<u8>; 2]>,
    pub(crate) threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            convention: Convention::Symarc,
            lines: true,
            inlines: true,
            debug_file: None,
            debug_dirs: vec!["/usr/lib/debug".into()],
            remaps: Vec::new(),
            threads: 0,
        }
    }
}

impl Options {
    /// With [`Convention::Rocprof`], the table is the one that the C++ would make.
    #[must_use]
    pub fn convention(self, convention: Convention) -> Self {
        Self { convention, ..self }
    }

    /// Whether to read line rows. With neither lines nor inlines, no DWARF is read at all.
    #[must_use]
    pub fn lines(self, lines: bool) -> Self {
        Self { lines, ..self }
    }

    /// Whether to read inlined functions.
    #[must_use]
    pub fn inlines(self, inlines: bool) -> Self {
        Self { inlines, ..self }
    }

    /// Takes the DWARF from this file. It is an error if it belongs to another build.
    #[must_use]
    pub fn debug_file(self, path: impl Into<PathBuf>) -> Self {
        Self { debug_file: Some(path.into()), ..self }
    }

    /// Also looks for debug files here: after the folders given earlier, before `/usr/lib/debug`.
    #[must_use]
    pub fn debug_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.debug_dirs.insert(self.debug_dirs.len() - 1, path.into());
        self
    }

    /// Replaces the folder `from` with `to` at the start of source paths. The first match counts.
    #[must_use]
    pub fn remap(mut self, from: impl Into<PathBuf>, to: impl Into<PathBuf>) -> Self {
        self.remaps.push([from.into(), to.into()].map(|path| as_bytes(&path).to_vec()));
        self
    }

    /// How many threads to use; 0 chooses by the cores and the size of the DWARF. The table is the
    /// same for any number, and the threads end with the extraction.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// A source path with the first matching [`remap`](Self::remap) applied; `None` if none matches.
    pub(crate) fn remapped(&self, path: &[u8]) -> Option<Vec<u8>> {
        self.remaps.iter().find_map(|[from, to]| {
            let rest = match path.strip_prefix(from.strip_suffix(b"/").unwrap_or(from))? {
                [] => &[],
                [b'/', rest @ ..] => rest,
                _ => return None,
            };
            let mut remapped = to.clone();
            join(&mut remapped, &rest[rest.iter().take_while(|&&byte| byte == b'/').count()..]);
            Some(remapped)
        })
    }

    pub(crate) fn needs_dwarf(&self) -> bool {
        self.lines || self.inlines
    }
}
