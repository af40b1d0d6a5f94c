//! Checks a profile's ids and references, and mends them for salvage.

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::profile::proto;

/// Makes each id its item's position, and each reference lead somewhere.
#[derive(Default)]
pub(super) struct Mender {
    first_fault: Option<String>,
}

/// The new id of each item of one list, by its old one.
type Ids = HashMap<u64, u64>;

impl Mender {
    /// The profile is sound afterwards, even if this gives the error of what was wrong with it.
    pub(super) fn mend(mut self, profile: &mut proto::Profile) -> Result<()> {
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
