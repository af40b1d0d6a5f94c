//! Where a module's file goes in a store.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use symarc_formats::ErrorKind;
use symarc_model::{Binary, ModuleId, Text};
use walkdir::WalkDir;

use crate::error::{Error, Result, path_bytes};
use crate::job::without_extensions;

pub(crate) const BUILD_ID_FOLDER: &str = ".build-id";

/// With its extensions, a name must fit the 255 bytes that file systems allow.
const MAX_NAME_LENGTH: usize = 240;

/// The rule by which a symbol store gives each module's file its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StoreLayout {
    /// `NAME/DEBUG_ID/NAME.EXT`, where Breakpad's tools look. The last `NAME` loses a `.pdb`.
    Breakpad,
    /// `.build-id/ab/cdef….EXT`, as for debug files. Another id stands in for a missing build id.
    BuildId,
}

impl StoreLayout {
    /// The path below the store's folder. Whatever the binary's texts are, it does not lead out of that.
    pub(crate) fn path_of(self, binary: &Binary, extension: &str) -> Result<PathBuf> {
        let module = binary.module_id();
        let id: Text = match (self, module.code_id.split_str(" ").next().unwrap_or_default()) {
            (Self::BuildId, _) if !binary.build_id.is_empty() => binary.build_id.clone(),
            _ if module.has_debug_id() => module.debug_id.clone(),
            (_, b"") => return Err(no_place("it has no build id")),
            // MinGW's binaries have only a code id, and Breakpad looks for them under the zeros.
            (Self::Breakpad, _) => module.debug_id.clone(),
            (Self::BuildId, code_id) => code_id.into(),
        };
        let is_usable = id.iter().all(u8::is_ascii_hexdigit) && id.len() <= MAX_NAME_LENGTH;
        let Some(id) = id.as_str().filter(|id| is_usable && id.len() > 2) else {
            return Err(no_place(&format!("its id `{id:.80}` cannot name a file")));
        };
        let stem = match self {
            Self::BuildId => {
                let id = id.to_ascii_lowercase();
                Path::new(BUILD_ID_FOLDER).join(&id[..2]).join(&id[2..])
            }
            Self::Breakpad => {
                let name = file_name(&module.name).unwrap_or_else(|| id.into());
                name.join(ModuleId::spelled(id.as_bytes()).to_string()).join(stem_of(&name))
            }
        };
        let mut path = stem.into_os_string();
        path.push(format!(".{extension}"));
        Ok(path.into())
    }

    /// The folder that holds all its files. A link may lead there, but none out of it.
    pub(crate) fn top_under(self, store: &Path) -> PathBuf {
        match self {
            Self::Breakpad => store.to_owned(),
            Self::BuildId => store.join(BUILD_ID_FOLDER),
        }
    }
}

fn no_place(cause: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format_args!("{cause}, so it has no place in a store"))
}

/// The last part of a name from any system, as Breakpad takes it. `None` if no file can be called so.
pub(super) fn file_name(name: &[u8]) -> Option<PathBuf> {
    let last = name.rsplit(|byte| b"/\\".contains(byte)).next()?;
    let is_usable = !matches!(last, b"" | b"." | b"..")
        && last.len() <= MAX_NAME_LENGTH
        && !last.iter().any(u8::is_ascii_control);
    is_usable.then(|| last.to_path_lossy().into_owned())
}

/// Whether it is `NAME/DEBUG_ID/NAME.EXT`, as in Breakpad's layout.
pub(crate) fn is_file_of_module(path: &Path) -> bool {
    let Ok(stem) = std::path::absolute(without_extensions(path)) else { return false };
    let mut upwards = stem.iter().rev().map(Path::new);
    let (Some(own), Some(id), Some(name)) = (upwards.next(), upwards.next(), upwards.next()) else {
        return false;
    };
    path_bytes(id).iter().all(u8::is_ascii_hexdigit) && own == stem_of(name)
}

/// Whether it is the first `NAME` of such a file.
pub(crate) fn is_folder_of_module(folder: &Path) -> bool {
    let files = WalkDir::new(folder).min_depth(2).max_depth(2);
    files.into_iter().flatten().any(|file| is_file_of_module(file.path()))
}

/// What the file of a module of this name is called, before its extensions.
fn stem_of(name: &Path) -> PathBuf {
    let is_pdb = name.extension().is_some_and(|last| last.eq_ignore_ascii_case("pdb"));
    if is_pdb { name.with_extension("") } else { name.to_owned() }
}

/// The best name for a module whose symbol file, at `path`, has none.
pub(crate) fn name_from_path(path: &Path, binary: &Binary) -> Text {
    let stem = without_extensions(path);
    let mut upwards = stem.iter().rev().map(|part| path_bytes(Path::new(part)));
    let [own, folder, outer] = [(); 3].map(|()| upwards.next().unwrap_or_default());
    if folder.eq_ignore_ascii_case(&binary.module_id().debug_id) && !outer.is_empty() {
        outer.into()
    } else if outer == BUILD_ID_FOLDER.as_bytes() {
        binary.build_id.clone()
    } else {
        own.into()
    }
}
