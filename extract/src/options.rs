use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use symarc_model::Convention;
use twox_hash::XxHash3_64;

use crate::paths::{as_bytes, join};

/// What to extract, and where to look. The default is everything, in [`Convention::Symarc`].
///
/// ```
/// let options = symarc_extract::Options::default()
///     .debug_dir("/srv/debug")
///     .remap("/build/app", "/home/app")
///     .inlines(false);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub(crate) convention: Convention,
    pub(crate) lines: bool,
    pub(crate) inlines: bool,
    pub(crate) keeps_tags: bool,
    pub(crate) short_names: bool,
    pub(crate) relative_paths: bool,
    pub(crate) skips_line_zero: bool,
    pub(crate) debug_file: Option<PathBuf>,
    pub(crate) package: Option<PathBuf>,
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
            keeps_tags: false,
            short_names: false,
            relative_paths: false,
            skips_line_zero: false,
            debug_file: None,
            package: None,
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

    /// Whether a symbol keeps the tag that HWASan has put in its AArch64 address. The default is to
    /// list it where it lies.
    #[must_use]
    pub fn keep_tags(self, keeps_tags: bool) -> Self {
        Self { keeps_tags, ..self }
    }

    /// Whether a function that DWARF describes gets the name that it has in its source, such as `add`,
    /// in place of its symbol's. This does not apply in [`Convention::Rocprof`].
    #[must_use]
    pub fn short_names(self, short_names: bool) -> Self {
        Self { short_names, ..self }
    }

    /// Whether DWARF's source paths are left without the compilation directory.
    #[must_use]
    pub fn relative_paths(self, relative_paths: bool) -> Self {
        Self { relative_paths, ..self }
    }

    /// Whether a row of line 0, which compilers give to code of no one line, gets the place of the last
    /// row before it that has a line.
    #[must_use]
    pub fn skip_line_zero(self, skips_line_zero: bool) -> Self {
        Self { skips_line_zero, ..self }
    }

    /// Takes the DWARF from this file. It is an error if it belongs to another build.
    #[must_use]
    pub fn debug_file(self, path: impl Into<PathBuf>) -> Self {
        Self { debug_file: Some(path.into()), ..self }
    }

    /// Looks for split DWARF in this `.dwp` package, in place of the one that is named after the
    /// binary. Units that it lacks are still sought in their `.dwo` files.
    #[must_use]
    pub fn package(self, path: impl Into<PathBuf>) -> Self {
        Self { package: Some(path.into()), ..self }
    }

    /// Also looks for debug files here: after the folders given earlier, before `/usr/lib/debug`.
    #[must_use]
    pub fn debug_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.debug_dirs.insert(self.debug_dirs.len() - 1, path.into());
        self
    }

    /// Replaces the folder `from` with `to` at the start of source paths. The first match counts.
    ///
    /// symarc's `Loader` also applies it to archives and to other tools' files, but not to an index.
    #[must_use]
    pub fn remap(mut self, from: impl Into<PathBuf>, to: impl Into<PathBuf>) -> Self {
        self.remaps.push([from.into(), to.into()].map(|path| as_bytes(&path).to_vec()));
        self
    }

    /// The most threads to use, the calling one included; 0 chooses by the cores and the size of the
    /// DWARF. The result is the same for any number. The threads block signals, and end before the
    /// call that started them returns.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The folders in which debug files are looked for, in order.
    pub fn debug_dirs(&self) -> &[PathBuf] {
        &self.debug_dirs
    }

    /// The paths where the binary with this build id may lie, and then those of its debug file.
    pub fn paths_for_build_id(&self, build_id: &[u8]) -> Vec<PathBuf> {
        let mut paths = self.in_debug_dirs(build_id, "");
        paths.extend(self.debug_file.clone());
        paths.extend(self.in_debug_dirs(build_id, ".debug"));
        paths
    }

    /// A hash of the options that shape the table of given files, which leaves out those that say
    /// where to look. It means nothing across releases.
    pub fn fingerprint(&self) -> u64 {
        let Self {
            convention,
            lines,
            inlines,
            short_names,
            relative_paths,
            skips_line_zero,
            keeps_tags,
            remaps,
            debug_file: _,
            package: _,
            debug_dirs: _,
            threads: _,
        } = self;
        let mut hasher = XxHash3_64::new();
        (convention, lines, inlines, keeps_tags, remaps).hash(&mut hasher);
        (short_names, relative_paths, skips_line_zero).hash(&mut hasher);
        hasher.finish()
    }

    /// The name that each debug folder has for this build id.
    pub(crate) fn in_debug_dirs(&self, build_id: &[u8], ending: &str) -> Vec<PathBuf> {
        let Some((first, rest)) = build_id.split_at_checked(1) else { return Vec::new() };
        let name = format!(".build-id/{}/{}{ending}", hex::encode(first), hex::encode(rest));
        self.debug_dirs.iter().map(|folder| folder.join(&name)).collect()
    }

    /// A source path with the first matching [`remap`](Self::remap) applied; `None` if none matches.
    pub fn remapped(&self, path: &[u8]) -> Option<Vec<u8>> {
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

    /// Whether any [`remap`](Self::remap) was given.
    pub fn has_remaps(&self) -> bool {
        !self.remaps.is_empty()
    }

    pub(crate) fn needs_dwarf(&self) -> bool {
        self.lines || self.inlines
    }
}
