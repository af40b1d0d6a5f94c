//! Reads pprof's protocol buffer, and keeps all that it has.
//!
//! It is read a *field* at a time, so that an error has a place and what came before it can be kept.

use std::io::{self, BufRead, BufReader, Read};
use std::time::SystemTime;

use foldhash::HashMap;
use prost::Message;
use symarc::{Agent, ErrorKind, MappingRecord, Module, readable_name};

use crate::error::{Error, Result};
use crate::input::Input;
use crate::naming::{self, KERNEL};
use crate::options::Options;
use crate::profile::{Draft, proto, text_of};
use crate::summary::{Cause, Lack};

/// Protocol buffers' wire types.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;
const STRING_TABLE: u64 = 6;

const MAX_FIELD_SIZE: u64 = 16 << 20;
const MAX_MEMORY: usize = 4 << 30;

/// Whether there are bytes that no text has. Each of pprof's messages starts with such a one.
pub(crate) fn has_binary_bytes(bytes: &[u8]) -> bool {
    bytes.iter().any(|&byte| byte < b'\t')
}

/// pprof has no magic number, so this goes by the numbers and the types of the first fields.
pub(crate) fn starts_like(head: &[u8]) -> bool {
    let (mut rest, mut whole_fields) = (head, 0);
    while whole_fields < 8
        && let Ok(Some(key)) = read_key(&mut rest)
    {
        let is_known = matches!(
            (key >> 3, key & 7),
            (1..=6 | 11 | 13, DELIMITED) | (7..=10 | 12..=15, VARINT)
        );
        if !is_known {
            return false;
        }
        if read_value(&mut rest, key, &mut Vec::new()).is_err() {
            break;
        }
        whole_fields += 1;
    }
    whole_fields > 0 && has_binary_bytes(head)
}

pub(crate) fn read(input: Input, options: &Options) -> Result<Draft> {
    let mut profile = proto::Profile::default();
    let read = read_fields(options.watch(input.bytes, input.size), &mut profile);
    let mut damage = options.forgive(read)?;
    let mended = options.forgive(Mender::default().mend(&mut profile))?;
    damage = damage.or(mended);

    let mut draft = Draft::of(profile);
    draft.summary.damage = damage;
    add_events(&mut draft);
    demangle(&mut draft);
    let agent = naming::agent(options.loader.clone(), options)?;
    for position in 0..draft.proto.mappings.len() {
        add_mapping(&mut draft, position, &agent, input.modified);
    }
    naming::name_locations(&mut draft, &agent, options)?;
    Ok(draft)
}

fn read_fields(bytes: impl Read, profile: &mut proto::Profile) -> Result<()> {
    let (mut bytes, mut field) = (BufReader::with_capacity(256 << 10, bytes), Vec::new());
    let (mut offset, mut memory) = (0, 0);
    let mut read_field = |field: &mut Vec<u8>| {
        let Some(key) = read_key(&mut bytes)? else { return Ok(false) };
        let value_start = read_value(&mut bytes, key, field)?;
        memory += field.len();
        if key == STRING_TABLE << 3 | DELIMITED {
            profile.strings.push(text_of(&field[value_start..]).into_owned());
        } else {
            profile.merge(&field[..]).map_err(Error::malformed)?;
        }
        memory += memory_of_last(profile, key >> 3);
        if memory > MAX_MEMORY {
            return Err(Error::new(ErrorKind::Limit, "it takes more than 4 GiB of memory"));
        }
        Ok(true)
    };
    while read_field(&mut field).map_err(|error| error.at_byte(offset))? {
        offset += field.len() as u64;
    }
    Ok(())
}

/// About what the field with this number has just added.
fn memory_of_last(profile: &proto::Profile, number: u64) -> usize {
    let lists = match (number, profile.samples.last(), profile.locations.last()) {
        (2, Some(proto::Sample { location_ids, values, labels }), _) => {
            size_of_val(&location_ids[..]) + size_of_val(&values[..]) + size_of_val(&labels[..])
        }
        (4, _, Some(location)) => size_of_val(&location.lines[..]),
        _ => 0,
    };
    lists + size_of::<proto::Sample>()
}

/// `None` at the end.
fn read_key(bytes: &mut impl BufRead) -> Result<Option<u64>> {
    if bytes.fill_buf()?.is_empty() { Ok(None) } else { read_varint(bytes).map(Some) }
}

fn read_varint(bytes: &mut impl Read) -> Result<u64> {
    leb128::read::unsigned(bytes).map_err(|error| match error {
        leb128::read::Error::IoError(error) => of_reading(error),
        leb128::read::Error::Overflow => Error::malformed("a number has more than 64 bits"),
    })
}

/// Puts the whole field into `field`, with its key, and says where its value starts there.
fn read_value(bytes: &mut impl Read, key: u64, field: &mut Vec<u8>) -> Result<usize> {
    field.clear();
    leb128::write::unsigned(field, key)?;
    let size = match key & 7 {
        FIXED_64 => 8,
        FIXED_32 => 4,
        kind @ (VARINT | DELIMITED) => {
            let number = read_varint(bytes)?;
            leb128::write::unsigned(field, number)?;
            if kind == VARINT { 0 } else { number }
        }
        kind => return Err(Error::malformed(format_args!("a field has the wire type {kind}"))),
    };
    if size > MAX_FIELD_SIZE {
        return Err(Error::malformed(format_args!("a field claims {size} bytes, over 16 MiB")));
    }
    let start = field.len();
    field.resize(start + size as usize, 0);
    bytes.read_exact(&mut field[start..]).map_err(of_reading)?;
    Ok(start)
}

fn of_reading(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::truncated("the file ends inside a field"),
        _ => error.into(),
    }
}

/// Makes each id its item's position, and each reference lead somewhere.
#[derive(Default)]
struct Mender {
    first_fault: Option<String>,
}

/// The new id of each item of one list, by its old one.
type Ids = HashMap<u64, u64>;

impl Mender {
    /// The profile is sound afterwards, even if this gives the error of what was wrong with it.
    fn mend(mut self, profile: &mut proto::Profile) -> Result<()> {
        self.mend_texts(profile);
        let mappings = self.renumber("mapping", profile.mappings.iter_mut().map(|it| &mut it.id));
        let functions =
            self.renumber("function", profile.functions.iter_mut().map(|it| &mut it.id));
        let locations =
            self.renumber("location", profile.locations.iter_mut().map(|it| &mut it.id));
        for (position, location) in profile.locations.iter_mut().enumerate() {
            let holder = ("location", position);
            self.follow(&mut location.mapping_id, "mapping", &mappings, holder);
            for line in &mut location.lines {
                self.follow(&mut line.function_id, "function", &functions, holder);
            }
            // A location with no name at all is named anew.
            if location.lines.iter().all(|line| line.function_id == 0) {
                location.lines.clear();
            }
        }
        self.mend_samples(profile, &locations);
        self.first_fault.map_or(Ok(()), |fault| Err(Error::malformed(fault)))
    }

    fn mend_samples(&mut self, profile: &mut proto::Profile, locations: &Ids) {
        if profile.sample_types.is_empty() {
            self.note(|| "it has no sample type".to_owned());
            profile.sample_types.push(proto::ValueType::default());
        }
        let (columns, unknown) = (profile.sample_types.len(), profile.locations.len() as u64 + 1);
        let mut has_unknown = false;
        for (position, sample) in profile.samples.iter_mut().enumerate() {
            for id in &mut sample.location_ids {
                *id = locations.get(id).copied().unwrap_or_else(|| {
                    self.note(|| format!("sample[{position}]: no location has the id {id}"));
                    has_unknown = true;
                    unknown
                });
            }
        }
        let is_odd = |sample: &proto::Sample| sample.values.len() != columns;
        if let Some(position) = profile.samples.iter().position(is_odd) {
            let found = profile.samples[position].values.len();
            self.note(|| format!("sample[{position}]: expected {columns} values, found {found}"));
            profile.samples.truncate(position);
        }
        profile
            .locations
            .extend(has_unknown.then(|| proto::Location { id: unknown, ..Default::default() }));
    }

    fn mend_texts(&mut self, profile: &mut proto::Profile) {
        let proto::Profile { strings, .. } = profile;
        if strings.first().is_none_or(|first| !first.is_empty()) {
            self.note(|| {
                "its string table is missing, or does not start with an empty text".into()
            });
            *strings = vec![String::new()];
        }
        let count = strings.len() as i64;
        let mut check = |list: &str, position: usize, texts: &mut [&mut i64]| {
            for text in texts.iter_mut().filter(|text| !(0..count).contains(**text)) {
                self.note(|| format!("{list}[{position}]: the string table has no text {text}"));
                **text = 0;
            }
        };
        let types = profile.sample_types.iter_mut().chain(&mut profile.period_type);
        for (position, proto::ValueType { name, unit }) in types.enumerate() {
            check("sample_type", position, &mut [name, unit]);
        }
        for (position, sample) in profile.samples.iter_mut().enumerate() {
            for proto::Label { key, text, unit, .. } in &mut sample.labels {
                check("sample", position, &mut [key, text, unit]);
            }
        }
        for (position, mapping) in profile.mappings.iter_mut().enumerate() {
            check("mapping", position, &mut [&mut mapping.path, &mut mapping.build_id]);
        }
        for (position, function) in profile.functions.iter_mut().enumerate() {
            let proto::Function { name, system_name, file, .. } = function;
            check("function", position, &mut [name, system_name, file]);
        }
        for (position, comment) in profile.comments.iter_mut().enumerate() {
            check("comment", position, &mut [comment]);
        }
        let proto::Profile { drop_frames, keep_frames, default_sample_type, doc_url, .. } = profile;
        check("profile", 0, &mut [drop_frames, keep_frames, default_sample_type, doc_url]);
    }

    fn renumber<'a>(&mut self, list: &str, ids: impl Iterator<Item = &'a mut u64>) -> Ids {
        let mut new_ids = Ids::default();
        for (position, id) in (0..).zip(ids) {
            if *id == 0 || new_ids.insert(*id, position + 1).is_some() {
                self.note(|| format!("{list}[{position}]: its id {id} is 0, or not its own"));
            }
            *id = position + 1;
        }
        new_ids
    }

    /// A reference of 0 stays so.
    fn follow(&mut self, id: &mut u64, list: &str, ids: &Ids, (holder, position): (&str, usize)) {
        let found = ids.get(id).copied();
        if found.is_none() && *id != 0 {
            self.note(|| format!("{holder}[{position}]: no {list} has the id {id}"));
        }
        *id = found.unwrap_or(0);
    }

    fn note(&mut self, fault: impl FnOnce() -> String) {
        self.first_fault.get_or_insert_with(fault);
    }
}

/// The default is the number of samples if it has that, and otherwise what pprof would show.
fn add_events(draft: &mut Draft) {
    let profile = &draft.proto;
    let mut events =
        Vec::from_iter(profile.sample_types.iter().enumerate().map(|(column, kind)| {
            (profile.text(kind.name).to_owned(), profile.text(kind.unit).to_owned(), column)
        }));
    let named = |wanted: &str| events.iter().position(|(name, ..)| name == wanted);
    let count_column = named("samples");
    let default = count_column.or_else(|| named(profile.text(profile.default_sample_type)));
    let default = default.unwrap_or(events.len() - 1);
    events[..=default].rotate_right(1);

    draft.count_columns.extend(count_column);
    for (name, unit, column) in events {
        let unit = if unit == "count" { name.clone() } else { unit };
        draft.add_event(name, unit, column);
    }
}

/// Some producers give a function only its mangled name, in either field.
fn demangle(draft: &mut Draft) {
    for position in 0..draft.proto.functions.len() {
        let function = draft.proto.functions[position];
        let given = if function.name == 0 { function.system_name } else { function.name };
        let readable = readable_name(draft.proto.text(given).as_bytes()).into_owned();
        let name = draft.string(readable);
        let system_name = if function.system_name == 0 { given } else { function.system_name };
        draft.proto.functions[position] = proto::Function { name, system_name, ..function };
    }
}

fn add_mapping(draft: &mut Draft, position: usize, agent: &Agent, saved_at: Option<SystemTime>) {
    let proto::Mapping { id, start, limit, file_offset, path, build_id, has_functions, .. } =
        draft.proto.mappings[position];
    let (path, process) = (draft.proto.text(path), naming::process_of(id));
    // Go's own ids are no hex.
    let build_id = hex::decode(draft.proto.text(build_id)).unwrap_or_default();
    let record = MappingRecord::new(
        naming::recorded_path(path),
        start,
        limit.saturating_sub(start),
        file_offset,
    );
    let record =
        saved_at.into_iter().fold(record.build_id(&build_id), MappingRecord::mapped_before);
    // pprof makes up such a mapping for a profile that has none, and takes its addresses as they are.
    let has_own_addresses = start == 0 && file_offset == 0 && matches!(limit, 0 | u64::MAX);

    if path.starts_with(KERNEL) {
        agent.add_mapping(Agent::KERNEL, record);
    } else if path.is_empty() && build_id.is_empty() {
        draft.causes.insert((id, Lack::Name), Cause::new("its mapping names no file", None));
    } else if has_own_addresses && !path.is_empty() && !path.starts_with("memory://") {
        agent.add_module(process, Module::new(path, (0..u64::MAX).into(), 0));
    } else {
        agent.add_mapping(process, record);
    }
    if has_functions {
        draft.causes.insert((id, Lack::Line), Cause::new("the profile has only its names", None));
    }
}
