//! What a curve is about.

use std::fmt;

use symarc_model::{Code, Selection, Text};

use crate::short_name::shortened;

/// The line or the function that experiments sped up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selected {
    /// `FILE:LINE`, or the demangled function.
    pub name: Text,
    /// Whether the whole function was sped up.
    pub is_function: bool,
    /// The function, as stored. A `.coz` file has none for a line.
    pub function: Text,
    /// The source file. A `.coz` file has none for a function.
    pub file: Text,
    /// The line, or 0.
    pub line: u32,
}

/// A progress point. One that measures both kinds counts as two.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Point {
    /// Its name, demangled.
    pub name: Text,
    /// What it measures.
    pub kind: PointKind,
}

/// What a progress point measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PointKind {
    /// How often it is visited.
    Throughput,
    /// How long a request takes from its arrival to its departure.
    Latency,
}

impl Selected {
    pub(crate) fn of(selection: &Selection) -> Self {
        let (name, is_function) = match selection.code() {
            Code::Function(function) => (function.readable(), true),
            line => (line.name(), false),
        };
        let info = &selection.info;
        let (function, file) = (info.function.clone(), info.file.clone());
        Self { name: name[..].into(), is_function, function, file, line: info.line }
    }

    /// Whether it has both a function and a file.
    pub(crate) fn is_complete(&self) -> bool {
        !self.function.is_empty() && !self.file.is_empty()
    }

    /// Its demangled function in at most `width` printable characters. The innermost arguments of
    /// templates and calls go first.
    pub fn short_function(&self, width: usize) -> String {
        shortened(&self.function.display_readable().to_string(), width)
    }

    /// `FILE:LINE`, or as much of that as is known, in printable characters.
    pub fn place(&self) -> String {
        match self.line {
            0 if self.is_function => self.file.to_string(),
            line => format!("{}:{line}", self.file),
        }
    }
}

/// As `step (throughput)`.
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.kind)
    }
}

impl fmt::Display for PointKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Throughput => "throughput",
            Self::Latency => "latency",
        })
    }
}
