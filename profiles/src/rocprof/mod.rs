//! Reads the PC samples in rocprofv3's JSON, as a stream.
//!
//! A sample has no stack, only a *code object* and an offset. Its address is that offset plus the code
//! object's `load_base`, and the ELF file's own address is that less `load_delta`. A code object that
//! was loaded from memory is gone with its process, so its samples get the name of their *kernel*.

mod document;
mod sampled_object;

use std::io::BufReader;

use foldhash::HashMap;
use serde::de::DeserializeSeed;
use serde_json::error::Category;
use symarc::Position;

use crate::error::{Error, Result};
use crate::input::{Input, as_utf8};
use crate::naming;
use crate::options::Options;
use crate::profile::Draft;
use crate::summary::{Cause, Lack};
use document::{Process, Reader, WaveState};
use sampled_object::{Naming, SampledObject};

const REASON_PREFIX: &str = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_";
const TYPE_PREFIX: &str = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_";

pub(crate) fn read(input: Input, options: &Options) -> Result<Draft> {
    let text = BufReader::with_capacity(256 << 10, as_utf8(options.watch(input.bytes, input.size)));
    let (mut json, mut processes) = (serde_json::Deserializer::from_reader(text), Vec::new());
    let read = Reader::new(&mut processes).deserialize(&mut json).and_then(|()| json.end());

    let mut draft = Draft::new();
    draft.summary.damage = options.forgive(read.map_err(of_json))?;
    if processes.iter().all(|process| process.samples.is_empty()) {
        let note = "it has no PC samples; rocprofv3 takes them with `--pc-sampling-beta-enabled`";
        draft.summary.notes.push(note.to_owned());
    }
    let column = draft.add_column("samples", "count");
    draft.add_event("samples".to_owned(), "samples".to_owned(), column);
    draft.count_columns.push(column);

    let agent = naming::agent(options.loader.clone(), options)?;
    for process in &processes {
        add_samples(&mut draft, process, column, (&agent, options, input.modified));
    }
    naming::name_locations(&mut draft, &agent, options)?;
    Ok(draft)
}

fn of_json(error: serde_json::Error) -> Error {
    let position = Position::Text { line: error.line() as u64, column: error.column() as u64 };
    let text = error.to_string();
    match error.classify() {
        Category::Io => Error::from(std::io::Error::from(error)),
        Category::Eof => Error::truncated("the file ends too soon").at(position),
        Category::Syntax | Category::Data => {
            Error::malformed(text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause))
                .at(position)
        }
    }
}

fn add_samples(draft: &mut Draft, process: &Process, column: usize, naming: Naming<'_>) {
    let objects = process.code_objects.iter().filter(|object| object.code_object_id != 0);
    let objects = HashMap::from_iter(objects.map(|object| (object.code_object_id, object)));
    let mut opened = HashMap::default();
    for (sample, &count) in &process.samples {
        let location = if let Some(object) = objects.get(&sample.pc.code_object_id) {
            let open = || SampledObject::open(object, &process.kernels, draft, naming);
            opened.entry(object.code_object_id).or_insert_with(open).location(sample, draft)
        } else {
            let cause = Cause::new("rocprofv3 knew no code object at the address", None);
            draft.causes.insert((0, Lack::Name), cause);
            draft.location(0, sample.pc.code_object_offset)
        };
        let label = match &sample.state {
            WaveState::Unknown => None,
            WaveState::Issued { instruction_type: kind } => {
                Some(("instruction_type", kind.trim_start_matches(TYPE_PREFIX).as_bytes()))
            }
            WaveState::Stalled { reason } => {
                Some(("stall_reason", reason.trim_start_matches(REASON_PREFIX).as_bytes()))
            }
        };
        let labels = draft.labels(label);
        draft.add(&mut vec![location], labels, &[(column, count)]);
    }
}
