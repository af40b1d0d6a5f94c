use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;
use serde_json::json;
use symarc::{Frame, Frames, printable, readable_name};

use crate::json;

/// Answers are spelled in pieces of this many: little enough text to stay in a core's cache.
const PIECE: usize = 128;
/// This many pieces are spelled at once, and then written.
const PIECES_AT_ONCE: usize = 32;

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
    /// Demangling costs a hundred times what a frame's lookup does, so each name is spelled once.
    names: HashMap<Place, Box<str>>,
}

impl Printer {
    pub(super) fn new(is_json: bool, demangles: bool) -> Self {
        Self { is_json, demangles, names: HashMap::default() }
    }

    /// For when an index may have been closed, and another may come to lie in its place.
    pub(super) fn forget_names(&mut self) {
        self.names.clear();
    }

    /// Whether any of them has frames.
    pub(super) fn print(
        &mut self,
        answers: &[Answer<'_>],
        out: &mut dyn Write,
    ) -> io::Result<bool> {
        self.spell_new_names(answers);
        let mut texts: [Vec<u8>; PIECES_AT_ONCE] = Default::default();
        for answers in answers.chunks(PIECE * PIECES_AT_ONCE) {
            let spell = |(text, piece): (&mut Vec<u8>, &[Answer<'_>])| {
                text.clear();
                piece.iter().try_for_each(|answer| self.spell(answer, text))
            };
            // One address on a pipe should not wait for threads to start.
            if answers.len() <= PIECE {
                spell((&mut texts[0], answers))?;
            } else {
                texts.par_iter_mut().zip(answers.par_chunks(PIECE)).try_for_each(spell)?;
            }
            texts[..answers.len().div_ceil(PIECE)]
                .iter()
                .try_for_each(|text| out.write_all(text))?;
        }
        Ok(answers.iter().any(|answer| answer.frames.clone().next().is_some()))
    }

    fn spell_new_names(&mut self, answers: &[Answer<'_>]) {
        let names =
            answers.iter().flat_map(|answer| answer.frames.clone()).map(|frame| frame.function);
        let mut new: HashMap<Place, &[u8]> = names.map(|name| (place_of(name), name)).collect();
        new.retain(|place, _| !self.names.contains_key(place));
        let spell = |(&place, &name): (&Place, &&[u8])| {
            let shown = if self.demangles { readable_name(name) } else { name.into() };
            let text = if self.is_json {
                json::text(&shown)
            } else {
                printable(or_unknown(&shown)).to_string()
            };
            (place, text.into_boxed_str())
        };
        let spelled: Vec<_> = if new.len() <= PIECE {
            new.iter().map(spell).collect()
        } else {
            new.par_iter().map(spell).collect()
        };
        self.names.extend(spelled);
    }

    fn name(&self, frame: &Frame<'_>) -> &str {
        self.names.get(&place_of(frame.function)).map_or("??", |name| name)
    }

    fn spell(&self, answer: &Answer<'_>, text: &mut Vec<u8>) -> io::Result<()> {
        if self.is_json {
            return self.spell_json(answer, text);
        }
        let mut frames = answer.frames.clone();
        for frame in [frames.next().unwrap_or_default()].into_iter().chain(frames) {
            text.extend_from_slice(self.name(&frame).as_bytes());
            write!(text, "\n{}", printable(or_unknown(frame.file)))?;
            for number in [frame.line, frame.column] {
                text.push(b':');
                text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
            }
            text.push(b'\n');
        }
        text.write_all(b"\n")
    }

    fn spell_json(&self, answer: &Answer<'_>, text: &mut Vec<u8>) -> io::Result<()> {
        let frames = answer.frames.clone().map(|frame| {
            json!({
                "function": self.name(&frame),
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
            text,
            &json!({"address": address, "module": module, "frames": Vec::from_iter(frames)}),
        )
    }
}

fn or_unknown(text: &[u8]) -> &[u8] {
    if text.is_empty() { b"??" } else { text }
}
