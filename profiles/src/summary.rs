//! What a run could not name, and why.

use std::fmt::Display;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::error::Error;

/// How well the naming went. It counts a profile's samples, or a log's frames.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// How many there are.
    pub total: u64,
    /// How many have a name, at least in their innermost frame.
    pub named: u64,
    /// What each binary has cost: names first, then callers, then lines, and the most samples first.
    pub gaps: Vec<Gap>,
    /// What else the input has or lacks, such as samples that the kernel has dropped.
    pub notes: Vec<String>,
    /// Where a [salvaged](crate::Options::salvage) profile is cut off or damaged.
    pub damage: Option<Error>,
}

/// Something that one binary's samples lack, for one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// The binary's path as it was recorded, or a name in brackets, such as `[unknown]`.
    pub binary: String,
    /// Its build id, or empty.
    pub build_id: String,
    /// What they lack.
    pub lack: Lack,
    /// How many samples lack it in any frame.
    pub count: u64,
    /// How many of those lack it in their innermost frame.
    pub innermost: u64,
    /// Why, in words.
    pub cause: String,
    /// What would close the gap, if anything.
    pub supply: Option<Supply>,
}

/// What a frame lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lack {
    /// Its function's name.
    Name,
    /// Its callers: the stack could not be unwound past it.
    Callers,
    /// Its source line and its inlined functions.
    Line,
}

/// What would close a [`Gap`]. A program can turn it into advice in its own terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Supply {
    /// The build that was recorded.
    Binary,
    /// That build's debug file.
    DebugFile,
    /// The recorded kernel's `kallsyms`.
    Kallsyms,
    /// The recorded kernel's image, with its debug information.
    Vmlinux,
    /// The process's perf map or jitdump file.
    JitNames,
    /// A recording in a file, with a jitdump of the same clock, so that each sample has the code of its moment.
    JitTimes,
    /// A recording that unwinds by DWARF, or a build with frame pointers.
    BetterUnwinding,
    /// A recording that copies more of each stack.
    LargerStack,
}

/// The part of a [`Gap`] that says why.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cause {
    text: String,
    supply: Option<Supply>,
}

impl Cause {
    pub(crate) fn new(text: impl Display, supply: impl Into<Option<Supply>>) -> Self {
        Self { text: text.to_string(), supply: supply.into() }
    }

    pub(crate) fn no_mapping(supply: Option<Supply>) -> Self {
        Self::new("no mapping holds the address", supply)
    }

    pub(crate) fn no_symbol() -> Self {
        Self::new("no symbol holds the address", Supply::DebugFile)
    }

    pub(crate) fn no_debug_information() -> Self {
        Self::new("no debug information covers the address", Supply::DebugFile)
    }
}

/// Gaps that are being counted, each under a number.
#[derive(Default)]
pub(crate) struct Gaps(IndexMap<GapKey, GapCounts, RandomState>);

#[derive(PartialEq, Eq, Hash)]
struct GapKey {
    binary: String,
    build_id: String,
    lack: Lack,
    cause: Cause,
}

#[derive(Default)]
struct GapCounts {
    anywhere: u64,
    innermost: u64,
}

impl Gaps {
    pub(crate) fn number(
        &mut self,
        binary: &str,
        build_id: &str,
        lack: Lack,
        cause: Cause,
    ) -> usize {
        let key = GapKey { binary: binary.into(), build_id: build_id.into(), lack, cause };
        let entry = self.0.entry(key);
        let number = entry.index();
        entry.or_default();
        number
    }

    pub(crate) fn count(&mut self, number: usize, samples: u64, is_innermost: bool) {
        let GapCounts { anywhere, innermost } = &mut self.0[number];
        *anywhere = anywhere.saturating_add(samples);
        *innermost = innermost.saturating_add(if is_innermost { samples } else { 0 });
    }

    pub(crate) fn sorted(self) -> Vec<Gap> {
        let counted = self.0.into_iter().filter(|(_, counts)| counts.anywhere > 0);
        let mut gaps = Vec::from_iter(counted.map(|(key, counts)| Gap {
            binary: key.binary,
            build_id: key.build_id,
            lack: key.lack,
            count: counts.anywhere,
            innermost: counts.innermost,
            cause: key.cause.text,
            supply: key.cause.supply,
        }));
        gaps.sort_by_key(|gap| (gap.lack, std::cmp::Reverse((gap.innermost, gap.count))));
        gaps
    }
}
