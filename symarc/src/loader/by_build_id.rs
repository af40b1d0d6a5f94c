//! Gives the symbols of a binary that is known only by its build id.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use symarc_formats::Index;
use symarc_model::{SymbolTable, printable};

use crate::error::{Error, InFile, Result, path_bytes};
use crate::locate::Wanted;
use crate::source::map_regular_file;
use crate::store::{Build, Stored};
use crate::{Loader, Source};

impl Loader {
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
        let build = Build::new(build_id, &self.options);
        let Some(stored) = self.store.best_of(&build)? else {
            return self.index_of_a_file(&build, None);
        };
        if !self.is_in_scope(stored.binary_path())? {
            let mut nothing = SymbolTable::default();
            nothing.binary = stored.index.binary().clone();
            return Ok(Index::build(&nothing)?);
        }
        // If no file can be read, the stored index is still better than none.
        if !stored.rank.is_best()
            && let Ok(fresh) = self.index_of_a_file(&build, Some(&stored))
            && self.store.rank_of(&build, &fresh) >= Some(stored.rank)
        {
            return Ok(fresh);
        }
        self.warn_of_each(&stored.warnings);
        Ok(stored.index)
    }

    /// The binary with this build id, or else its debug file. These places are tried in turn:
    ///
    /// 1. the path from which this loader or its cache has read the binary;
    /// 2. the debug folders' `.build-id/ab/cdef…`, the options' debug file, and the debug folders'
    ///    `.build-id/ab/cdef….debug`;
    /// 3. the debuginfod servers, if the loader may ask them.
    ///
    /// If no file is left, the source is the index that the loader or its cache still has.
    ///
    /// ```no_run
    /// let loader = symarc::Loader::new();
    /// let build_id = symarc::parse_build_id("93ac61ec5a8eb1396f9fbd350e3169a558528a40")?;
    /// let table = loader.table(loader.source_by_build_id(&build_id)?)?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn source_by_build_id(&self, build_id: &[u8]) -> Result<Source, Error> {
        let build = Build::new(build_id, &self.options);
        let stored = self.store.best_of(&build)?;
        match (self.find_file(&build, stored.as_ref()), stored) {
            (Err(_), Some(stored)) => {
                self.warn_of_each(&stored.warnings);
                Ok(Source::from_bytes(build.name(), IndexBytes(stored.index)))
            }
            (found, _) => found,
        }
    }

    fn index_of_a_file(&self, build: &Build<'_>, stored: Option<&Stored>) -> Result<Index> {
        let index = self.index(self.find_file(build, stored)?)?;
        // A debug file may not tell where the code lay in the binary, but the binary does.
        if index.segments().is_empty()
            && let Some(binary) = self.download(Wanted::Binary, build)
        {
            return self.index(binary);
        }
        Ok(index)
    }

    fn find_file(&self, build: &Build<'_>, stored: Option<&Stored>) -> Result<Source> {
        let mut paths = Vec::from_iter(stored.map(|stored| stored.binary_path().to_owned()));
        paths.extend(self.options.paths_for_build_id(build.id));

        let mut tried = Vec::new();
        if let Some(cache) = self.store.cache() {
            tried.push(format!("the cache {}", printable(path_bytes(cache.folder()))));
        }
        for path in paths {
            match open_with_build_id(&path, build.id) {
                Ok(source) => return Ok(source),
                Err(remark) => tried.push(format!("{}{remark}", printable(path_bytes(&path)))),
            }
        }
        for wanted in [Wanted::Binary, Wanted::DebugFile] {
            if let Some(source) = self.download(wanted, build) {
                return Ok(source);
            }
        }
        if self.servers.exist() {
            tried.push("the debuginfod servers".to_owned());
        }
        let message = format_args!("no file has this build id; tried {}", tried.join(", "));
        Err(Error::not_found(message)).in_file(&build.name())
    }

    fn download(&self, wanted: Wanted, build: &Build<'_>) -> Option<Source> {
        let (path, bytes) =
            self.servers.fetch(wanted, build.id, &build.name(), &|warning| self.warn(warning))?;
        Some(Source::in_place(&path, bytes))
    }
}

impl Stored {
    /// The path that the binary had when it was read.
    fn binary_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.index.binary().path))
    }
}

/// The error is a remark to put after the path. It is empty if there is no such file.
fn open_with_build_id(path: &Path, build_id: &[u8]) -> Result<Source, String> {
    let bytes = match map_regular_file(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Err(String::new()),
        Err(error) => return Err(format!(" ({error})")),
    };
    match symarc_extract::build_id(bytes.as_ref()) {
        Ok(found) if found == Some(build_id) => Ok(Source::in_place(path, bytes)),
        Ok(_) => Err(" (of another build)".to_owned()),
        Err(error) => Err(format!(" ({error})")),
    }
}

struct IndexBytes(Index);

impl AsRef<[u8]> for IndexBytes {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}
