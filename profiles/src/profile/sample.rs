//! A sample and its frames, as callers see them.

use std::fmt;

use super::event::Event;
use super::proto;
use crate::binary_names::KERNEL;

/// One stack of a [`Profile`](crate::Profile), with its labels and its values.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub(super) profile: &'a proto::Profile,
    pub(super) proto: &'a proto::Sample,
}

/// One function on a stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// Its demangled name, or empty.
    pub function: &'a str,
    /// The source file, or empty.
    pub file: &'a str,
    /// The line, or 0.
    pub line: u32,
    /// The column, or 0.
    pub column: u32,
    /// Whether the function is inlined into the next frame's.
    pub is_inlined: bool,
    /// The path of its binary as it was recorded, or empty.
    pub binary: &'a str,
    /// Where a process had the instruction. A caller's address lies inside its call.
    pub address: u64,
}

/// The value of a sample's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label<'a> {
    /// Such as a command's name or a stall reason.
    Text(&'a str),
    /// Such as the size of an allocation.
    Number(i64),
}

impl<'a> Sample<'a> {
    /// Its frames, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = Frame<'a>> + use<'a> {
        let profile = self.profile;
        self.proto.location_ids.iter().flat_map(|&id| frames_at(profile, profile.location(id)))
    }

    /// Its value for one of its profile's events.
    pub fn value(&self, event: &Event) -> i64 {
        self.proto.values.get(event.column).copied().unwrap_or(0)
    }

    /// Its labels, each with its key.
    pub fn labels(&self) -> impl Iterator<Item = (&'a str, Label<'a>)> + use<'a> {
        let profile = self.profile;
        self.proto.labels.iter().map(|label| match label.text {
            0 => (profile.text(label.key), Label::Number(label.number)),
            text => (profile.text(label.key), Label::Text(profile.text(text))),
        })
    }
}

impl Frame<'_> {
    /// Its function, or else the name of its binary in brackets.
    pub(super) fn title(&self) -> String {
        match (self.function, self.binary) {
            ("", "") => "[unknown]".to_owned(),
            ("", binary) if binary.starts_with('[') => binary.to_owned(),
            ("", binary) => format!("[{}]", binary.rsplit('/').next().unwrap_or(binary)),
            (function, _) => function.to_owned(),
        }
    }
}

/// Innermost first, and at least one.
pub(super) fn frames_at<'a>(
    profile: &'a proto::Profile,
    location: &'a proto::Location,
) -> impl DoubleEndedIterator<Item = Frame<'a>> {
    let binary = profile.mapping(location.mapping_id).map_or("", |found| profile.text(found.path));
    // perf adds the name of a symbol.
    let binary = if binary.starts_with(KERNEL) { KERNEL } else { binary };
    let bare = Frame { binary, address: location.address, ..Frame::default() };
    let named = location.lines.iter().enumerate().map(move |(depth, line)| {
        let function = profile.function(line.function_id).copied().unwrap_or_default();
        Frame {
            function: profile.text(function.name),
            file: profile.text(function.file),
            line: line.line.try_into().unwrap_or(0),
            column: line.column.try_into().unwrap_or(0),
            is_inlined: depth + 1 < location.lines.len(),
            ..bare
        }
    });
    named.chain(location.lines.is_empty().then_some(bare))
}

impl fmt::Debug for Sample<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sample")
            .field("frames", &Vec::from_iter(self.frames()))
            .field("labels", &Vec::from_iter(self.labels()))
            .field("values", &self.proto.values)
            .finish()
    }
}
