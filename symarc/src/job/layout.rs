//! Gives each input its own output under a folder.
//!
//! The **base** is the deepest folder that holds all that was named. An output lies under the output
//! folder as its input lies under the base, so `rank-0/a.json` and `rank-1/a.json` stay apart.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use symarc_formats::ErrorKind;
use symarc_model::{SymbolTable, printable};

use super::input::Input;
use crate::error::{Error, InFile, Result, path_bytes};
use crate::{Compression, OutputFormat};

/// An input, and the file to write.
pub(super) struct Conversion {
    pub(super) input: Input,
    pub(super) output: PathBuf,
    /// The output is there already, and was among the inputs.
    pub(super) has_earlier_output: bool,
}

impl Conversion {
    pub(super) fn new(input: Input, output: PathBuf) -> Self {
        Self { input, output, has_earlier_output: false }
    }

    pub(super) fn replaces_its_input(&self) -> bool {
        real_path(&self.output) == real_path(&self.input.path)
    }
}

/// The outputs of a listing's binaries, in place of its one `output`. They lie in a folder with the
/// listing's name, as `experiments-binary/app.json`, and are numbered where two have one name.
pub(super) fn outputs_of_binaries(
    output: &Path,
    extension: &str,
    tables: &[SymbolTable],
) -> Vec<PathBuf> {
    if let [only] = tables
        && only.binary.path.is_empty()
    {
        return vec![output.to_owned()];
    }
    let listing = without_extensions(output);
    let is_text = listing.extension().is_some_and(|extension| extension == "txt");
    let folder =
        if is_text { listing.with_extension("") } else { listing.with_added_extension("d") };
    let (mut taken, mut last_numbers) = (HashSet::new(), HashMap::new());
    let output_of = |table: &SymbolTable| {
        let binary = Path::new(OsStr::from_bytes(&table.binary.path));
        let plain = folder.join(binary.file_name().unwrap_or("unnamed".as_ref()));
        let (mut stem, number) = (plain.clone(), last_numbers.entry(plain.clone()).or_insert(1));
        while !taken.insert(stem.clone()) {
            *number += 1;
            stem = plain.with_added_extension(number.to_string());
        }
        stem.with_added_extension(extension)
    };
    tables.iter().map(output_of).collect()
}

/// Whether `path` lies inside one of the `named` folders, and is nothing that was named.
pub(super) fn lies_inside(path: &Path, named: &[PathBuf]) -> bool {
    let (path, named) = (real_path(path), Vec::from_iter(named.iter().map(|it| real_path(it))));
    !named.contains(&path) && named.iter().any(|outer| path.starts_with(outer))
}

/// The outputs, in the inputs' own layout.
pub(super) fn mirrored(
    named: &[PathBuf],
    inputs: Vec<Input>,
    folder: &Path,
    extension: &str,
) -> Result<Vec<Conversion>> {
    let base = base_of(named)?;
    let mut conversions = Vec::new();
    for input in inputs {
        let path = normal(&input.path).in_file(&input.path)?;
        let below_base = path.strip_prefix(&base).unwrap_or(&path);
        let output = folder.join(without_extensions(below_base).with_added_extension(extension));
        conversions.push(Conversion::new(input, output));
    }
    leave_out_earlier_outputs(&mut conversions);
    Ok(conversions)
}

/// Whether the name is that of an archive or of another tool's symbol file, compressed or not.
pub(crate) fn has_symbols_extension(path: &Path) -> bool {
    let path = without_compression(path);
    let Some(extension) = path.extension().and_then(|extension| extension.to_str()) else {
        return false;
    };
    let is_symcache = ["symc", "symcache"].iter().any(|name| extension.eq_ignore_ascii_case(name));
    is_symcache || OutputFormat::from_extension(extension).is_some()
}

/// Any other extension stays, since it may be what tells two ranks apart: `experiments.json.3`.
pub(crate) fn without_extensions(path: &Path) -> PathBuf {
    let path = without_compression(path);
    if has_symbols_extension(&path) { path.with_extension("") } else { path }
}

pub(crate) fn without_compression(path: &Path) -> PathBuf {
    if Compression::from_path(path).is_some() { path.with_extension("") } else { path.into() }
}

fn base_of(named: &[PathBuf]) -> Result<PathBuf> {
    let mut base = None;
    for path in named {
        let mut folder = normal(path).in_file(path)?;
        if !path.is_dir() {
            folder.pop();
        }
        let base = base.get_or_insert_with(|| folder.clone());
        while !folder.starts_with(&base) && base.pop() {}
    }
    Ok(base.unwrap_or_default())
}

/// The absolute path with no `..`, which would lead out of the output folder. Links stay as named.
fn normal(path: &Path) -> io::Result<PathBuf> {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    Ok(normal)
}

/// A folder that was converted into itself has `a.xml` beside `a.json`. When that is done again, `a.xml`
/// is the output of `a.json`, and needs no conversion of its own.
pub(super) fn leave_out_earlier_outputs(conversions: &mut Vec<Conversion>) {
    let is_in_place = |each: &Conversion| each.input.fault.is_none() && each.replaces_its_input();
    let (in_place, others): (Vec<_>, Vec<_>) =
        conversions.iter().partition(|each| is_in_place(each));
    let [in_place, others] = [in_place, others]
        .map(|some| -> HashSet<PathBuf> { some.iter().map(|each| each.output.clone()).collect() });
    conversions.retain_mut(|each| {
        each.has_earlier_output = in_place.contains(&each.output) && others.contains(&each.output);
        !(each.has_earlier_output && is_in_place(each))
    });
}

/// An error if two inputs would get one output, or an output would replace another input.
pub(super) fn refuse_clashes(conversions: &[Conversion]) -> Result<()> {
    let readable = || conversions.iter().filter(|each| each.input.fault.is_none());
    let readers: HashMap<_, _> =
        readable().map(|each| (real_path(&each.input.path), &each.input.path)).collect();
    let mut writers = HashMap::new();
    for Conversion { input, output, .. } in readable() {
        let (own, real_output) = (printable(path_bytes(&input.path)), real_path(output));
        let replaced = readers.get(&real_output).filter(|_| real_output != real_path(&input.path));
        let message = if let Some(other) = writers.insert(real_output, &input.path) {
            format!("both {} and {own} would be written here", printable(path_bytes(other)))
        } else if let Some(other) = replaced {
            format!("the output of {own} would replace the input {}", printable(path_bytes(other)))
        } else {
            continue;
        };
        return Err(Error::new(ErrorKind::Unsupported, message)).in_file(output);
    }
    Ok(())
}

/// The path with the links resolved in as much of it as exists.
pub(super) fn real_path(path: &Path) -> PathBuf {
    // A bare name has no ancestor that exists.
    let path = Path::new(".").join(path);
    for existing in path.ancestors() {
        if let (Ok(real), Ok(rest)) = (existing.canonicalize(), path.strip_prefix(existing)) {
            return real.join(rest);
        }
    }
    path
}
