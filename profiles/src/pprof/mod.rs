//! Reads a profile of pprof's, keeps all that it has, and names the locations that have no name.

mod fields;
mod mend;

use std::time::SystemTime;

use symarc::{Agent, MappingRecord, readable_name};

use crate::binary_names::KERNEL;
use crate::error::Result;
use crate::input::Input;
use crate::naming;
use crate::options::Options;
use crate::profile::{Draft, proto};
use crate::summary::{Cause, Lack};
use fields::read_fields;
use mend::Mender;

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
        // A file that is cut off has lost its texts.
        let name = if name.is_empty() { format!("column-{column}") } else { name };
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
    let record = MappingRecord::new(path, start, limit.saturating_sub(start), file_offset);
    let record =
        saved_at.into_iter().fold(record.build_id(&build_id), MappingRecord::mapped_before);
    // pprof makes up such a mapping for a profile that has none, and takes its addresses as they are.
    let has_own_addresses = start == 0 && file_offset == 0 && matches!(limit, 0 | u64::MAX);

    if path.starts_with(KERNEL) {
        agent.add_mapping(Agent::KERNEL, record);
    } else if path.is_empty() && build_id.is_empty() {
        draft.causes.insert((id, Lack::Name), Cause::new("its mapping names no file", None));
    } else if has_own_addresses && !path.is_empty() && !path.starts_with("memory://") {
        draft.unplaced.insert(id, record);
    } else {
        agent.add_mapping(process, record);
    }
    if has_functions {
        draft.causes.insert((id, Lack::Line), Cause::new("the profile has only its names", None));
    }
}
