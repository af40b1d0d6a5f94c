//! A column of texts, in which each distinct one is stored once.

use symarc_model::readable_name;
use symarc_model::stream::{StringId, Strings};

use crate::Stop;
use crate::error::Result;
use crate::job::ordered;

/// Demangling so many names takes a millisecond, which is worth a thread.
const NAMES_PER_TASK: usize = 256;

/// A text for each row, or none. Texts need not be UTF-8.
#[derive(Clone, Debug, Default)]
pub struct TextColumn {
    codes: Vec<i32>,
    strings: Strings,
    sorted: Vec<StringId>,
}

impl TextColumn {
    /// The code of a row that has no text.
    pub const MISSING: i32 = -1;

    /// For each row, the position of its text among the [`texts`](Self::texts).
    pub fn codes(&self) -> &[i32] {
        &self.codes
    }

    /// The distinct texts, sorted. So codes compare as their texts do.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.sorted.iter().map(|&id| self.strings.get(id))
    }

    /// The text of each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&[u8]>> {
        let text_of = |&code| Some(self.strings.get(self.sorted[usize::try_from(code).ok()?]));
        self.codes.iter().map(text_of)
    }
}

/// Numbers the texts as they come.
#[derive(Clone, Debug, Default)]
pub(super) struct TextColumnBuilder {
    /// Positions in `ids`.
    pub(super) codes: Vec<i32>,
    strings: Strings,
    ids: Vec<StringId>,
    /// By the position of an id.
    code_of_id: Vec<i32>,
}

impl TextColumnBuilder {
    pub(super) fn push(&mut self, text: Option<&[u8]>) {
        let code = text.map_or(TextColumn::MISSING, |text| self.code_of(text));
        self.codes.push(code);
    }

    pub(super) fn code_of(&mut self, text: &[u8]) -> i32 {
        let id = self.strings.intern(text);
        self.code_of_id.resize(self.strings.count(), TextColumn::MISSING);
        let code = &mut self.code_of_id[id.position()];
        if *code == TextColumn::MISSING {
            // Memory runs out long before there are 2^31 distinct texts.
            *code = self.ids.len() as i32;
            self.ids.push(id);
        }
        *code
    }

    /// With each text's [`readable_name`] in its place. Several names may have the same one.
    pub(super) fn demangled(self) -> Result<Self> {
        let Self { codes, strings, ids, .. } = self;
        let (mut readable, mut new_codes) = (Self { codes, ..Self::default() }, Vec::new());
        let demangle = |task: &&[StringId]| {
            Vec::from_iter(task.iter().map(|&id| readable_name(strings.get(id))))
        };
        let tasks = Vec::from_iter(ids.chunks(NAMES_PER_TASK));
        ordered::map(&tasks, 0, ordered::SHORT_LEAD, demangle, |_, names| {
            new_codes.extend(names.iter().map(|name| readable.code_of(name)));
            Stop::check()
        })?;
        recode(&mut readable.codes, &new_codes);
        Ok(readable)
    }

    pub(super) fn finish(self) -> TextColumn {
        let Self { mut codes, strings, ids, code_of_id } = self;
        let mut sorted = ids;
        sorted.sort_unstable_by_key(|&id| strings.get(id));
        let mut new_codes = vec![0; sorted.len()];
        for (id, new_code) in sorted.iter().zip(0..) {
            new_codes[code_of_id[id.position()] as usize] = new_code;
        }
        recode(&mut codes, &new_codes);
        TextColumn { codes, strings, sorted }
    }
}

fn recode(codes: &mut [i32], new_codes: &[i32]) {
    for code in codes.iter_mut().filter(|code| **code != TextColumn::MISSING) {
        *code = new_codes[*code as usize];
    }
}
