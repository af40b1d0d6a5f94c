//! Pairs the binaries among a job's inputs with the debug files among them.
//!
//! A debug file that has a binary gives no output of its own. One that has none stands for its binary.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use symarc_extract::{Identity, Role};

use super::Job;
use super::input::Input;
use crate::error::Result;
use crate::symbol_store::BUILD_ID_FOLDER;

/// The ELF files among the inputs, by what pairs them.
#[derive(Default)]
struct Catalog<'a> {
    /// The file of each build that knows the most.
    fullest: HashMap<&'a [u8], (&'a Path, &'a Identity)>,
    builds_with_binaries: HashSet<&'a [u8]>,
    /// For files without build ids: the debug files by name, and the binaries by the name that they link to.
    debug_files: HashMap<&'a OsStr, Vec<&'a Path>>,
    linking_binaries: HashMap<&'a OsStr, Vec<&'a Path>>,
}

impl Job {
    /// The inputs that each give a module, with their debug files.
    pub(super) fn paired(&self, inputs: &[Input]) -> Vec<Input> {
        let identities = self.survey(inputs, |input| self.open(input)?.elf_identity());
        let mut catalog = Catalog::default();
        for (input, identity) in inputs.iter().zip(&identities) {
            identity.iter().for_each(|identity| catalog.add(&input.path, identity));
        }
        let named: HashSet<_> = self.paths.iter().collect();
        let folders = Vec::from_iter(self.paths.iter().filter(|path| path.is_dir()).cloned());

        let module_of = |&(Input { path, .. }, identity): &(&Input, &Result<Identity>)| {
            let mut input = match identity {
                Err(fault) => return Some(Input::bad(path, crate::Error::clone(fault))),
                // If it was named, reading it says why it has no symbols.
                Ok(identity) if identity.role == Role::Other => {
                    return named.contains(path).then(|| Input::at(path));
                }
                Ok(identity) => catalog.module_of(self, path, identity)?,
            };
            // dwz's shared files, and split DWARF, lie in the trees that the debug files do.
            let tree = debug_folder_of(input.debug_file.as_deref().unwrap_or(path));
            input.debug_dirs.extend(tree.into_iter().chain(folders.iter().cloned()));
            self.loader.is_in_scope(path).unwrap_or(true).then_some(input)
        };
        let files = Vec::from_iter(inputs.iter().zip(&identities));
        self.survey(&files, module_of).into_iter().flatten().collect()
    }

    fn finds_debug_info(&self, binary: &Input) -> Result<bool> {
        let quiet = binary.loader(&self.loader).on_warning(|_| {});
        quiet.finds_debug_info(&self.open(binary)?)
    }

    /// By the checksum in the binary's link.
    fn is_debug_file_of(&self, debug_file: &Path, binary: &Path) -> bool {
        let pair = Input { debug_file: Some(debug_file.to_owned()), ..Input::at(binary) };
        self.finds_debug_info(&pair).is_ok()
    }
}

impl<'a> Catalog<'a> {
    fn add(&mut self, path: &'a Path, identity: &'a Identity) {
        match (identity.role, identity.build_id.as_deref()) {
            (Role::Binary | Role::DebugFile, Some(build_id)) => {
                let fullest = self.fullest.entry(build_id).or_insert((path, identity));
                if knowledge(identity) > knowledge(fullest.1) {
                    *fullest = (path, identity);
                }
                self.builds_with_binaries
                    .extend((identity.role == Role::Binary).then_some(build_id));
            }
            (Role::Binary, None) => {
                if let Some(link) = &identity.debug_link {
                    self.linking_binaries.entry(link.as_os_str()).or_default().push(path);
                }
            }
            (Role::DebugFile, None) => {
                self.debug_files
                    .entry(path.file_name().unwrap_or_default())
                    .or_default()
                    .push(path);
            }
            _ => {}
        }
    }

    /// `None` for a debug file that another input stands for.
    fn module_of(&self, job: &Job, path: &Path, identity: &Identity) -> Option<Input> {
        let mut input = Input::at(path);
        match (identity.role, identity.build_id.as_deref()) {
            (Role::DebugFile, Some(build_id)) => {
                let is_needed = !self.builds_with_binaries.contains(build_id)
                    && self.fullest.get(build_id).is_some_and(|&(fullest, _)| fullest == path);
                return is_needed.then_some(input);
            }
            (Role::DebugFile, None) => {
                let mut binaries =
                    self.linking_binaries.get(path.file_name()?).into_iter().flatten();
                return (!binaries.any(|binary| job.is_debug_file_of(path, binary)))
                    .then_some(input);
            }
            (_, Some(build_id)) => {
                let &(fullest, its_identity) = self.fullest.get(build_id)?;
                if knowledge(its_identity) > knowledge(identity) && !identity.has_dwarf {
                    // If that file has only symbols, a debug folder may still have one with DWARF.
                    if its_identity.has_dwarf || !job.finds_debug_info(&input).unwrap_or(false) {
                        input.debug_file = Some(fullest.to_owned());
                    }
                }
            }
            // The link's checksum picks among those of its name.
            (_, None) => {
                let linked = identity
                    .debug_link
                    .as_ref()
                    .and_then(|it| self.debug_files.get(it.as_os_str()));
                let folders = linked.into_iter().flatten().filter_map(|file| file.parent());
                input.debug_dirs.extend(folders.map(Path::to_owned));
            }
        }
        Some(input)
    }
}

fn knowledge(file: &Identity) -> (bool, bool) {
    (file.has_dwarf, file.has_symbol_table)
}

/// The folder whose `.build-id` holds this file.
fn debug_folder_of(file: &Path) -> Option<PathBuf> {
    let build_ids = file.ancestors().nth(2).filter(|it| it.ends_with(BUILD_ID_FOLDER))?;
    Some(build_ids.parent()?.to_owned())
}
