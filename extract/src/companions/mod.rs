//! Finds the files that hold a binary's DWARF, where gdb looks for them, and verifies each.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use object::Object;

use crate::elf::{Elf, hex};
use crate::error::{Error, Result};
use crate::files::as_path;
use crate::{FileBytes, Files, Options, Warning};

#[derive(Default)]
pub(crate) struct Companions {
    pub(crate) debug: Option<Companion>,
    /// What `dwz -m` moved out of the debug file.
    pub(crate) shared: Option<Companion>,
    /// The `.dwp`.
    pub(crate) package: Option<Companion>,
    /// Where to look for `.dwo` files that are not where they were built.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) warnings: Vec<Warning>,
}

pub(crate) struct Companion {
    path: PathBuf,
    bytes: FileBytes,
}

/// The `.dwo` file that a skeleton unit names.
pub(crate) struct SplitFile<'a> {
    pub(crate) name: &'a [u8],
    /// The unit's compilation directory.
    pub(crate) built_in: &'a [u8],
}

impl Companions {
    /// Offers `read` each file that may be the wanted one, until it takes one by returning `Some`.
    /// The error is the path where the file was built.
    pub(crate) fn read_split_file<T>(
        &self,
        wanted: &SplitFile<'_>,
        options: &Options,
        files: &dyn Files,
        mut read: impl FnMut(&[u8]) -> Option<T>,
    ) -> Result<T, PathBuf> {
        let name = as_path(wanted.name);
        let as_built = as_path(wanted.built_in).join(&name);
        let mut candidates = vec![as_built.clone()];
        if let Some(folder) = options.remapped(wanted.built_in) {
            candidates.push(as_path(&folder).join(&name));
        }
        for folder in &self.folders {
            candidates.push(folder.join(&name));
            candidates.extend(name.file_name().map(|name| folder.join(name)));
        }
        candidates.dedup();
        for path in candidates {
            let Ok(bytes) = files.read(&path) else { continue };
            if let Some(found) = read((*bytes).as_ref()) {
                return Ok(found);
            }
        }
        Err(as_built)
    }

    /// See [`Extractor::fingerprint`](crate::Extractor::fingerprint).
    pub(crate) fn fingerprint(&self, binary: &Elf<'_>, options: &Options) -> Vec<u8> {
        let Options { convention, lines, inlines, remaps, .. } = options;
        let Companions { debug, shared, package, warnings, .. } = self;
        let sizes =
            [debug, shared, package].map(|file| file.as_ref().map(|file| file.bytes().len()));
        // GNU ld leaves the symbol table out of the build id, so renaming a static function keeps it.
        let debug = debug.as_ref().and_then(|debug| debug.elf().ok());
        let names = Vec::from_iter(debug.iter().chain([binary]).map(|elf| {
            [".symtab", ".strtab"]
                .map(|name| elf.section(name).map(|bytes| crc32fast::hash(&bytes)).ok())
        }));
        format!("{convention} {lines} {inlines} {remaps:?} {sizes:?} {names:?} {warnings:?}")
            .into_bytes()
    }
}

impl Companion {
    pub(crate) fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    pub(crate) fn elf(&self) -> Result<Elf<'_>> {
        Elf::parse(self.bytes())
    }
}

/// Why a candidate is not the file that is wanted.
type Verdict = std::result::Result<(), String>;

struct Search<'a> {
    options: &'a Options,
    files: &'a dyn Files,
    warnings: Vec<Warning>,
}

pub(crate) fn find(
    binary: &Elf<'_>,
    path: &Path,
    options: &Options,
    files: &dyn Files,
) -> Result<Companions> {
    let mut search = Search { options, files, warnings: Vec::new() };
    let real_path = search.real(path);
    let debug = match &options.debug_file {
        Some(path) => Some(search.given_debug_file(binary, path)?),
        None if binary.has_dwarf() => None,
        // Even without its DWARF it is worth having, for the symbols that were stripped.
        None => search.debug_file(binary, &real_path),
    };
    if !options.needs_dwarf() {
        return Ok(Companions { debug, warnings: search.warnings, ..Companions::default() });
    }

    let debug_path = debug.as_ref().map_or(real_path.clone(), |debug| search.real(&debug.path));
    let shared = match &debug {
        Some(debug) => search.shared_file(&debug.elf()?, &debug_path),
        None => search.shared_file(binary, &debug_path),
    };
    let mut folders: Vec<_> =
        [path, &real_path, &debug_path].map(|each| folder(each).to_owned()).into();
    folders.extend_from_slice(&options.debug_dirs);
    folders.dedup();
    let packages = [path, &real_path].map(|each| each.with_added_extension("dwp"));
    let elsewhere = folders.iter().filter_map(|folder| Some(folder.join(packages[1].file_name()?)));
    let package = search.first(packages.iter().cloned().chain(elsewhere), |_, _| Ok(()));
    Ok(Companions { debug, shared, package, folders, warnings: search.warnings })
}

impl Search<'_> {
    fn real(&self, path: &Path) -> PathBuf {
        self.files.real_path(path).unwrap_or_else(|| path.to_owned())
    }

    fn first(
        &mut self,
        candidates: impl IntoIterator<Item = PathBuf>,
        verify: impl Fn(&Elf<'_>, &[u8]) -> Verdict,
    ) -> Option<Companion> {
        let mut tried = Vec::new();
        for path in candidates {
            if tried.contains(&path) {
                continue;
            }
            tried.push(path.clone());
            match self.open(&path, &verify) {
                Ok(companion) => return Some(companion),
                Err(Some(reason)) => self.warnings.push(Warning::WrongDebugFile { path, reason }),
                Err(None) => {}
            }
        }
        None
    }

    /// The error is `None` where there is no such file.
    fn open(
        &self,
        path: &Path,
        verify: impl Fn(&Elf<'_>, &[u8]) -> Verdict,
    ) -> Result<Companion, Option<String>> {
        use std::io::ErrorKind::{NotADirectory, NotFound};
        let bytes = self.files.read(path).map_err(|error| {
            (!matches!(error.kind(), NotFound | NotADirectory))
                .then(|| format!("cannot be read: {error}"))
        })?;
        let companion = Companion { path: path.to_owned(), bytes };
        verify(&companion.elf().map_err(|error| format!("is {error}"))?, companion.bytes())?;
        Ok(companion)
    }

    fn by_build_id(&self, build_id: Option<&[u8]>) -> Vec<PathBuf> {
        let Some((first, rest)) = build_id.and_then(|id| id.split_at_checked(1)) else {
            return Vec::new();
        };
        let name = format!(".build-id/{}/{}.debug", hex(first), hex(rest));
        self.options.debug_dirs.iter().map(|folder| folder.join(&name)).collect()
    }

    fn given_debug_file(&self, binary: &Elf<'_>, path: &Path) -> Result<Companion> {
        self.open(path, |debug, bytes| is_same_build(binary, debug, bytes)).map_err(|reason| {
            Error::DebugFile {
                path: path.to_owned(),
                reason: reason.unwrap_or_else(|| "does not exist".to_owned()),
            }
        })
    }

    fn debug_file(&mut self, binary: &Elf<'_>, path: &Path) -> Option<Companion> {
        let mut candidates = self.by_build_id(binary.build_id());
        if let Ok(Some((name, _))) = binary.file.gnu_debuglink() {
            let (name, home) = (as_path(name), folder(path));
            candidates.extend([home.join(&name), home.join(".debug").join(&name)]);
            for root in &self.options.debug_dirs {
                candidates.extend([under(root, home).join(&name), root.join(&name)]);
            }
        }
        candidates.retain(|candidate| candidate != path);
        self.first(candidates, |debug, bytes| is_same_build(binary, debug, bytes))
    }

    fn shared_file(&mut self, debug: &Elf<'_>, debug_path: &Path) -> Option<Companion> {
        let link = match debug.file.gnu_debugaltlink() {
            Ok(Some((name, build_id))) => Some((as_path(name), build_id.to_vec())),
            _ => supplementary_link(debug).filter(|(name, _)| !name.as_os_str().is_empty()),
        };
        let (name, id) = link?;
        let mut candidates = vec![folder(debug_path).join(&name)];
        candidates.extend(self.by_build_id(Some(&id)));
        // A debug package that was unpacked elsewhere still names its installed place.
        let moved = name.strip_prefix("/usr/lib/debug").ok().or(name.file_name().map(Path::new));
        let roots =
            self.options.debug_dirs.iter().map(PathBuf::as_path).chain([folder(debug_path)]);
        candidates.extend(roots.filter_map(|root| Some(root.join(moved?))));

        let found = self.first(candidates, |shared, _| {
            let checksum = supplementary_link(shared).map(|(_, checksum)| checksum);
            let is_same = shared.build_id() == Some(&id) || checksum.as_ref() == Some(&id);
            if is_same { Ok(()) } else { Err("belongs to another build".to_owned()) }
        });
        if found.is_none() {
            self.warnings.push(Warning::MissingSharedFile(name));
        }
        found
    }
}

fn is_same_build(binary: &Elf<'_>, debug: &Elf<'_>, debug_bytes: &[u8]) -> Verdict {
    let layout = |elf: &Elf<'_>| {
        Vec::from_iter(elf.loaded_sections().into_iter().flatten().map(|each| each.address))
    };
    let (is_same, what) = match (binary.build_id(), debug.build_id(), binary.file.gnu_debuglink()) {
        (Some(wanted), Some(found), _) => (wanted == found, "build id"),
        (_, _, Ok(Some((_, checksum)))) => (checksum == crc32fast::hash(debug_bytes), "checksum"),
        _ => (layout(binary) == layout(debug), "layout of sections"),
    };
    if is_same { Ok(()) } else { Err(format!("belongs to another build: its {what} differs")) }
}

/// The file name and the checksum in `.debug_sup` (DWARF 5, section 7.3.6).
fn supplementary_link(elf: &Elf<'_>) -> Option<(PathBuf, Vec<u8>)> {
    let section = elf.section(".debug_sup").ok()?;
    let (name, rest) = section.get(3..)?.split_once_str(b"\0")?;
    let (&length, rest) = rest.split_first()?;
    Some((as_path(name), rest.get(..length.into())?.to_vec()))
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}
