use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use serde_json::json;
use symarc::{Frame, Frames, printable, readable_name};

use super::spellings::Spellings;
use crate::json;

/// Answers are spelled in pieces of this many: little enough text to stay in a core's cache.
const PIECE: usize = 64;
/// This many pieces are spelled at once, and then written.
const PIECES_AT_ONCE: usize = 32;

pub(super) struct Answer<'a> {
    /// `None` for a line that is no address.
    pub(super) address: Option<u64>,
    pub(super) module: Option<&'a Path>,
    pub(super) frames: Frames<'a>,
}

pub(super) struct Printer {
    is_json: bool,
    demangles: bool,
    functions: Spellings,
    files: Spellings,
}

impl Printer {
    pub(super) fn new(is_json: bool, demangles: bool) -> Self {
        Self { is_json, demangles, functions: Spellings::default(), files: Spellings::default() }
    }

    /// For when an index may have been closed, and another may come to lie in its place.
    pub(super) fn forget_names(&mut self) {
        *self = Self::new(self.is_json, self.demangles);
    }

    /// Prints the answers at positions below `count`, and says whether any of them has frames.
    pub(super) fn print<'a>(
        &mut self,
        count: usize,
        answer: &(dyn Fn(usize) -> Answer<'a> + Sync),
        out: &mut dyn Write,
    ) -> io::Result<bool> {
        let (mut pieces, mut is_any_found) = (Vec::<Piece<'a>>::new(), false);
        for first in (0..count).step_by(PIECE * PIECES_AT_ONCE) {
            pieces.resize_with((count - first).div_ceil(PIECE).min(PIECES_AT_ONCE), Piece::default);
            for_each(&mut pieces, |(number, piece)| {
                piece.gather((first + number * PIECE..count).take(PIECE).map(answer));
                Ok(())
            })?;
            self.learn(pieces.iter().flat_map(|piece| &piece.frames));
            for_each(&mut pieces, |(_, piece)| piece.spell(self))?;
            pieces.iter().try_for_each(|piece| out.write_all(&piece.text))?;
            is_any_found |= pieces.iter().any(|piece| !piece.frames.is_empty());
        }
        Ok(is_any_found)
    }

    fn learn<'a>(&mut self, frames: impl Iterator<Item = &'a Frame<'a>> + Clone) {
        let Self { is_json, demangles, .. } = *self;
        let spell = |text: &[u8]| match text {
            _ if is_json => json::text(text),
            [] => "??".to_owned(),
            _ => printable(text).to_string(),
        };
        self.files.learn(frames.clone().map(|frame| frame.file), spell);
        self.functions.learn(frames.map(|frame| frame.function), |name| {
            if demangles { spell(&readable_name(name)) } else { spell(name) }
        });
    }

    fn spell_text(&self, frames: &[Frame<'_>], text: &mut Vec<u8>) -> io::Result<()> {
        if frames.is_empty() {
            text.extend_from_slice(b"??\n??:0:0\n");
        }
        for frame in frames {
            let [mut line, mut column] = [itoa::Buffer::new(); 2];
            let (function, file) = (self.functions.of(frame.function), self.files.of(frame.file));
            for part in [
                function,
                "\n",
                file,
                ":",
                line.format(frame.line),
                ":",
                column.format(frame.column),
                "\n",
            ] {
                text.extend_from_slice(part.as_bytes());
            }
        }
        text.write_all(b"\n")
    }

    fn spell_json(
        &self,
        answer: &Answer<'_>,
        frames: &[Frame<'_>],
        text: &mut Vec<u8>,
    ) -> io::Result<()> {
        let frames = frames.iter().map(|frame| {
            json!({
                "function": self.functions.of(frame.function),
                "mangled": json::text(frame.function),
                "file": self.files.of(frame.file),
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

/// What one thread works on at a time.
#[derive(Default)]
struct Piece<'a> {
    /// Each with the place of its frames in `frames`.
    answers: Vec<(Answer<'a>, Range<usize>)>,
    frames: Vec<Frame<'a>>,
    text: Vec<u8>,
}

impl<'a> Piece<'a> {
    fn gather(&mut self, answers: impl Iterator<Item = Answer<'a>>) {
        self.answers.clear();
        self.frames.clear();
        for mut answer in answers {
            let start = self.frames.len();
            self.frames.extend(&mut answer.frames);
            self.answers.push((answer, start..self.frames.len()));
        }
    }

    fn spell(&mut self, printer: &Printer) -> io::Result<()> {
        self.text.clear();
        self.answers.iter().try_for_each(|(answer, frames)| {
            let frames = &self.frames[frames.clone()];
            if printer.is_json {
                printer.spell_json(answer, frames, &mut self.text)
            } else {
                printer.spell_text(frames, &mut self.text)
            }
        })
    }
}

/// One address on a pipe should not wait for threads to start.
fn for_each<'a>(
    pieces: &mut [Piece<'a>],
    work: impl Fn((usize, &mut Piece<'a>)) -> io::Result<()> + Send + Sync,
) -> io::Result<()> {
    match pieces {
        [only] => work((0, only)),
        _ => pieces.par_iter_mut().enumerate().try_for_each(work),
    }
}
