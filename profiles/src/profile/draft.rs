//! A profile that is being read and named.

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use symarc::{MappingRecord, printable, readable_name};

use super::{Event, Profile, gaps, proto};
use crate::summary::{Cause, Gaps, Lack, Summary};

pub(crate) struct Draft {
    /// The id of each mapping, location and function is its position, counted from 1.
    pub(crate) proto: proto::Profile,
    /// The columns that count samples. If there are none, each stack counts as one.
    pub(crate) count_columns: Vec<usize>,
    pub(crate) root_label: Option<i64>,
    pub(crate) summary: Summary,
    pub(crate) gaps: Gaps,
    /// Why a mapping's frames lack something, by its id.
    pub(crate) causes: HashMap<(u64, Lack), Cause>,
    /// The ids of the locations that have no name for another cause than their mapping's.
    pub(crate) own_causes: HashMap<u64, Cause>,
    /// The mappings whose locations have their binary's own addresses, by their ids.
    pub(crate) unplaced: HashMap<u64, MappingRecord>,
    events: Vec<Event>,
    strings: HashMap<Box<str>, i64>,
    /// By mangled name, file and first line.
    functions: HashMap<(i64, i64, u32), u64>,
    /// By mapping, address and version.
    locations: HashMap<(u64, u64, usize), u64>,
    label_sets: IndexSet<Vec<proto::Label>, RandomState>,
    /// The values of each stack. Its key is its locations, and then the number of its set of labels.
    stacks: IndexMap<Box<[u64]>, Vec<i64>, RandomState>,
}

/// pprof's texts are UTF-8, so other bytes show as `\xNN`.
pub(crate) fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| printable(bytes).to_string().into(), Cow::Borrowed)
}

/// A frame that has only a name.
pub(crate) fn frame_named(function: &[u8]) -> symarc::Frame<'_> {
    let mut frame = symarc::Frame::default();
    frame.function = function;
    frame
}

impl Draft {
    pub(crate) fn new() -> Self {
        Self::of(proto::Profile { strings: vec![String::new()], ..Default::default() })
    }

    /// Goes on with a profile whose ids and references have been checked.
    pub(crate) fn of(proto: proto::Profile) -> Self {
        // Of equal texts the first wins, so that the empty one is 0.
        let texts = proto.strings.iter().enumerate().rev();
        Self {
            strings: texts
                .map(|(position, text)| (text.as_str().into(), position as i64))
                .collect(),
            proto,
            count_columns: Vec::new(),
            root_label: None,
            summary: Summary::default(),
            gaps: Gaps::default(),
            causes: HashMap::default(),
            own_causes: HashMap::default(),
            unplaced: HashMap::default(),
            events: Vec::new(),
            functions: HashMap::default(),
            locations: HashMap::default(),
            label_sets: IndexSet::default(),
            stacks: IndexMap::default(),
        }
    }

    /// The position of a text in the string table.
    pub(crate) fn string(&mut self, text: impl AsRef<[u8]>) -> i64 {
        let text = text_of(text.as_ref());
        if let Some(&position) = self.strings.get(&*text) {
            return position;
        }
        let position = self.proto.strings.len() as i64;
        self.strings.insert(text.as_ref().into(), position);
        self.proto.strings.push(text.into_owned());
        position
    }

    /// Adds a column, and gives its number.
    pub(crate) fn add_column(&mut self, name: &str, unit: &str) -> usize {
        let column = proto::ValueType { name: self.string(name), unit: self.string(unit) };
        self.proto.sample_types.push(column);
        self.proto.sample_types.len() - 1
    }

    /// The first that has any value is the default.
    pub(crate) fn add_event(&mut self, name: String, unit: String, column: usize) {
        self.events.push(Event { name, unit, total: 0, column });
    }

    /// Adds a mapping, and gives its id.
    pub(crate) fn add_mapping(&mut self, mapping: proto::Mapping) -> u64 {
        let id = self.proto.mappings.len() as u64 + 1;
        self.proto.mappings.push(proto::Mapping { id, ..mapping });
        id
    }

    /// The id of the location at an address, which is named later.
    pub(crate) fn location(&mut self, mapping_id: u64, address: u64) -> u64 {
        self.version_of_location(mapping_id, address, 0)
    }

    /// The id of a location that is named now, since its address has had several names. Each name that
    /// it has had must come with its own `number`.
    pub(crate) fn named_location(
        &mut self,
        (mapping_id, address): (u64, u64),
        number: usize,
        frame: symarc::Frame<'_>,
    ) -> u64 {
        let id = self.version_of_location(mapping_id, address, number + 1);
        if self.proto.location(id).lines.is_empty() {
            self.name(id, [frame]);
        }
        id
    }

    fn version_of_location(&mut self, mapping_id: u64, address: u64, version: usize) -> u64 {
        let locations = &mut self.proto.locations;
        *self.locations.entry((mapping_id, address, version)).or_insert_with(|| {
            let id = locations.len() as u64 + 1;
            locations.push(proto::Location { id, mapping_id, address, ..Default::default() });
            id
        })
    }

    /// The number of the set of labels that has these keys and texts.
    pub(crate) fn labels<'a>(
        &mut self,
        labels: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> usize {
        let labels = Vec::from_iter(labels.into_iter().map(|(key, text)| proto::Label {
            key: self.string(key),
            text: self.string(text),
            ..Default::default()
        }));
        self.label_sets.insert_full(labels).0
    }

    /// Adds `value` to a column of the sample with these locations, innermost first, and labels.
    pub(crate) fn add(&mut self, stack: &mut Vec<u64>, labels: usize, values: &[(usize, u64)]) {
        stack.push(labels as u64);
        let position = match self.stacks.get_index_of(&stack[..]) {
            Some(position) => position,
            None => self.stacks.insert_full(stack[..].into(), Vec::new()).0,
        };
        stack.pop();
        let sums = &mut self.stacks[position];
        for &(column, value) in values {
            sums.resize(sums.len().max(column + 1), 0);
            sums[column] = sums[column].saturating_add_unsigned(value);
        }
    }

    /// Gives a location its frames, innermost first.
    pub(crate) fn name<'a>(
        &mut self,
        id: u64,
        frames: impl IntoIterator<Item = symarc::Frame<'a>>,
    ) {
        let lines = Vec::from_iter(frames.into_iter().map(|frame| proto::Line {
            function_id: self.function(&frame),
            line: frame.line.into(),
            column: frame.column.into(),
        }));
        let location = &mut self.proto.locations[id as usize - 1];
        // These keep pprof from looking for the binary.
        if let Some(position) = location.mapping_id.checked_sub(1)
            && !lines.is_empty()
        {
            let mapping = &mut self.proto.mappings[position as usize];
            let has_line = lines.iter().any(|line| line.line != 0);
            mapping.has_functions = true;
            mapping.has_filenames |= has_line;
            mapping.has_line_numbers |= has_line;
            mapping.has_inline_frames |= has_line;
        }
        location.lines = lines;
    }

    fn function(&mut self, frame: &symarc::Frame<'_>) -> u64 {
        let (system_name, file) = (self.string(frame.function), self.string(frame.file));
        let key = (system_name, file, frame.start_line);
        if let Some(&id) = self.functions.get(&key) {
            return id;
        }
        let id = self.proto.functions.len() as u64 + 1;
        let (name, start_line) =
            (self.string(readable_name(frame.function)), frame.start_line.into());
        self.proto.functions.push(proto::Function { id, name, system_name, file, start_line });
        self.functions.insert(key, id);
        id
    }

    /// `input` is the name of what was read.
    pub(crate) fn finish(mut self, input: &Path) -> Profile {
        for (key, mut values) in std::mem::take(&mut self.stacks) {
            let mut location_ids = key.into_vec();
            let labels = location_ids.pop().expect("`add` has put the labels last");
            let labels = self.label_sets[labels as usize].clone();
            values.resize(self.proto.sample_types.len(), 0);
            self.proto.samples.push(proto::Sample { location_ids, values, labels });
        }
        for event in &mut self.events {
            let values = self.proto.samples.iter().map(|sample| sample.values[event.column]);
            event.total = values.fold(0, i64::saturating_add);
        }
        self.events.sort_by_key(|event| event.total == 0);
        gaps::count(&mut self);

        let Self { proto, events, root_label, summary, gaps, .. } = self;
        let damage = summary.damage.map(|error| error.in_file(input));
        let summary = Summary { gaps: gaps.sorted(), damage, ..summary };
        Profile { proto, events, root_label, summary }
    }
}
