//! Where distributions and the kernel's own build put its binaries. Several give them no link in `.build-id`.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::source::open_regular_file;
use crate::{Loader, Source};

impl Loader {
    /// The `vmlinux` with this build id, of whichever release.
    pub(crate) fn kernel_image_by_build_id(&self, build_id: &[u8]) -> Option<Source> {
        let mut places = Vec::new();
        for root in self.debug_roots().chain([self.system_root().into()]) {
            places.push(root.join("vmlinux"));
            places.extend(files_in(&root.join("boot")).filter(|file| {
                file.file_name().is_some_and(|name| name.as_bytes().starts_with(b"vmlinux-"))
            }));
            for release in files_in(&root.join("lib/modules")) {
                places.extend([release.join("vmlinux"), release.join("build/vmlinux")]);
            }
        }
        first_of_build(places, build_id)
    }

    /// The debug file of the module that is `installed` at this path, or else that file itself.
    pub(crate) fn kernel_module_at(&self, installed: &Path, build_id: &[u8]) -> Option<Source> {
        let relative = installed.strip_prefix("/").unwrap_or(installed);
        let is_compressed = relative.extension().is_some_and(|extension| extension != "ko");
        let plain = if is_compressed { relative.with_extension("") } else { relative.into() };
        let debug_files = self
            .debug_roots()
            .flat_map(|root| [root.join(&plain).with_added_extension("debug"), root.join(&plain)]);
        first_of_build(debug_files.chain([self.system_root().join(relative)]), build_id)
    }

    /// For a module whose name is not known. It may read the headers of thousands of debug files.
    pub(super) fn kernel_module_by_build_id(&self, build_id: &[u8]) -> Option<Source> {
        let trees = self.debug_roots().flat_map(|root| WalkDir::new(root.join("lib/modules")));
        let is_module = |file: &PathBuf| {
            [&b".ko"[..], b".ko.debug"].iter().any(|end| file.as_os_str().as_bytes().ends_with(end))
        };
        first_of_build(trees.flatten().map(|entry| entry.into_path()).filter(is_module), build_id)
    }

    fn debug_roots(&self) -> impl Iterator<Item = PathBuf> {
        let under_sysroot = self.sysroot.path().map(|root| root.join("usr/lib/debug"));
        self.options.debug_dirs().iter().cloned().chain(under_sysroot)
    }

    fn system_root(&self) -> &Path {
        self.sysroot.path().unwrap_or(Path::new("/"))
    }
}

fn first_of_build(paths: impl IntoIterator<Item = PathBuf>, build_id: &[u8]) -> Option<Source> {
    paths.into_iter().find_map(|path| {
        let source = Source::from_open_file(&path, open_regular_file(&path).ok()?).ok()?;
        (source.elf_identity().ok()?.build_id? == build_id).then_some(source)
    })
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
