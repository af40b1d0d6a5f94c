//! What a recording says of itself: its events, its machine and its binaries' build ids.
//!
//! A file has its events before its records, and all else in *features* after them. A pipe has both
//! as its first records.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use foldhash::HashMap;

use super::event::{Event, Events};
use super::fields::Fields;
use super::owner::Mode;
use super::record::RecordHeader;
use crate::binary_names::KERNEL;
use crate::error::{Error, Result};
use crate::profile::text_of;

/// The magic number, and the size of the header.
pub(super) const PIPE_HEADER_SIZE: u64 = 16;
const FILE_HEADER_SIZE: u64 = 104;
/// An offset and a size.
const SECTION_SIZE: u64 = 16;
const MAX_SECTION_SIZE: u64 = 256 << 20;

/// The numbers of the features that are read.
const BUILD_IDS: u64 = 2;
const HOST_NAME: u64 = 3;
const OS_RELEASE: u64 = 4;
const ARCHITECTURE: u64 = 6;
const EVENT_NAMES: u64 = 12;
const FOLDER_FORMAT: u64 = 24;

const HAS_BUILD_ID_SIZE: u16 = 1 << 15;
const MAX_BUILD_ID_SIZE: usize = 20;

#[derive(Default)]
pub(super) struct Header {
    pub(super) events: Events,
    pub(super) host_name: Vec<u8>,
    pub(super) os_release: Vec<u8>,
    /// As `uname -m` gives it.
    pub(super) architecture: Vec<u8>,
    /// The builds that perf found at each path when the recording had ended.
    build_ids: HashMap<Vec<u8>, Vec<Vec<u8>>>,
}

/// Where the parts of a file lie.
pub(super) struct Layout {
    pub(super) records: Range<u64>,
    /// A bit for each feature that it has.
    features: u64,
}

impl Header {
    /// Reads a file's events.
    pub(super) fn of_file(file: &File) -> Result<(Self, Layout)> {
        let bytes = read(file, 0..FILE_HEADER_SIZE, "its header")?;
        let mut fields = Fields(&bytes[PIPE_HEADER_SIZE as usize..]);
        let (entry_size, entries) = (fields.u64()?, section(&mut fields)?);
        let (records, _event_types) = (section(&mut fields)?, section(&mut fields)?);
        let layout = Layout { records, features: fields.u64()? };
        if layout.features >> FOLDER_FORMAT & 1 == 1 {
            return Err(Error::unsupported(
                "its samples lie in other files, as `perf record --threads` leaves them; \
                 `perf inject -i FOLDER -o - >FILE` joins them",
            ));
        }
        if entry_size <= SECTION_SIZE {
            return Err(Error::malformed("its events have no size").at_byte(PIPE_HEADER_SIZE));
        }

        let mut header = Self::default();
        for entry in read(file, entries.clone(), "its events")?.chunks(entry_size as usize) {
            let mut add_event = || {
                let event = Event::parse(&mut Fields(entry))?;
                let ids = section(&mut Fields(&entry[entry.len() - SECTION_SIZE as usize..]))?;
                header.events.add(event, Fields(&read(file, ids, "its events' ids")?).last_words())
            };
            add_event().map_err(|error| error.at_byte(entries.start))?;
        }
        Ok((header, layout))
    }

    /// Reads a file's features. A table of their places follows the records.
    pub(super) fn read_features(&mut self, file: &File, layout: &Layout) -> Result<()> {
        let (what, start) = ("its build ids and other features", layout.records.end);
        let size = u64::from(layout.features.count_ones()) * SECTION_SIZE;
        let table = read(file, start..start.saturating_add(size), what)?;
        let mut table = Fields(&table);
        for feature in (0..64).filter(|bit| layout.features >> bit & 1 == 1) {
            let place = section(&mut table)?;
            if matches!(feature, BUILD_IDS | HOST_NAME | OS_RELEASE | ARCHITECTURE | EVENT_NAMES) {
                let bytes = read(file, place.clone(), what)?;
                self.add_feature(feature, Fields(&bytes))
                    .map_err(|error| error.at_byte(place.start))?;
            } else {
                require(file, &place, what)?;
            }
        }
        Ok(())
    }

    pub(super) fn add_feature(&mut self, feature: u64, mut fields: Fields<'_>) -> Result<()> {
        match feature {
            HOST_NAME => self.host_name = fields.sized_text()?.to_vec(),
            OS_RELEASE => self.os_release = fields.sized_text()?.to_vec(),
            ARCHITECTURE => self.architecture = fields.sized_text()?.to_vec(),
            EVENT_NAMES => {
                let (count, attr_size) = (fields.u32()?, fields.u32()?);
                for event in self.events.list.iter_mut().take(count as usize) {
                    let (_attr, id_count) = (fields.bytes(attr_size.into())?, fields.u32()?);
                    event.name = text_of(fields.sized_text()?).into_owned();
                    fields.words(id_count.into())?;
                }
            }
            BUILD_IDS => {
                while !fields.0.is_empty() {
                    let header = RecordHeader::parse(&mut fields)?;
                    self.add_build_id(header, Fields(fields.bytes(header.body_size.into())?))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn add_build_id(
        &mut self,
        header: RecordHeader,
        mut fields: Fields<'_>,
    ) -> Result<()> {
        let (_pid, padded) = (fields.u32()?, fields.bytes(24)?);
        let has_size = header.misc & HAS_BUILD_ID_SIZE != 0;
        let size = if has_size { padded[MAX_BUILD_ID_SIZE].into() } else { MAX_BUILD_ID_SIZE };
        let (id, path) = (&padded[..size.min(MAX_BUILD_ID_SIZE)], fields.last_text());
        let path = match header.mode() {
            Mode::Guest => return Ok(()),
            // perf lists the kernel under the path of a vmlinux, if it has found one.
            Mode::Kernel if bstr::ByteSlice::contains_str(path, "vmlinu") => KERNEL.as_bytes(),
            Mode::Kernel | Mode::User => path,
        };
        let ids = self.build_ids.entry(path.to_vec()).or_default();
        if ids.len() < 2 && !ids.iter().any(|known| known == id) {
            ids.push(id.to_vec());
        }
        Ok(())
    }

    /// An address inside the call that `return_address` returns from.
    pub(super) fn call_address(&self, return_address: u64) -> u64 {
        // An Arm machine may run Thumb code, whose return addresses are one too high.
        let may_be_thumb = self.architecture.starts_with(b"a") && return_address & 1 == 1;
        return_address.saturating_sub(if may_be_thumb { 2 } else { 1 })
    }

    /// The build id of the binary at `path`, unless it lists several, as it may for containers.
    pub(super) fn build_id(&self, path: &[u8]) -> Option<&[u8]> {
        if let [only] = &self.build_ids.get(path)?[..] { Some(only) } else { None }
    }
}

fn section(fields: &mut Fields<'_>) -> Result<Range<u64>> {
    let (offset, size) = (fields.u64()?, fields.u64()?);
    Ok(offset..offset.saturating_add(size))
}

/// `what` names the part for a message.
fn read(file: &File, part: Range<u64>, what: &str) -> Result<Vec<u8>> {
    require(file, &part, what)?;
    if part.end - part.start > MAX_SECTION_SIZE {
        return Err(Error::malformed(format_args!("over 256 MiB for {what}")).at_byte(part.start));
    }
    let mut bytes = vec![0; (part.end - part.start) as usize];
    file.read_exact_at(&mut bytes, part.start)?;
    Ok(bytes)
}

fn require(file: &File, part: &Range<u64>, what: &str) -> Result<()> {
    let size = file.metadata()?.len();
    if part.end > size {
        return Err(Error::truncated(format_args!("the file ends before {what}")).at_byte(size));
    }
    Ok(())
}
