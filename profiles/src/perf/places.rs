//! Turns a process's address into a location of the draft.
//!
//! A *part* is a range of one file that processes map as code. Each process has it at an address of
//! its own, and all of them count as at the first one's. So a thousand runs of one program cost what
//! one does. Only a part that has a sample becomes a mapping of the draft.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use rangemap::RangeMap;
use symarc::{Agent, MappingRecord, ModuleFile, Reason, Source};

use super::header::Header;
use super::jit::{self, Timeline};
use super::machine;
use super::record::{FileId, Mapping, Mode};
use super::sample::Sample;
use super::tasks::{Code, Process};
use crate::error::Result;
use crate::naming::{self, JIT, KERNEL, process_of};
use crate::options::Options;
use crate::profile::{Draft, frame_named, proto};
use crate::summary::{Cause, Lack, Supply};

/// How the kernel's names for memory with no file start.
const ANONYMOUS: [&str; 8] =
    ["//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[heap]", "[stack", "[anon"];
const GUEST: &str = "[guest]";

pub(super) struct Places<'a> {
    pub(super) header: Header,
    pub(super) draft: Draft,
    agent: Agent,
    options: &'a Options,
    /// When the recording was saved. `None` for a pipe that perf may still be writing to.
    saved_at: Option<SystemTime>,
    parts: IndexMap<Part, PartState, RandomState>,
    /// The file that was last mapped from each path. The header's build id is that one's.
    last_files: HashMap<Vec<u8>, FileId>,
    kernel: Kernel,
    guest_mapping_id: Option<u64>,
    /// The files that may name each mapping of compiled code.
    jit_files: Vec<(u64, Vec<PathBuf>)>,
}

#[derive(PartialEq, Eq, Hash)]
struct Part {
    path: Vec<u8>,
    file: FileId,
    file_offset: u64,
    length: u64,
    /// The kernel's parts keep their addresses.
    start_in_kernel: Option<u64>,
}

struct PartState {
    /// Where it was first mapped.
    start: u64,
    mapping_id: Option<u64>,
}

#[derive(Default)]
struct Kernel {
    /// The part that is its image, which also stands for the addresses that nothing else has.
    image: Option<usize>,
    modules: RangeMap<u64, usize>,
    /// What it has compiled, by the number of its name.
    compiled: RangeMap<u64, usize>,
    names: IndexSet<Vec<u8>, RandomState>,
}

/// A location, and the code that it lies in.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) location: u64,
    pub(super) code: Option<Code>,
}

impl<'a> Places<'a> {
    pub(super) fn new(
        header: Header,
        agent: Agent,
        saved_at: Option<SystemTime>,
        options: &'a Options,
    ) -> Self {
        Self {
            header,
            draft: Draft::new(),
            agent,
            options,
            saved_at,
            parts: IndexMap::default(),
            last_files: HashMap::default(),
            kernel: Kernel::default(),
            guest_mapping_id: None,
            jit_files: Vec::new(),
        }
    }

    pub(super) fn map_in_kernel(&mut self, mapping: Mapping<'_>) {
        let addresses = mapping.start..mapping.start.saturating_add(mapping.length);
        if mapping.path.starts_with(KERNEL.as_bytes()) {
            self.kernel.image = Some(self.part(mapping));
        } else if !addresses.is_empty() {
            let part = self.part(mapping);
            self.kernel.modules.insert(addresses, part);
        }
    }

    pub(super) fn compile_in_kernel(&mut self, start: u64, length: u32, name: Option<&[u8]>) {
        let (addresses, kernel) = (start..start.saturating_add(length.into()), &mut self.kernel);
        match name {
            _ if addresses.is_empty() => {}
            Some(name) => {
                kernel.compiled.insert(addresses, kernel.names.insert_full(name.to_vec()).0)
            }
            None => kernel.compiled.remove(addresses),
        }
    }

    pub(super) fn map_in_process(&mut self, process: &mut Process, mapping: Mapping<'_>) {
        let Mapping { start, length, path, .. } = mapping;
        let has_no_file = ANONYMOUS.iter().any(|name| path.starts_with(name.as_bytes()));
        let code = if let Some(dump) = jit::as_dump(path) {
            process.jit.dump = Some(dump.to_owned());
            None
        } else if !mapping.is_executable {
            None
        } else if (has_no_file || path.is_empty()) && !matches!(mapping.file, FileId::BuildId(_)) {
            Some(Code::Anonymous)
        } else {
            let part = self.part(mapping);
            // pprof takes the first mapping for the program's.
            if self.draft.proto.mappings.is_empty() {
                self.mapping_id(part);
            }
            Some(Code::Part { part, start })
        };
        process.map(start, length, code);
    }

    fn part(&mut self, mapping: Mapping<'_>) -> usize {
        let Mapping { mode, start, length, file_offset, path, file, .. } = mapping;
        self.last_files.insert(path.to_vec(), file.clone());
        let start_in_kernel = (mode == Mode::Kernel).then_some(start);
        let entry = self.parts.entry(Part {
            path: path.to_vec(),
            file,
            file_offset,
            length,
            start_in_kernel,
        });
        let part = entry.index();
        entry.or_insert(PartState { start, mapping_id: None });
        part
    }

    fn mapping_id(&mut self, part: usize) -> u64 {
        let (Part { path, file_offset, length, .. }, state) =
            self.parts.get_index_mut(part).expect("no part is ever removed");
        *state.mapping_id.get_or_insert_with(|| {
            let path = self.draft.string(path);
            let (start, limit) = (state.start, state.start.saturating_add(*length));
            let mapping = proto::Mapping {
                start,
                limit,
                file_offset: *file_offset,
                path,
                ..Default::default()
            };
            self.draft.add_mapping(mapping)
        })
    }

    /// A mapping for addresses that have no file.
    fn add_bare_mapping(&mut self, name: &str) -> u64 {
        let path = self.draft.string(name);
        self.draft.add_mapping(proto::Mapping { limit: u64::MAX, path, ..Default::default() })
    }

    pub(super) fn in_kernel(&mut self, address: u64) -> u64 {
        let module = self.kernel.modules.get(&address).copied();
        let part = module.or(self.kernel.image).unwrap_or_else(|| {
            let (path, file) = (KERNEL.into(), FileId::Unknown);
            let part = Part { path, file, file_offset: 0, length: 0, start_in_kernel: Some(0) };
            *self
                .kernel
                .image
                .insert(self.parts.insert_full(part, PartState { start: 0, mapping_id: None }).0)
        });
        let mapping_id = self.mapping_id(part);
        match self.kernel.compiled.get(&address) {
            Some(&name) => self.draft.named_location(
                (mapping_id, address),
                name,
                frame_named(&self.kernel.names[name]),
            ),
            None => self.draft.location(mapping_id, address),
        }
    }

    pub(super) fn in_guest(&mut self, address: u64) -> u64 {
        let mapping_id = self.guest_mapping_id.unwrap_or_else(|| {
            let mapping_id = self.add_bare_mapping(GUEST);
            let cause = Cause::new("the address is a virtual machine's or a hypervisor's", None);
            self.draft.causes.insert((mapping_id, Lack::Name), cause);
            *self.guest_mapping_id.insert(mapping_id)
        });
        self.draft.location(mapping_id, address)
    }

    pub(super) fn in_process(
        &mut self,
        process: &mut Process,
        sample: &Sample<'_>,
        address: u64,
    ) -> Place {
        let code = process.code_at(address);
        let location = match code {
            Some(Code::Part { part, start }) => {
                let mapping_id = self.mapping_id(part);
                self.draft
                    .location(mapping_id, self.parts[part].start.wrapping_add(address - start))
            }
            Some(Code::Anonymous) => self.in_compiled_code(process, sample, address),
            None if sample.ip == Some(address) => self.draft.location(0, address),
            // Frame pointers that lead astray give any number, and each would make another stack.
            None => self.draft.location(0, 0),
        };
        Place { location, code }
    }

    fn in_compiled_code(
        &mut self,
        process: &mut Process,
        sample: &Sample<'_>,
        address: u64,
    ) -> u64 {
        let jit = &mut process.jit;
        let mapping_id = *jit.mapping_id.get_or_insert_with(|| {
            let perf_map = PathBuf::from(format!("/tmp/perf-{}.map", sample.task.pid));
            let mut dump = jit.dump.as_deref().and_then(|dump| self.here(dump));
            if self.saved_at.is_some() && self.header.events.list[sample.event].is_monotonic {
                jit.timeline = dump.as_deref().and_then(|dump| Timeline::read(dump).ok());
                dump.take_if(|_| jit.timeline.is_some());
            }
            let mapping_id = self.add_bare_mapping(JIT);
            self.jit_files
                .push((mapping_id, self.here(&perf_map).into_iter().chain(dump).collect()));
            mapping_id
        });
        match jit.timeline.as_mut().and_then(|timeline| timeline.at(address, sample.time)) {
            Some((number, frame)) => {
                self.draft.named_location((mapping_id, address), number, frame)
            }
            None => self.draft.location(mapping_id, address),
        }
    }

    /// Where a file that a runtime wrote at `path` is now. Only its path tells it from another's.
    fn here(&self, path: &Path) -> Option<PathBuf> {
        match &self.options.jit_dir {
            Some(folder) => Some(folder.join(path.file_name()?)),
            None => machine::is_this_machine(&self.header).then(|| path.to_owned()),
        }
    }

    /// The file of a part that has a location.
    pub(super) fn file_of(&mut self, part: usize) -> Result<ModuleFile, Reason> {
        // The kernel vouches for its vdso.
        if let Some(image) = self.kernel.image {
            self.tell_agent(image);
        }
        self.tell_agent(part);
        let process = process_of(self.mapping_id(part));
        self.agent.file_at(process, self.parts[part].start)
    }

    /// Gives the agent a part, as far as it is known by now.
    fn tell_agent(&mut self, number: usize) {
        let (part, state) = self.parts.get_index(number).expect("no part is ever removed");
        let build_id = self.build_id(part).unwrap_or_default();
        let path = OsStr::from_bytes(&part.path);
        let mut record = MappingRecord::new(path, state.start, part.length, part.file_offset)
            .build_id(&build_id)
            .mapped_before(self.saved_at.unwrap_or_else(SystemTime::now));
        if let FileId::Inode { inode, generation } = part.file {
            record = record.inode(inode).generation(generation);
        }
        match (part.start_in_kernel, state.mapping_id) {
            (Some(_), _) => self.agent.add_mapping(Agent::KERNEL, record),
            (None, Some(id)) => self.agent.add_mapping(process_of(id), record),
            (None, None) => {}
        }
        if let Some(id) = state.mapping_id {
            self.draft.proto.mappings[id as usize - 1].build_id =
                self.draft.string(hex::encode(build_id));
        }
    }

    fn build_id(&self, part: &Part) -> Option<Vec<u8>> {
        if let FileId::BuildId(own) = &part.file {
            return Some(own.clone());
        }
        if part.path.starts_with(KERNEL.as_bytes()) {
            let listed = self.header.build_id(KERNEL.as_bytes()).map(<[u8]>::to_vec);
            let is_given = self.options.provided.iter().any(|(name, _)| name.as_os_str() == KERNEL);
            return listed.or_else(|| machine::kernel_build_id(&self.header).filter(|_| !is_given));
        }
        let is_last = self.last_files.get(&part.path).is_some_and(|last| last.may_be(&part.file));
        self.header.build_id(&part.path).filter(|_| is_last).map(<[u8]>::to_vec)
    }

    /// Names all locations.
    pub(super) fn finish(mut self) -> Result<Draft> {
        for number in 0..self.parts.len() {
            let is_image = self.kernel.image == Some(number);
            if is_image || self.parts[number].mapping_id.is_some() {
                self.tell_agent(number);
            }
            if let Some(id) = self.parts[number].mapping_id.filter(|_| is_image) {
                let cause = Cause::new("its list of symbols has no lines", Supply::Vmlinux);
                self.draft.causes.insert((id, Lack::Line), cause);
            }
        }
        for (mapping_id, paths) in std::mem::take(&mut self.jit_files) {
            self.add_jit_files(mapping_id, &paths);
        }
        naming::name_locations(&mut self.draft, &self.agent, self.options)?;
        Ok(self.draft)
    }

    fn add_jit_files(&mut self, mapping_id: u64, paths: &[PathBuf]) {
        let no_lines = Cause::new("its runtime has listed no lines for the code", None);
        self.draft.causes.insert((mapping_id, Lack::Line), no_lines);
        let add =
            |path: &PathBuf| self.agent.add_jit_file(process_of(mapping_id), Source::open(path)?);
        let added = Vec::from_iter(paths.iter().filter(|path| path.is_file()).map(add));
        let has_timeline = self.draft.proto.mappings[mapping_id as usize - 1].has_functions;
        if !has_timeline && !added.iter().any(Result::is_ok) {
            let text = match added.first() {
                Some(Err(error)) => error.to_string(),
                _ => "its process's perf map or jitdump file is not here".to_owned(),
            };
            self.draft.causes.insert((mapping_id, Lack::Name), Cause::new(text, Supply::JitNames));
        }
    }
}
