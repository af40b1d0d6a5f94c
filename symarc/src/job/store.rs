//! Gives each input the place of its module in a [symbol store](crate::symbol_store).

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};

use symarc_formats::ErrorKind;
use symarc_model::printable;

use super::Job;
use super::input::Input;
use super::layout::{Conversion, leave_out_earlier_outputs, real_path};
use crate::error::{Error, InFile, Result, path_bytes};
use crate::save::file_to_replace;
use crate::symbol_store::name_from_path;
use crate::{Loader, Output, OutputFormat, SourceKind, StoreLayout, Warning, WarningKind};

/// What a first look at an input has shown.
struct Module {
    /// Its file's path below the store.
    place: PathBuf,
    /// For a file that does not name it.
    name: symarc_model::Text,
    /// Whether any other input of its place is sure to give the same symbols.
    is_known_build: bool,
    fit: Fit,
}

/// How well an input's format suits the output's, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// An index, for an archive.
    TooPoor,
    Convertible,
    /// Breakpad for Breakpad, which alone keeps the unwind records.
    Verbatim,
}

impl Job {
    /// An input that has no place is a bad one. Of several with one place, the largest of the best
    /// [`Fit`] is taken.
    pub(super) fn places_in_store(
        &self,
        inputs: Vec<Input>,
        layout: StoreLayout,
        store: &Path,
        output: &Output,
    ) -> Vec<Conversion> {
        let quiet = self.loader.clone().on_warning(|_| {});
        let real_top = real_path(&layout.top_under(store));
        let modules = self.survey(&inputs, |input| -> Result<Module> {
            let module = self.module_of(&quiet, input, layout, output)?;
            // A link is written through even if its target is not there yet.
            let path = store.join(&module.place);
            let target = file_to_replace(&path).in_file(&path)?.unwrap_or(path);
            if !real_path(&target).starts_with(&real_top) {
                let place = printable(path_bytes(&module.place));
                let message = format_args!("a link leads its place, {place}, out of the store");
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            Ok(module)
        });

        let (mut conversions, mut known_builds) = (Vec::new(), HashMap::new());
        let mut fits = HashMap::new();
        for (input, module) in inputs.into_iter().zip(modules) {
            conversions.push(match module {
                Ok(Module { place, name, is_known_build, fit }) => {
                    fits.insert(input.path.clone(), fit);
                    let output = store.join(place);
                    *known_builds.entry(output.clone()).or_insert(true) &= is_known_build;
                    Conversion::new(Input { name, ..input }, output)
                }
                Err(fault) => Conversion::new(Input::bad(&input.path, fault), store.to_owned()),
            });
        }
        leave_out_earlier_outputs(&mut conversions);
        self.without_repeats(conversions, &fits, |output| known_builds[output])
    }

    fn module_of(
        &self,
        loader: &Loader,
        input: &Input,
        layout: StoreLayout,
        output: &Output,
    ) -> Result<Module> {
        if fs::metadata(&input.path).is_ok_and(|file| !file.is_file()) && input.fault.is_none() {
            let message = "an input of a store is read twice, so it must be a regular file";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let source = self.open(input)?;
        let is_binary = source.kind() == SourceKind::Elf;
        let fit = match source.kind() {
            SourceKind::Breakpad if output.format() == OutputFormat::Breakpad => Fit::Verbatim,
            SourceKind::Index if !output.can_be_made_of_an_index() => Fit::TooPoor,
            _ => Fit::Convertible,
        };
        let mut binary = loader.binary_of(source)?;
        let name = name_from_path(&input.path, &binary);
        if binary.module_id().name.is_empty() {
            binary.name = name.clone();
        }
        let place = layout.path_of(&binary, &output.to_string()).in_file(&input.path)?;
        Ok(Module { place, name, is_known_build: is_binary && !binary.build_id.is_empty(), fit })
    }

    /// A warning names each input that is left out, unless it is sure to hold nothing new.
    fn without_repeats(
        &self,
        conversions: Vec<Conversion>,
        fits: &HashMap<PathBuf, Fit>,
        is_known_build: impl Fn(&Path) -> bool,
    ) -> Vec<Conversion> {
        let size_of = |each: &Conversion| fs::metadata(&each.input.path).map_or(0, |it| it.len());
        let rank_of = |each: &Conversion| (fits.get(&each.input.path), size_of(each));
        let (mut kept, mut positions) = (Vec::<Conversion>::new(), HashMap::new());
        for mut conversion in conversions {
            let rival = match positions.entry(conversion.output.clone()) {
                Entry::Occupied(known) if conversion.input.fault.is_none() => {
                    &mut kept[*known.get()]
                }
                entry => {
                    entry.or_insert(kept.len());
                    kept.push(conversion);
                    continue;
                }
            };
            if rank_of(&conversion) > rank_of(rival) {
                std::mem::swap(rival, &mut conversion);
            }
            let (taken, left_out) = (&rival.input.path, &conversion.input.path);
            let is_copy = || {
                size_of(rival) == size_of(&conversion)
                    && fs::read(taken).ok() == fs::read(left_out).ok()
            };
            if !is_known_build(&conversion.output) && !is_copy() {
                let taken = printable(path_bytes(taken));
                let message =
                    format_args!("it is left out, since {taken} has the same place in the store");
                self.loader.warn(&Warning::new(WarningKind::RepeatedInput, left_out, message));
            }
        }
        kept
    }
}
