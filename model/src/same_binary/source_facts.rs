//! Compares what two tables say of one function's source: its lines, and what is inlined in it.
//!
//! A **fact** is the answer to a **question**, such as "which line of `a.c` has the code at 0x10?".
//! A question may have several answers, of which a filter may have left any. Only the questions that
//! both tables answer are compared.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::Difference;
use super::layout::Extent;
use crate::fingerprint::{Fingerprint, file_name, fingerprint, head, name_key};
use crate::{Convention, Symbol, Text};

/// A function's name, without a version or a compiler's suffix such as `.cold`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    spelling: Spelling,
    fingerprint: Fingerprint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Spelling {
    Mangled,
    Plain,
    /// Each tool demangles in its own way.
    Demangled,
}

impl Name {
    pub(super) fn of(name: &[u8]) -> Self {
        let start = head(name);
        let spelling = if start.find_byteset(" (:<").is_some() {
            Spelling::Demangled
        } else if start.starts_with(b"_Z") || start.starts_with(b"_R") {
            Spelling::Mangled
        } else {
            Spelling::Plain
        };
        let bare = start.find_byteset("@.").map_or(name, |suffix| &name[..suffix]);
        Self { spelling, fingerprint: fingerprint(name_key(bare)) }
    }

    /// Whether the two names would be equal if they were one function's.
    pub(super) fn is_comparable_to(self, other: Self) -> bool {
        self.spelling == other.spelling && self.spelling != Spelling::Demangled
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    /// On which line does the function start? Each convention means another by that.
    StartLine { is_rocprof: bool },
    /// Which line of this file has the code at this address?
    Line { address: u64, file: Fingerprint },
    /// Which function does this line call, whose code starts at this address?
    Callee { address: u64, depth: u32, line: u32, spelling: Spelling },
    /// In the C++'s stack of frames at the first byte, which inlined function is on this line?
    FirstFrame { line: u32, spelling: Spelling },
}

#[derive(Debug, Default)]
pub(super) struct SourceFacts {
    /// Each answer is a line, or a name's fingerprint.
    facts: BTreeSet<(Question, u64)>,
    /// Each file and line that an answer has.
    lines: BTreeSet<(Fingerprint, u64)>,
    has_rows: bool,
    /// Its rows leave out none of its code, so no filter has picked single lines.
    has_rows_throughout: bool,
}

impl SourceFacts {
    /// `end` is the symbol's, without the C++'s extra byte.
    pub(super) fn add(
        &mut self,
        symbol: &Symbol,
        convention: Convention,
        end: u64,
        is_exact: bool,
    ) {
        let is_rocprof = convention == Convention::Rocprof;
        if is_exact && symbol.line != 0 {
            self.facts.insert((Question::StartLine { is_rocprof }, symbol.line.into()));
        }
        self.add_rows(symbol, end);
        if is_rocprof {
            self.add_first_frames(symbol);
        } else {
            self.add_calls(symbol);
        }
        if is_exact && !is_rocprof {
            self.add_outer_lines(symbol);
        }
    }

    fn add_rows(&mut self, symbol: &Symbol, end: u64) {
        let mut covered_to = symbol.address.low;
        for row in symbol.rows.iter().filter(|row| row.address.low < end && !row.file.is_empty()) {
            self.has_rows = true;
            if row.address.low <= covered_to {
                covered_to = covered_to.max(row.address.high);
            }
            self.add_line(row.address.low, &row.file, row.line);
        }
        self.has_rows_throughout |= covered_to >= end;
    }

    /// A file without rows or without inlined calls has these lines in their place.
    fn add_outer_lines(&mut self, symbol: &Symbol) {
        if symbol.rows.is_empty() {
            return;
        }
        self.add_line(symbol.address.low, &symbol.file, symbol.line);
        for call in symbol.inlines.iter().flat_map(|inline| &inline.calls) {
            self.add_line(call.address.low, &call.file, call.line);
        }
    }

    fn add_line(&mut self, address: u64, file: &Text, line: u32) {
        if line != 0 {
            let file = fingerprint(file_name(file));
            self.facts.insert((Question::Line { address, file }, line.into()));
            self.lines.insert((file, line.into()));
        }
    }

    fn add_calls(&mut self, symbol: &Symbol) {
        for inline in &symbol.inlines {
            let Some(name) = inlined_name(&inline.function, &symbol.function) else { continue };
            for call in &inline.calls {
                let (address, depth, line) = (call.address.low, call.depth, call.line);
                let question = Question::Callee { address, depth, line, spelling: name.spelling };
                self.facts.insert((question, name.fingerprint));
            }
        }
    }

    fn add_first_frames(&mut self, symbol: &Symbol) {
        let Some((outermost, inner)) = symbol.inlines.split_last() else { return };
        let callers = inner.iter().map(|caller| (&caller.function, caller.line));
        for (function, line) in callers.chain([(&symbol.function, symbol.line)]) {
            if let Some(name) = inlined_name(function, &outermost.function) {
                let question = Question::FirstFrame { line, spelling: name.spelling };
                self.facts.insert((question, name.fingerprint));
            }
        }
    }

    pub(super) fn has_rows(&self) -> bool {
        self.has_rows
    }

    /// `extent` is that of `self`, and `function` is for the message.
    pub(super) fn compare(
        &self,
        other: &Self,
        extent: Extent,
        function: &Text,
    ) -> Result<(), Difference> {
        let compares_rows =
            extent == Extent::Whole || (self.has_rows_throughout && other.has_rows_throughout);
        let facts = Vec::from_iter(&other.facts);
        for answers in facts.chunk_by(|one, next| one.0 == next.0) {
            let question = answers[0].0;
            let is_answered =
                self.facts.range((question, 0)..=(question, u64::MAX)).next().is_some();
            let agreeing = answers.iter().filter(|fact| self.facts.contains(fact)).count();
            let needed = if extent == Extent::Whole { answers.len() } else { 1 };
            if !is_answered || agreeing >= needed {
                continue;
            }
            match question {
                Question::Line { .. } if !compares_rows => {}
                // A filter cuts rows, and other tools put some at the wrong addresses in their function.
                Question::Line { file, .. }
                    if answers.iter().all(|fact| self.lines.contains(&(file, fact.1))) => {}
                Question::Line { .. } | Question::StartLine { .. } => {
                    return Err(Difference::Lines(function.clone()));
                }
                Question::Callee { .. } | Question::FirstFrame { .. } => {
                    return Err(Difference::Inlines(function.clone()));
                }
            }
        }
        Ok(())
    }
}

/// `None` if the name proves nothing. libbfd names an inlined function that has no linkage name after
/// the function around it.
fn inlined_name(inlined: &Text, outermost: &Text) -> Option<Name> {
    let name = Name::of(inlined);
    let is_sure = !inlined.is_empty() && name.spelling != Spelling::Demangled;
    (is_sure && name != Name::of(outermost)).then_some(name)
}
