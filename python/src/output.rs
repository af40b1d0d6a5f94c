//! How files are written.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use symarc::{Compression, Convention, Saved, WarningKind, WriteOptions, printable};

use crate::arguments::{self, path_of};
use crate::warning;

const FORMATS: &str =
    "json, xml, bincode, msgpack, symidx, gsym or sym, perhaps with .gz, .zst or .xz";

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Output(pub(crate) symarc::Output);

#[pymethods]
impl Output {
    /// What `format` leaves open is told by the extensions of `path`.
    #[new]
    fn new(
        path: &[u8],
        format: Option<&str>,
        compact: bool,
        class_version: Option<i64>,
        xml_root: &str,
        rocprof: bool,
    ) -> PyResult<Self> {
        let output = match format {
            Some(format) => named(format, path_of(path))?,
            None => symarc::Output::from_path(path_of(path)).ok_or_else(|| {
                let path = printable(path);
                PyValueError::new_err(format!(
                    "{path}: its extension names no format; give format= as {FORMATS}"
                ))
            })?,
        };
        let style =
            WriteOptions::default().compact(compact).xml_root(arguments::xml_root(xml_root)?);
        let convention = if rocprof { Convention::Rocprof } else { Convention::Symarc };
        let class_version = arguments::class_version(class_version)?;
        Ok(Self(output.write_options(style).prepared_for(convention, class_version)))
    }
}

fn named(format: &str, path: &Path) -> PyResult<symarc::Output> {
    let Some(output) = symarc::Output::from_extension(format) else {
        return Err(PyValueError::new_err(format!(
            "unknown format {format:?}; expected {FORMATS}"
        )));
    };
    let compression = output.compression().or(Compression::from_path(path));
    Ok(output.compressed(compression))
}

/// Warns of what the file `path` leaves out.
pub(crate) fn warn_of(path: &Path, saved: &Saved) {
    saved.warnings.iter().for_each(warning::keep);
    if !saved.losses.is_empty() {
        let losses = Vec::from_iter(saved.losses.iter().map(ToString::to_string)).join("; ");
        let name = printable(path.as_os_str().as_bytes());
        let message = format!("{name}: class version 0 drops: {losses}");
        warning::keep_message(WarningKind::Dropped, path, message);
    }
}
