//! The two printed forms of an answer.
//!
//! Both are put together from parts that were spelled before. Going through `format!` or a
//! `serde_json::Value` for each frame would cost several times what the lookup does.

use std::io::{self, Write};

use foldhash::HashMap;
use symarc::{AddressRange, Frame, NameCache, printable, readable_name};

use super::answer::{Answer, reason_and_error};
use super::piece_text::PieceText;
use super::spellings::{Spelling, Spellings};
use super::threads::Threads;
use crate::json;

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// As llvm-symbolizer prints frames.
    Text,
    /// One object to a line.
    Json,
}

/// How functions are named.
pub(super) enum Names {
    Mangled,
    Demangled,
    /// Demangled through a cache. That pays for a process, whose modules share names, and whose
    /// spellings are forgotten after each batch.
    Cached(Box<NameCache>),
}

/// An answer, with what has been looked up for it.
pub(super) struct Gathered<'a, 'g> {
    pub(super) answer: &'g Answer<'a>,
    /// Only JSON has it.
    pub(super) symbol: Option<AddressRange>,
    pub(super) frames: &'g [SpelledFrame<'a>],
}

/// A frame with the spellings of its texts, if those were known when it was looked up.
pub(super) struct SpelledFrame<'a> {
    pub(super) frame: Frame<'a>,
    pub(super) function: Option<Spelling>,
    pub(super) file: Option<Spelling>,
}

/// Turns answers into text.
pub(super) struct Speller {
    pub(super) form: Form,
    names: Names,
    pub(super) functions: Spellings,
    pub(super) paths: Spellings,
    /// An answer from each index of a single binary, which keeps others from taking its place in memory.
    alive: HashMap<usize, symarc::Answer>,
}

impl Speller {
    pub(super) fn new(form: Form, names: Names) -> Self {
        Self {
            form,
            names,
            functions: Spellings::default(),
            paths: Spellings::default(),
            alive: HashMap::default(),
        }
    }

    /// For when an index may have been closed, and another may come to lie in its place.
    pub(super) fn forget_spellings(&mut self) {
        self.functions = Spellings::default();
        self.paths = Spellings::default();
    }

    /// Keeps the spellings of these answers' texts good for later ones.
    pub(super) fn keep_alive(&mut self, answers: &[symarc::Answer]) {
        for run in answers.chunk_by(|a, b| a.index_id() == b.index_id()) {
            self.alive.entry(run[0].index_id()).or_insert_with(|| run[0].clone());
        }
    }

    /// Spells the names and paths of the answers that are to be written next.
    pub(super) fn learn<'a>(
        &mut self,
        frames: impl Iterator<Item = &'a SpelledFrame<'a>> + Clone,
        answers: impl Iterator<Item = &'a Answer<'a>>,
        threads: &Threads,
    ) {
        let Self { form, names, functions, paths, .. } = self;
        let files = frames.clone().filter(|each| each.file.is_none()).map(|each| each.frame.file);
        // Only JSON says anything of the module.
        let answers = answers.take_while(|_| matches!(form, Form::Json));
        let modules = answers.flat_map(|answer| [answer.module(), answer.build_id()]).flatten();
        paths.learn(files.chain(modules), |path| form.escaped(path), threads);

        let spell_function = |mangled: &[u8]| match &*names {
            Names::Mangled => form.function(mangled, mangled),
            Names::Demangled => form.function(&readable_name(mangled), mangled),
            Names::Cached(cache) => {
                cache.with_readable_name(mangled, |name| form.function(name, mangled))
            }
        };
        let names = frames.filter(|each| each.function.is_none()).map(|each| each.frame.function);
        functions.learn(names, spell_function, threads);
    }

    /// Appends one answer to `text`.
    pub(super) fn write(&self, gathered: Gathered<'_, '_>, text: &mut PieceText) -> io::Result<()> {
        match self.form {
            Form::Text => self.write_text(gathered.frames, text),
            Form::Json => self.write_json(gathered, text)?,
        }
        Ok(())
    }

    /// Appends a frame's function, then `between`, and then its file.
    #[inline]
    fn write_texts(&self, spelled: &SpelledFrame<'_>, between: &[u8], text: &mut PieceText) {
        let SpelledFrame { frame, function, file } = spelled;
        text.add_name(
            function.unwrap_or_else(|| self.functions.of(frame.function)),
            &self.functions,
        );
        text.bytes.extend_from_slice(between);
        text.bytes
            .extend_from_slice(self.paths.text(file.unwrap_or_else(|| self.paths.of(frame.file))));
    }

    fn write_text(&self, frames: &[SpelledFrame<'_>], text: &mut PieceText) {
        if frames.is_empty() {
            text.bytes.extend_from_slice(b"??\n??:0:0\n");
        }
        for spelled in frames {
            self.write_texts(spelled, b"\n", text);
            for number in [spelled.frame.line, spelled.frame.column] {
                text.bytes.push(b':');
                write_number(number, &mut text.bytes);
            }
            text.bytes.push(b'\n');
        }
        text.bytes.push(b'\n');
    }

    fn write_json(&self, gathered: Gathered<'_, '_>, text: &mut PieceText) -> io::Result<()> {
        let (Gathered { answer, symbol, frames }, out) = (gathered, &mut text.bytes);
        out.extend_from_slice(br#"{"address":"#);
        write_json_address(answer.address, out);
        out.extend_from_slice(br#","module":"#);
        self.write_json_path(answer.module(), out);
        out.extend_from_slice(br#","frames":["#);
        for (position, frame) in frames.iter().enumerate() {
            if position > 0 {
                text.bytes.push(b',');
            }
            self.write_json_frame(frame, text);
        }
        let out = &mut text.bytes;
        out.extend_from_slice(br#"],"symbol":"#);
        match symbol {
            Some(symbol) => {
                out.extend_from_slice(br#"{"start":"#);
                write_json_address(Some(symbol.low), out);
                out.extend_from_slice(br#","size":"#);
                write_number(symbol.high - symbol.low, out);
                out.push(b'}');
            }
            None => out.extend_from_slice(b"null"),
        }
        out.extend_from_slice(br#","build_id":"#);
        self.write_json_path(answer.build_id(), out);
        out.extend_from_slice(br#","file_offset":"#);
        write_json_address(answer.file_offset(), out);
        if !frames.is_empty() {
            out.extend_from_slice(b",\"reason\":null,\"error\":null}\n");
            return Ok(());
        }
        let (reason, error) = reason_and_error(answer.reason());
        write!(out, r#","reason":"{reason}","error":"#)?;
        out.extend(error.map_or(b"null".to_vec(), |error| json_string(error.as_bytes())));
        out.write_all(b"}\n")
    }

    fn write_json_path(&self, path: Option<&[u8]>, out: &mut Vec<u8>) {
        out.extend_from_slice(path.map_or(b"null", |path| self.paths.text(self.paths.of(path))));
    }

    fn write_json_frame(&self, spelled: &SpelledFrame<'_>, text: &mut PieceText) {
        text.bytes.extend_from_slice(br#"{"function":"#);
        self.write_texts(spelled, br#","file":"#, text);
        let (frame, out) = (&spelled.frame, &mut text.bytes);
        out.extend_from_slice(br#","line":"#);
        write_number(frame.line, out);
        out.extend_from_slice(br#","column":"#);
        write_number(frame.column, out);
        if frame.is_inlined {
            out.extend_from_slice(br#","inlined":true,"start_line":"#);
        } else {
            out.extend_from_slice(br#","inlined":false,"start_line":"#);
        }
        write_number(frame.start_line, out);
        out.extend_from_slice(br#","discriminator":"#);
        write_number(frame.discriminator, out);
        out.push(b'}');
    }
}

impl Form {
    /// In JSON, a function's spelling takes in the key and the value of its mangled name.
    fn function(self, name: &[u8], mangled: &[u8]) -> Vec<u8> {
        match self {
            Self::Text => self.escaped(name),
            Self::Json => [json_string(name), json_string(mangled)].join(&br#","mangled":"#[..]),
        }
    }

    fn escaped(self, text: &[u8]) -> Vec<u8> {
        match self {
            Self::Text if text.is_empty() => b"??".to_vec(),
            Self::Text => printable(text).to_string().into_bytes(),
            Self::Json => json_string(text),
        }
    }
}

fn write_number(number: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// As [`json::address`] spells it.
fn write_json_address(address: Option<u64>, out: &mut Vec<u8>) {
    let Some(address) = address else { return out.extend_from_slice(b"null") };
    out.extend_from_slice(b"\"0x");
    let digit_count = (u64::BITS - address.leading_zeros()).div_ceil(4).max(1);
    for position in (0..digit_count).rev() {
        out.push(b"0123456789abcdef"[(address >> (4 * position)) as usize & 15]);
    }
    out.push(b'"');
}

/// `text` in quotes, as all of `--json` spells a string.
fn json_string(text: &[u8]) -> Vec<u8> {
    // Nearly every name and path needs no escapes. `fold`, unlike `all`, has no early exit and so
    // compiles to vector instructions.
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\');
    if text.iter().fold(true, |are_plain, &byte| are_plain & is_plain(byte)) {
        return [b"\"", text, b"\""].concat();
    }
    let mut line = Vec::new();
    json::print(&mut line, &json::text(text).into()).expect("a vector takes any write");
    line.trim_ascii_end().to_vec()
}
