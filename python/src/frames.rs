//! The frames of many addresses.
//!
//! Making a Python object takes far longer than a lookup, and needs the GIL. So the lookups, the
//! demangling and the search for repeats are done first, without it. Equal frames then share one
//! object, and so do equal lists of them.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use symarc::{Frame, Frames, NameCache};

use crate::distinct::Distinct;
use crate::value::{text, value};

/// A profile has the same few names over and over, also from one call to the next.
static NAMES: NameCache = NameCache::new(32 << 20);

#[derive(Default)]
pub(crate) struct FrameLists<'a> {
    /// Names and files.
    texts: Distinct<Vec<u8>>,
    frames: Vec<NumberedFrame<'a>>,
    /// Each holds positions in `frames`.
    lists: Distinct<Vec<usize>>,
    /// For each address, a position in `lists`.
    answers: Vec<usize>,
}

/// A frame, with the positions of its texts.
struct NumberedFrame<'a> {
    frame: Frame<'a>,
    readable: usize,
    mangled: usize,
    file: usize,
}

impl<'a> FrameLists<'a> {
    pub(crate) fn new(answers: impl IntoIterator<Item = Frames<'a>>) -> Self {
        let mut all = Self::default();
        let mut frames = Distinct::default();
        let mut list = Vec::new();
        for answer in answers {
            list.clear();
            list.extend(answer.map(|frame| frames.number_of(&frame)));
            all.answers.push(all.lists.number_of(list.as_slice()));
        }
        for frame in frames.values {
            all.frames.push(NumberedFrame {
                frame,
                readable: NAMES.with_readable_name(frame.function, |it| all.texts.number_of(it)),
                mangled: all.texts.number_of(frame.function),
                file: all.texts.number_of(frame.file),
            });
        }
        all
    }

    /// A tuple of `Frame` for each address.
    pub(crate) fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let texts = self.texts.values.iter().map(|bytes| text(py, bytes));
        let texts = texts.collect::<PyResult<Vec<_>>>()?;
        let mut frames = Vec::new();
        for &NumberedFrame { frame, readable, mangled, file } in &self.frames {
            frames.push(value!(
                py,
                "symarc._data",
                Frame {
                    function: &texts[readable],
                    mangled: &texts[mangled],
                    file: &texts[file],
                    line: frame.line,
                    column: frame.column,
                    inlined: frame.is_inlined,
                    start_line: frame.start_line,
                    discriminator: frame.discriminator,
                }
            )?);
        }
        let mut lists = Vec::new();
        for list in &self.lists.values {
            lists.push(PyTuple::new(py, list.iter().map(|&number| &frames[number]))?);
        }
        Ok(self.answers.iter().map(|&number| lists[number].clone()).collect())
    }
}
