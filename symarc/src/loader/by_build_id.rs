//! Gives the symbols of a binary that is known only by its build id.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use symarc_formats::Index;
use symarc_model::{SymbolTable, printable};

use crate::error::{Error, InFile, Result, path_bytes};
use crate::locate::Wanted;
use crate::source::open_regular_file;
use crate::store::{Build, Rank, Stored, has_content_id};
use crate::{Loader, Resolver, Source, SourceKind, WarningKind};

impl Loader {
    /// Also looks for builds and debug files in this folder, as [`Options::debug_dir`](crate::ExtractOptions::debug_dir)
    /// does. It may be perf's own store, `~/.debug`.
    #[must_use]
    pub fn debug_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options = self.options.debug_dir(folder);
        self
    }

    /// The index of the binary with this build id, whose file need not exist here.
    ///
    /// It is taken from this loader's memory or its cache, if it was made with the same options.
    /// Otherwise, or if that one lacks debug information, the files are looked for as by
    /// [`source_by_build_id`](Self::source_by_build_id). The error says where it looked.
    ///
    /// ```
    /// use symarc::{Loader, Source};
    ///
    /// let loader = Loader::new();
    /// let seen = loader.index(Source::open(std::env::current_exe()?)?)?;
    /// let build_id = symarc::parse_build_id(&seen.binary().build_id.to_string())?;
    ///
    /// let index = loader.index_by_build_id(&build_id)?;
    /// let file_offset = 0x1234;
    /// if let Some(address) = index.address_at_offset(file_offset) {
    ///     println!("{:?}", index.lookup(address));
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn index_by_build_id(&self, build_id: &[u8]) -> Result<Index, Error> {
        if let Some(index) = self.stored_index(build_id)? {
            return Ok(index);
        }
        match self.resolver_of_a_file(build_id, None) {
            Ok(resolver) => resolver.index(),
            Err(missed) => self.index(self.kernel_source(build_id).unwrap_or(Err(missed))?),
        }
    }

    /// As [`index_by_build_id`](Self::index_by_build_id), but a binary is read as by
    /// [`lazy_index`](Self::lazy_index).
    pub fn lazy_index_by_build_id(&self, build_id: &[u8]) -> Result<Resolver, Error> {
        self.resolver_of_build(build_id)
            .or_else(|missed| self.lazy_index(self.kernel_source(build_id).unwrap_or(Err(missed))?))
    }

    /// The last resort, in case it is the build id of a kernel or of one of its modules.
    fn kernel_source(&self, build_id: &[u8]) -> Option<Result<Source>> {
        let name = Build::new(build_id, &self.options).name();
        let of_list = || {
            let list = self.kernel_list_by_build_id(build_id)?;
            let index = list.and_then(|list| list.index(build_id));
            Some(index.map(|index| Source::from_bytes(name, IndexBytes(index))))
        };
        let image = self.kernel_image_by_build_id(build_id).map(Ok);
        image.or_else(of_list).or_else(|| self.kernel_module_by_build_id(build_id).map(Ok))
    }

    /// As [`lazy_index_by_build_id`](Self::lazy_index_by_build_id), but without the last resort.
    pub(crate) fn resolver_of_build(&self, build_id: &[u8]) -> Result<Resolver> {
        let Some(index) = self.stored_index(build_id)? else {
            return self.resolver_of_a_file(build_id, None);
        };
        let (name, build_id) = (Build::new(build_id, &self.options).name(), build_id.to_vec());
        Ok(self.resolver_of(&name, index, move |loader| loader.index_by_build_id(&build_id)))
    }

    /// The best index in the store, or that of a file if it knows more. `None` if none is stored.
    fn stored_index(&self, build_id: &[u8]) -> Result<Option<Index>> {
        let Some(stored) = self.store.best_of(&Build::new(build_id, &self.options)) else {
            return Ok(None);
        };
        if !self.is_in_scope(stored.binary_path())? {
            let mut nothing = SymbolTable::default();
            nothing.binary = stored.index.binary().clone();
            return Ok(Some(Index::build(&nothing)?));
        }
        let Stored { mut index, mut warnings, .. } = stored.clone();
        // If no file can be read, the stored index is still better than none.
        if !stored.rank.is_best() {
            let (sender, received) = mpsc::channel();
            let loader = self.clone().on_warning(move |warning| _ = sender.send(warning.clone()));
            let fresh = loader
                .resolver_of_a_file(build_id, Some(&stored))
                .and_then(|resolver| resolver.index());
            let of_fresh = Vec::from_iter(received.try_iter());
            if let Some(fresh) =
                fresh.ok().filter(|fresh| Rank::of(fresh, &of_fresh) >= stored.rank)
            {
                (index, warnings) = (fresh, of_fresh);
            } else {
                warnings
                    .extend(of_fresh.into_iter().filter(|each| each.kind == WarningKind::Server));
            }
        }
        warnings.iter().for_each(|warning| self.warn(warning));
        Ok(Some(index))
    }

    /// The binary with this build id, or else its debug file. These places are tried in turn:
    ///
    /// 1. the path from which this loader or its cache has read the binary;
    /// 2. the debug folders' `.build-id/ab/cdef…`, the options' debug file, and the debug folders'
    ///    `.build-id/ab/cdef….debug`. In perf's store, the first is a folder that holds the files;
    /// 3. a symbol file in a debug folder, in either [layout](crate::StoreLayout);
    /// 4. the debuginfod servers, if the loader may ask them.
    ///
    /// If no file is left, the source is the index that the loader or its cache still has. Last come the
    /// usual places of a kernel's binaries, and its kallsyms if it is running or perf's store has a copy.
    ///
    /// ```no_run
    /// let loader = symarc::Loader::new();
    /// let build_id = symarc::parse_build_id("93ac61ec5a8eb1396f9fbd350e3169a558528a40")?;
    /// let table = loader.table(loader.source_by_build_id(&build_id)?)?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn source_by_build_id(&self, build_id: &[u8]) -> Result<Source, Error> {
        let build = Build::new(build_id, &self.options);
        let stored = self.store.best_of(&build);
        match (self.find_file(build_id, stored.as_ref()), stored) {
            (Err(_), Some(stored)) => {
                stored.warnings.iter().for_each(|warning| self.warn(warning));
                Ok(Source::from_bytes(build.name(), IndexBytes(stored.index)))
            }
            (Err(missed), None) => self.kernel_source(build_id).unwrap_or(Err(missed)),
            (found, _) => found,
        }
    }

    fn resolver_of_a_file(&self, build_id: &[u8], stored: Option<&Stored>) -> Result<Resolver> {
        let source = self.find_file(build_id, stored)?;
        if source.kind() != SourceKind::Elf {
            let path = source.name.clone();
            let (index, build_id) = (self.index(source)?, build_id.to_vec());
            let read_again = move |loader: &Self| {
                let found = loader.symbol_file_by_build_id(&build_id, |_, _| {});
                loader.index(found.ok_or_else(|| Error::not_found("it is no longer there"))?)
            };
            return Ok(self.resolver_of(&path, index, read_again));
        }
        let resolver = self.lazy_index(source)?;
        // A debug file may not tell where the code lay in the binary, but the binary does.
        if resolver.segments().is_empty()
            && let Some(binary) = self.download(Wanted::Binary, build_id)
        {
            return self.lazy_index(binary);
        }
        Ok(resolver)
    }

    fn find_file(&self, build_id: &[u8], stored: Option<&Stored>) -> Result<Source> {
        let build = Build::new(build_id, &self.options);
        let mut paths = Vec::from_iter(stored.map(|stored| stored.binary_path().to_owned()));
        paths.extend(self.store.paths_of(&build));
        paths.dedup();
        paths.extend(self.options.paths_for_build_id(build_id));

        let mut tried = Vec::new();
        if let Some(cache) = &self.store.cache {
            tried.push(format!("the cache {}", printable(path_bytes(cache.folder()))));
        }
        for path in paths.into_iter().flat_map(files_at) {
            match open_with_build_id(&path, build_id) {
                Ok(source) => return Ok(source),
                Err(remark) => tried.push(format!("{}{remark}", printable(path_bytes(&path)))),
            }
        }
        let pass_over = |path: &Path, error: Error| {
            tried.push(format!("{} ({})", printable(path_bytes(path)), error.without_path(path)));
        };
        if let Some(source) = self.symbol_file_by_build_id(build_id, pass_over) {
            return Ok(source);
        }
        for wanted in [Wanted::Binary, Wanted::DebugFile] {
            if let Some(source) = self.download(wanted, build_id) {
                return Ok(source);
            }
        }
        if self.servers.exist() {
            tried.push("the debuginfod servers".to_owned());
        }
        let message = format_args!("no file has this build id; tried {}", tried.join(", "));
        Err(Error::not_found(message)).in_file(&build.name())
    }

    fn download(&self, wanted: Wanted, build_id: &[u8]) -> Option<Source> {
        let name = Build::new(build_id, &self.options).name();
        let (path, bytes) = self.servers.fetch(wanted, build_id, &name, &self.listener)?;
        let mut source = Source::in_place(&path, bytes);
        source.is_download = true;
        Some(source)
    }
}

impl Stored {
    /// The path that the binary had when it was read.
    fn binary_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.index.binary().path))
    }
}

/// `path`, or the ELF files that it may hold if it is the folder of a build in perf's store.
fn files_at(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        ["elf", "vdso", "debug"].map(|file| path.join(file)).into()
    } else {
        vec![path]
    }
}

/// The error is a remark to put after the path. It is empty if there is no such file.
fn open_with_build_id(path: &Path, build_id: &[u8]) -> Result<Source, String> {
    let file = match open_regular_file(path) {
        Ok(file) => file,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Err(String::new()),
        Err(error) => return Err(format!(" ({error})")),
    };
    let open = || -> Result<_> {
        // Kernel modules are often compressed.
        let source = Source::from_open_file(path, file)?;
        let is_wanted = match source.elf_identity()?.build_id {
            Some(own) => own == build_id,
            None => has_content_id(source.bytes()?, build_id)?,
        };
        Ok(is_wanted.then_some(source))
    };
    let source = open().map_err(|error| format!(" ({})", error.without_path(path)))?;
    source.ok_or_else(|| " (of another build)".to_owned())
}

struct IndexBytes(Index);

impl AsRef<[u8]> for IndexBytes {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}
