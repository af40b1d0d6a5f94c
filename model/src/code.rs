//! What the profiler calls the code that it selects or samples.

use std::borrow::Cow;

use crate::{Sample, SampleInfo, Selection, Text};

/// A function or a line. The profiler groups experiments by this, and a `.coz` file says no more.
///
/// ```
/// use symarc_model::{Code, Selection};
///
/// let mut selection = Selection::default();
/// (selection.info.function, selection.info.file) = ("_Z5solvev".into(), "a.cpp".into());
/// selection.info.line = 7;
/// assert_eq!(*selection.code().name(), *b"a.cpp:7");
/// selection.symbol_address = 0x1000;
/// assert_eq!(*selection.code().name(), *b"solve()");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code<'a> {
    /// A whole function, mangled or not.
    Function(&'a Text),
    /// A file, and one of its lines.
    Line(&'a Text, u32),
}

impl<'a> Code<'a> {
    /// The profiler's name for it: the demangled function, or `FILE:LINE`.
    pub fn name(self) -> Cow<'a, [u8]> {
        match self {
            Self::Function(function) => function.demangled().into(),
            Self::Line(file, line) => {
                [file, &b":"[..], itoa::Buffer::new().format(line).as_bytes()].concat().into()
            }
        }
    }
}

impl Selection {
    /// Its function if it has a `symbol_address`, and otherwise its line.
    pub fn code(&self) -> Code<'_> {
        if self.symbol_address > 0 {
            Code::Function(&self.info.function)
        } else {
            Code::Line(&self.info.file, self.info.line)
        }
    }
}

impl Sample {
    /// Its line if that is known, and otherwise its function.
    pub fn code(&self) -> Code<'_> {
        let (function, file, line) = match &self.info {
            SampleInfo::Symbol(symbol) => (&symbol.function, &symbol.file, symbol.line),
            SampleInfo::Frame(frame) => (&frame.function, &frame.file, frame.line),
        };
        if !file.is_empty() && line > 0 { Code::Line(file, line) } else { Code::Function(function) }
    }
}
