//! A code object that has samples, and whether its file or its kernels name them.

use std::path::Path;
use std::time::SystemTime;

use symarc::{AddressKind, Agent, Module, Reason};

use super::document::{CodeObject, Kernel, Sample};
use crate::naming::{cause_of, process_of};
use crate::options::Options;
use crate::profile::{Draft, frame_named, proto};
use crate::summary::{Cause, Lack, Supply};

/// What finds a code object's file, and when the JSON was written.
pub(super) type Naming<'a> = (&'a Agent, &'a Options, Option<SystemTime>);

pub(super) struct SampledObject<'a> {
    object: &'a CodeObject,
    mapping_id: u64,
    /// Its own, in order of address.
    kernels: Vec<&'a Kernel>,
    has_file: bool,
}

impl Kernel {
    fn start(&self) -> u64 {
        self.kernel_address.handle
    }

    fn function(&self) -> &[u8] {
        self.kernel_name.strip_suffix(".kd").unwrap_or(&self.kernel_name).as_bytes()
    }
}

impl<'a> SampledObject<'a> {
    pub(super) fn open(
        object: &'a CodeObject,
        all_kernels: &'a [Kernel],
        draft: &mut Draft,
        naming: Naming<'_>,
    ) -> Self {
        let (start, limit) = (object.load_base, object.load_base.saturating_add(object.load_size));
        let path = draft.string(&object.uri);
        let mapping_id =
            draft.add_mapping(proto::Mapping { start, limit, path, ..Default::default() });
        let is_own = |kernel: &&Kernel| kernel.code_object_id == object.code_object_id;
        let mut kernels = Vec::from_iter(all_kernels.iter().filter(is_own));
        kernels.sort_by_key(|kernel| kernel.start());

        let mut opened = Self { object, mapping_id, kernels, has_file: true };
        if let Err(cause) = opened.open_file(naming) {
            opened.has_file = false;
            draft.causes.insert((mapping_id, Lack::Name), cause.clone());
            draft.causes.insert((mapping_id, Lack::Line), cause);
        }
        opened
    }

    fn open_file(&self, (agent, options, saved_at): Naming<'_>) -> Result<(), Cause> {
        let CodeObject { uri, load_base, load_size, load_delta, .. } = self.object;
        let path = match options.provided.iter().find(|(name, _)| name.as_os_str() == &**uri) {
            Some((_, path)) => path,
            None if uri.starts_with("file://") => Path::new(uri),
            // A `memory://` URI would lead into whatever process has that id now.
            None => return Err(Cause::new("it was loaded from memory", Supply::Binary)),
        };
        let (process, load_delta) = (process_of(self.mapping_id), *load_delta as u64);
        let addresses = *load_base..load_base.saturating_add(*load_size);
        agent.add_module(process, Module::new(path, addresses.into(), load_delta));
        let lookup = |address| agent.lookup(process, address, AddressKind::Instruction);
        if let Some(reason @ Reason::Unreadable(_)) = lookup(*load_base).reason() {
            return Err(cause_of(&reason, uri));
        }

        // The JSON has no build ids, so there are only the file's time and the places of its kernels.
        if let Some(time) = saved_at.filter(|_| !agent.is_vouched_for(Path::new(uri)))
            && agent.has_changed_since(path, time).unwrap_or(true)
        {
            return Err(Cause::new("it has changed since it was recorded", Supply::Binary));
        }
        // Kernels with the same code may share it.
        let is_in_place = |aliases: &[&Kernel]| {
            let stack = lookup(aliases[0].start());
            stack.answer().and_then(|answer| answer.symbol()).is_some_and(|symbol| {
                symbol.address.low == aliases[0].start().wrapping_sub(load_delta)
                    && aliases.iter().any(|kernel| kernel.function() == symbol.function)
            })
        };
        let places = self.kernels.chunk_by(|one, other| one.start() == other.start());
        if places.filter(|aliases| aliases[0].start() != 0).all(is_in_place) {
            return Ok(());
        }
        Err(Cause::new("its kernels are not those that were recorded", Supply::Binary))
    }

    pub(super) fn location(&self, sample: &Sample, draft: &mut Draft) -> u64 {
        let address = self.object.load_base.wrapping_add(sample.pc.code_object_offset);
        match self.kernel_of(sample, address).filter(|_| !self.has_file) {
            Some(position) => {
                let frame = frame_named(self.kernels[position].function());
                draft.named_location((self.mapping_id, address), position, frame)
            }
            None => draft.location(self.mapping_id, address),
        }
    }

    /// The kernel that was running. If that is not known, the last one that starts before the address.
    fn kernel_of(&self, sample: &Sample, address: u64) -> Option<usize> {
        let before =
            self.kernels.partition_point(|kernel| kernel.start() <= address).checked_sub(1);
        let before = before.filter(|&position| self.kernels[position].start() != 0);
        let is_running = |kernel: &&Kernel| Some(kernel.kernel_id) == sample.kernel_id;
        if sample.kernel_id.is_none() || before.is_some_and(|at| is_running(&self.kernels[at])) {
            return before;
        }
        self.kernels.iter().position(is_running)
    }
}
