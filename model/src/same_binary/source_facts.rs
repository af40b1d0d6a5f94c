//! Compares what two tables say of one function's source: its lines, and what is inlined in it.
//!
//! A **fact** is the answer to a **question**, such as "which line of `a.c` has the code at 0x10?".
//! A question may have several answers, of which a filter may have left any. Only the questions that
//! both tables answer are compared.

use std::collections::BTreeSet;

use super::name::{Name, Spelling};
use super::verdict::Extent;
use crate::fingerprint::{Fingerprint, file_name, fingerprint};
use crate::{Convention, LineRow, Symbol, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    /// On which line does the function start? Each convention means another by that.
    StartLine { is_rocprof: bool },
    /// Which line of this file has the code at this address?
    Line { address: u64, file: Fingerprint },
    /// Which function does this line call, whose code starts at this address?
    Callee { address: u64, depth: u32, line: u32, spelling: Spelling },
    /// In the C++'s stack of frames at the first byte, which function is the innermost?
    Innermost(Spelling),
    /// Which inlined functions are in that stack?
    InStack(Spelling),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topic {
    Lines,
    Inlines,
}

impl Question {
    fn topic(self) -> Topic {
        match self {
            Self::StartLine { .. } | Self::Line { .. } => Topic::Lines,
            Self::Callee { .. } | Self::Innermost(_) | Self::InStack(_) => Topic::Inlines,
        }
    }
}

/// A line, or the fingerprint of a name.
type Answer = u64;

#[derive(Debug, Default)]
pub(super) struct SourceFacts {
    facts: BTreeSet<(Question, Answer)>,
    /// Each file and line that an answer has.
    lines: BTreeSet<(Fingerprint, Answer)>,
    /// Each name that an answer has.
    names: BTreeSet<Answer>,
    has_rows: bool,
    /// A filter may have taken some of its lines away.
    may_lack_lines: bool,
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
        self.add_rows(symbol, end);
        self.may_lack_lines |= may_lack_lines(symbol, convention, end);
        if convention == Convention::Rocprof {
            return self.add_first_frames(symbol);
        }
        self.add_calls(symbol);
        if is_exact {
            self.add_start_line(symbol, convention);
            self.add_outer_lines(symbol);
        }
    }

    fn add_rows(&mut self, symbol: &Symbol, end: u64) {
        for row in symbol.rows.iter().filter(|row| row.address.low < end) {
            self.has_rows = true;
            self.add_line(row.address.low, &row.file, row.line);
        }
    }

    fn add_start_line(&mut self, symbol: &Symbol, convention: Convention) {
        if symbol.line != 0 {
            let is_rocprof = convention == Convention::Rocprof;
            self.facts.insert((Question::StartLine { is_rocprof }, symbol.line.into()));
        }
    }

    /// A file without rows or without inlined calls has these lines in their place.
    fn add_outer_lines(&mut self, symbol: &Symbol) {
        self.add_line(symbol.address.low, &symbol.file, symbol.line);
        for call in symbol.inlines.iter().flat_map(|inline| &inline.calls) {
            self.add_line(call.address.low, &call.file, call.line);
        }
    }

    fn add_calls(&mut self, symbol: &Symbol) {
        for inline in &symbol.inlines {
            let Some(name) = inlined_name(&inline.function) else { continue };
            for call in &inline.calls {
                let (address, depth, line) = (call.address.low, call.depth, call.line);
                self.add_name(
                    Question::Callee { address, depth, line, spelling: name.spelling },
                    name,
                );
            }
        }
    }

    fn add_first_frames(&mut self, symbol: &Symbol) {
        // A table that was filtered before it got this convention may have lost the innermost frame.
        let is_first =
            |row: &LineRow| (row.address.low, row.line) == (symbol.address.low, symbol.line);
        let has_innermost = symbol.line != 0 && symbol.rows.iter().any(is_first);
        if has_innermost {
            self.add_start_line(symbol, Convention::Rocprof);
        }
        let Some((_, callers)) = symbol.inlines.split_last() else { return };
        let stack = callers.iter().map(|caller| &caller.function).chain([&symbol.function]);
        for name in stack.filter_map(inlined_name) {
            self.add_name(Question::InStack(name.spelling), name);
        }
        if let Some(name) = inlined_name(&symbol.function).filter(|_| has_innermost) {
            self.add_name(Question::Innermost(name.spelling), name);
        }
    }

    fn add_line(&mut self, address: u64, file: &Text, line: u32) {
        if line != 0 {
            let file = fingerprint(file_name(file));
            self.facts.insert((Question::Line { address, file }, line.into()));
            self.lines.insert((file, line.into()));
        }
    }

    fn add_name(&mut self, question: Question, name: Name) {
        self.facts.insert((question, name.fingerprint));
        self.names.insert(name.fingerprint);
    }

    pub(super) fn has_rows(&self) -> bool {
        self.has_rows
    }

    pub(super) fn inlines(&self, name: Name) -> bool {
        self.names.contains(&name.fingerprint)
    }

    /// Whether `other` contradicts these facts in that topic. `extent` is that of `self`.
    pub(super) fn differs_in(&self, topic: Topic, other: &Self, extent: Extent) -> bool {
        let facts =
            Vec::from_iter(other.facts.iter().copied().filter(|fact| fact.0.topic() == topic));
        facts.chunk_by(|one, next| one.0 == next.0).any(|facts| {
            let question = facts[0].0;
            let mut fits = facts.iter().map(|&(_, answer)| self.allows(question, answer));
            let is_contradicted = match extent {
                Extent::Whole => !fits.all(|fits| fits),
                Extent::Part => self.can_compare_parts(other, question) && !fits.any(|fits| fits),
            };
            is_contradicted && self.answers(question)
        })
    }

    fn answers(&self, question: Question) -> bool {
        self.facts.range((question, Answer::MIN)..=(question, Answer::MAX)).next().is_some()
    }

    /// It is enough that the function has the line or the name somewhere. Filters cut rows and drop
    /// frames, and other tools put some lines at the wrong addresses.
    fn allows(&self, question: Question, answer: Answer) -> bool {
        match question {
            Question::StartLine { .. } => self.facts.contains(&(question, answer)),
            Question::Line { file, .. } => self.lines.contains(&(file, answer)),
            _ => self.names.contains(&answer),
        }
    }

    /// False if two filters may have left different answers.
    fn can_compare_parts(&self, other: &Self, question: Question) -> bool {
        match question {
            Question::Line { .. } => !self.may_lack_lines && !other.may_lack_lines,
            Question::InStack(_) => false,
            _ => true,
        }
    }
}

/// Our filters leave a gap or a row of line 0 where they drop a row. The C++'s can pick one line
/// of several at the same addresses, and leave no trace.
fn may_lack_lines(symbol: &Symbol, convention: Convention, end: u64) -> bool {
    let rows = || symbol.rows.iter().filter(|row| row.address.low < end);
    let mut covered_to = symbol.address.low;
    for row in rows() {
        if row.line == 0 || row.address.low > covered_to {
            return true;
        }
        covered_to = covered_to.max(row.address.high);
    }
    let has_one_line = || rows().all(|row| row.line == symbol.rows[0].line);
    covered_to < end || (convention == Convention::Rocprof && has_one_line())
}

/// `None` if the name proves nothing.
fn inlined_name(function: &Text) -> Option<Name> {
    Some(Name::of(function))
        .filter(|name| !function.is_empty() && name.spelling != Spelling::Demangled)
}
