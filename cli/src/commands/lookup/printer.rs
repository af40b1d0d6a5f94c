use std::io::{self, Write};
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde_json::json;
use symarc::{Frame, Frames, printable, readable_name};

use crate::json;

/// Fewer names than this are not worth waking other threads for.
const MIN_NAMES_PER_THREAD: usize = 64;

pub(super) struct Answer<'a> {
    /// `None` for a line that is no address.
    pub(super) address: Option<u64>,
    pub(super) module: Option<&'a Path>,
    pub(super) frames: Frames<'a>,
}

/// An index holds each text once, so where it lies tells it from the others.
type Place = (usize, usize);

fn place_of(text: &[u8]) -> Place {
    (text.as_ptr().addr(), text.len())
}

pub(super) struct Printer {
    is_json: bool,
    demangles: bool,
    /// Demangling costs a hundred times what a lookup does, so each name is spelled once.
    names: HashMap<Place, String>,
    files: HashMap<Place, String>,
}

impl Printer {
    pub(super) fn new(is_json: bool, demangles: bool) -> Self {
        Self { is_json, demangles, names: HashMap::default(), files: HashMap::default() }
    }

    /// For when an index may have been closed, and another may come to lie in its place.
    pub(super) fn forget_names(&mut self) {
        self.names.clear();
        self.files.clear();
    }

    /// Whether any of them has frames.
    pub(super) fn print(
        &mut self,
        answers: &[Answer<'_>],
        out: &mut dyn Write,
    ) -> io::Result<bool> {
        self.spell_new_names(answers);
        let mut text = Vec::new();
        for answer in answers {
            if self.is_json {
                self.print_json(answer, out)?;
                continue;
            }
            text.clear();
            answer.frames.clone().for_each(|frame| self.append(&mut text, &frame));
            if text.is_empty() {
                self.append(&mut text, &Frame::default());
            }
            text.push(b'\n');
            out.write_all(&text)?;
        }
        Ok(answers.iter().any(|answer| answer.frames.clone().next().is_some()))
    }

    fn spell_new_names(&mut self, answers: &[Answer<'_>]) {
        let mut seen = HashSet::default();
        let names =
            answers.iter().flat_map(|answer| answer.frames.clone()).map(|frame| frame.function);
        let new: Vec<&[u8]> = names
            .filter(|name| !self.names.contains_key(&place_of(name)) && seen.insert(place_of(name)))
            .collect();
        let spell = |&name: &&[u8]| {
            let shown = if self.demangles { readable_name(name) } else { name.into() };
            (place_of(name), if self.is_json { json::text(&shown) } else { or_unknown(&shown) })
        };
        let spelled: Vec<_> = if new.len() < MIN_NAMES_PER_THREAD {
            new.iter().map(spell).collect()
        } else {
            new.par_iter().map(spell).collect()
        };
        self.names.extend(spelled);
    }

    fn append(&mut self, text: &mut Vec<u8>, frame: &Frame<'_>) {
        let name = self.names.get(&place_of(frame.function)).map_or("??", String::as_str);
        let file = self.files.entry(place_of(frame.file)).or_insert_with(|| or_unknown(frame.file));
        let (mut line, mut column) = (itoa::Buffer::new(), itoa::Buffer::new());
        for part in
            [name, "\n", file, ":", line.format(frame.line), ":", column.format(frame.column), "\n"]
        {
            text.extend_from_slice(part.as_bytes());
        }
    }

    fn print_json(&self, answer: &Answer<'_>, out: &mut dyn Write) -> io::Result<()> {
        let frames = answer.frames.clone().map(|frame| {
            json!({
                "function": self.names.get(&place_of(frame.function)),
                "mangled": json::text(frame.function),
                "file": json::text(frame.file),
                "line": frame.line,
                "column": frame.column,
                "inlined": frame.is_inlined,
            })
        });
        let module = answer.module.map(|path| json::text(path.as_os_str().as_encoded_bytes()));
        let address = answer.address.map(json::address);
        json::print(
            out,
            &json!({"address": address, "module": module, "frames": Vec::from_iter(frames)}),
        )
    }
}

fn or_unknown(text: &[u8]) -> String {
    if text.is_empty() { "??".to_owned() } else { printable(text).to_string() }
}
