//! Turns a process's address into a location of the draft.

use std::cell::OnceCell;
use std::fs;
use std::time::{Duration, SystemTime};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rangemap::RangeMap;
use symarc::{Agent, MappingRecord, ModuleFile, Reason};

use super::clock::Clock;
use super::header::Header;
use super::jit::{self, JitFiles, Search};
use super::machine;
use super::owner::{Mode, Task};
use super::parts::Parts;
use super::record::{FileId, Mapping};
use super::sample::Sample;
use super::tasks::{Code, Process};
use crate::binary_names::{JIT, KERNEL};
use crate::error::Result;
use crate::naming::{self, process_of};
use crate::options::Options;
use crate::profile::{Draft, frame_named, proto};
use crate::summary::{Cause, Lack, Supply};

/// How the kernel's names for memory with no file start.
const ANONYMOUS: [&str; 8] =
    ["//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[heap]", "[stack", "[anon"];
/// More than the error of a record's date.
const NEAR: Duration = Duration::from_secs(10);
const GUEST: &str = "[guest]";

pub(super) struct Places<'a> {
    pub(super) header: Header,
    pub(super) draft: Draft,
    agent: &'a Agent,
    /// It is called with the first address in the kernel, and does not wait.
    read_kernel_list: Option<&'a dyn Fn(u64)>,
    options: &'a Options,
    /// When the recording was saved. `None` for a pipe that perf may still be writing to.
    saved_at: Option<SystemTime>,
    /// When its file was made.
    pub(super) started_at: Option<SystemTime>,
    /// What has no time of its own was mapped before this.
    pub(super) first_sample_time: Option<u64>,
    /// It is read once the header is whole.
    clock: OnceCell<Option<Clock>>,
    parts: Parts,
    kernel: Kernel,
    guest_mapping_id: Option<u64>,
    jit_files: JitFiles,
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
        agent: &'a Agent,
        read_kernel_list: &'a dyn Fn(u64),
        saved_at: Option<SystemTime>,
        options: &'a Options,
    ) -> Self {
        Self {
            header,
            draft: Draft::new(),
            agent,
            read_kernel_list: Some(read_kernel_list),
            options,
            saved_at,
            started_at: None,
            first_sample_time: None,
            clock: OnceCell::new(),
            parts: Parts::default(),
            kernel: Kernel::default(),
            guest_mapping_id: None,
            jit_files: JitFiles::default(),
        }
    }

    pub(super) fn map_in_kernel(&mut self, mapping: Mapping<'_>) {
        let addresses = mapping.start..mapping.start.saturating_add(mapping.length);
        if mapping.path.starts_with(KERNEL.as_bytes()) {
            self.kernel.image = Some(self.parts.number_of(mapping, 0));
        } else if !addresses.is_empty() {
            let part = self.parts.number_of(mapping, 0);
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

    pub(super) fn map_in_process(
        &mut self,
        process: &mut Process,
        mapping: Mapping<'_>,
        time: u64,
    ) {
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
            let part = self.parts.number_of(mapping, time);
            // pprof takes the first mapping for the program's.
            if self.draft.proto.mappings.is_empty() {
                self.mapping_id(part);
            }
            Some(Code::Part { part, start })
        };
        process.map(start, length, code);
    }

    fn mapping_id(&mut self, part: usize) -> u64 {
        self.parts.mapping_id(part, &mut self.draft)
    }

    /// A mapping for addresses that have no file.
    fn add_bare_mapping(&mut self, name: &str) -> u64 {
        let path = self.draft.string(name);
        self.draft.add_mapping(proto::Mapping { limit: u64::MAX, path, ..Default::default() })
    }

    /// perf has no record of it if the kernel hides its addresses.
    fn kernel_image(&mut self) -> usize {
        *self.kernel.image.get_or_insert_with(|| {
            self.parts.number_of(
                Mapping {
                    mode: Mode::Kernel,
                    task: Task { pid: Agent::KERNEL, tid: 0 },
                    start: 0,
                    length: 0,
                    file_offset: 0,
                    path: KERNEL.as_bytes(),
                    file: FileId::Unknown,
                    is_executable: true,
                },
                0,
            )
        })
    }

    /// Starts to read the kernel's list, now that it is known to be needed.
    pub(super) fn expect_in_kernel(&mut self, address: u64) {
        if self.kernel.image.is_some()
            && let Some(read_list) = self.read_kernel_list.take()
        {
            self.tell_agent_of([]);
            read_list(address);
        }
    }

    pub(super) fn in_kernel(&mut self, address: u64) -> u64 {
        let module = self.kernel.modules.get(&address).copied();
        let part = module.unwrap_or_else(|| self.kernel_image());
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
                    .location(mapping_id, self.parts.start(part).wrapping_add(address - start))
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
        let mapping_id = jit.mapping_id.unwrap_or_else(|| {
            let mapping_id = self.add_bare_mapping(JIT);
            let is_whole = self.saved_at.is_some();
            let goes_by_time = is_whole && self.header.events.list[sample.event].is_monotonic;
            let search = Search {
                folder: self.options.jit_dir.as_deref(),
                agent: self.agent,
                clock: self.clock(),
                saved_at: self.saved_at,
            };
            self.jit_files.add(mapping_id, jit, sample.task.pid, goes_by_time, &search);
            *jit.mapping_id.insert(mapping_id)
        });
        match jit.timeline.as_mut().and_then(|timeline| timeline.at(address, sample.time)) {
            Some((number, frame)) => {
                self.draft.named_location((mapping_id, address), number, frame)
            }
            None => self.draft.location(mapping_id, address),
        }
    }

    /// The file of a part that has a location.
    pub(super) fn file_of(&mut self, part: usize) -> Result<ModuleFile, Reason> {
        self.tell_agent_of([part]);
        let process = process_of(self.mapping_id(part));
        self.agent.file_at(process, self.parts.start(part))
    }

    /// The kernel's image comes first in any case, since it vouches for the vdso and lists the modules.
    fn tell_agent_of(&mut self, parts: impl IntoIterator<Item = usize>) {
        let image = self.kernel_image();
        let is_given = self.options.provided.iter().any(|(name, _)| name.as_os_str() == KERNEL);
        for part in [image].into_iter().chain(parts) {
            let build_id = match self.parts.build_id(part, &self.header) {
                None if part == image && !is_given => machine::kernel_build_id(&self.header),
                Some(listed) if self.is_of_later_build(part, listed) => None,
                listed => listed.map(<[u8]>::to_vec),
            };
            self.parts.tell(
                part,
                &build_id.unwrap_or_default(),
                self.mapped_before(part),
                self.agent,
                &mut self.draft,
            );
        }
    }

    fn clock(&self) -> Option<Clock> {
        *self.clock.get_or_init(|| Clock::of(&self.header))
    }

    /// The earliest date by which a part is known to have been mapped.
    fn mapped_before(&self, part: usize) -> Option<SystemTime> {
        let time = self.parts.time(part).or(self.first_sample_time);
        let date = self.clock().zip(time).and_then(|(clock, time)| {
            let latest = clock.date_of(time)?;
            // Where the date is in doubt, a binary from before the recording is the one that ran, and one
            // that was written during it may not be.
            let earliest = latest.checked_sub(clock.doubt)?;
            Some(self.started_at.map_or(latest, |start| start.clamp(earliest, latest)))
        });
        date.into_iter().chain(self.saved_at).min()
    }

    /// perf lists the build that it finds at a path as it ends. If that was written after the part was
    /// mapped, it is not the one that ran.
    fn is_of_later_build(&self, part: usize, listed: &[u8]) -> bool {
        let (Some(path), Some(mapped), Some(_)) =
            (self.parts.path_without_id(part), self.mapped_before(part), self.clock())
        else {
            return false;
        };
        // A copy of the recording may be newer than a build that perf never saw.
        let is_listed = || {
            self.agent.resolver_for(MappingRecord::new(path, 0, 0, 0)).is_ok_and(|found| {
                let id = found.binary().build_id.to_string();
                !id.is_empty() && hex::encode(listed).starts_with(&id)
            })
        };
        // The date is not exact, but near it another inode or generation tells as much.
        let is_replaced = |written: SystemTime| {
            !mapped.duration_since(written).is_ok_and(|by| by > NEAR)
                && self
                    .agent
                    .resolver_for(self.parts.record(part).mapped_before(SystemTime::now()))
                    .is_err()
        };
        let is_during = |written| {
            self.saved_at.is_none_or(|end| written <= end)
                && (mapped < written || is_replaced(written))
        };
        !self.agent.is_vouched_for(path)
            && fs::metadata(path).and_then(|file| file.modified()).is_ok_and(is_during)
            && is_listed()
    }

    /// Names all locations.
    pub(super) fn finish(mut self) -> Result<Draft> {
        let sampled = self.parts.in_draft();
        if let Some(image) = self.kernel.image.filter(|image| sampled.contains(image)) {
            let (id, text) = (self.mapping_id(image), "its list of symbols has no lines");
            self.draft.causes.insert((id, Lack::Line), Cause::new(text, Supply::Vmlinux));
        }
        self.tell_agent_of(sampled);
        self.jit_files.tell(self.agent, &mut self.draft);
        naming::name_locations(&mut self.draft, self.agent, self.options)?;
        Ok(self.draft)
    }
}
