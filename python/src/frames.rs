//! The frames of many addresses, as objects.
//!
//! Making a Python object takes far longer than a lookup, and needs the GIL. So the lookups, the
//! demangling and the search for repeats are done first, without it. Equal frames then share one
//! object, and so do equal lists of them.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use symarc::{Frame, Frames, NameCache};

use crate::distinct::Distinct;
use crate::value::{self, text, value};

/// A profile has the same few names over and over, also from one call to the next.
pub(crate) static NAMES: NameCache = NameCache::new(32 << 20);

/// So many addresses are done between two looks for Ctrl-C.
const BATCH_SIZE: usize = 8192;

#[derive(Default)]
pub(crate) struct FrameLists<'a> {
    /// Names and files.
    texts: Distinct<Vec<u8>>,
    frames: Distinct<Frame<'a>>,
    /// For each of the `frames`.
    texts_of_frames: Vec<TextsOfFrame>,
    /// Each holds positions in `frames`.
    lists: Distinct<Vec<usize>>,
    /// For each address, a position in `lists`.
    answers: Vec<usize>,
}

/// Positions in `texts`.
struct TextsOfFrame {
    readable: usize,
    mangled: usize,
    file: usize,
}

impl<'a> FrameLists<'a> {
    /// A tuple of `Frame` for each item.
    pub(crate) fn of_all<'py, 'items, T: Sync>(
        py: Python<'py>,
        items: &'items [T],
        frames_of: impl Fn(&'items T) -> Frames<'a> + Sync,
    ) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let mut lists = Self::default();
        for batch in items.chunks(BATCH_SIZE) {
            py.detach(|| batch.iter().for_each(|item| lists.add(frames_of(item))));
            py.check_signals()?;
        }
        lists.into_python(py)
    }

    pub(crate) fn add(&mut self, answer: Frames<'a>) {
        let list = Vec::from_iter(answer.map(|frame| self.frames.number_of(&frame)));
        self.answers.push(self.lists.number_of(list.as_slice()));
        for new in &self.frames.values[self.texts_of_frames.len()..] {
            self.texts_of_frames.push(TextsOfFrame {
                readable: NAMES.with_readable_name(new.function, |it| self.texts.number_of(it)),
                mangled: self.texts.number_of(new.function),
                file: self.texts.number_of(new.file),
            });
        }
    }

    pub(crate) fn into_python(self, py: Python<'_>) -> PyResult<Vec<Bound<'_, PyTuple>>> {
        let texts = value::all(py, &self.texts.values, |py, bytes| text(py, bytes))?;
        let frames = self.frames.values.iter().zip(&self.texts_of_frames);
        let frames = value::all(py, frames, |py, (frame, numbers)| {
            value!(
                py,
                "symarc",
                Frame {
                    function: &texts[numbers.readable],
                    mangled: &texts[numbers.mangled],
                    file: &texts[numbers.file],
                    line: frame.line,
                    column: frame.column,
                    inlined: frame.is_inlined,
                    start_line: frame.start_line,
                    discriminator: frame.discriminator,
                }
            )
        })?;
        let lists = value::all(py, &self.lists.values, |py, list| {
            PyTuple::new(py, list.iter().map(|&number| &frames[number]))
        })?;
        Ok(self.answers.iter().map(|&number| lists[number].clone()).collect())
    }
}
