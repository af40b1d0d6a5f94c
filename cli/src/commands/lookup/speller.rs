//! The two printed forms of an answer.
//!
//! Both are put together from parts that were spelled before. Going through `format!` or a
//! `serde_json::Value` for each frame would cost several times what the lookup does.

use std::io::{self, Write};

use foldhash::HashMap;
use symarc::{Frame, NameCache, printable, readable_name};

use super::answer::{Answer, reason_and_error};
use super::spellings::Spellings;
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

/// Turns answers into text.
pub(super) struct Speller {
    form: Form,
    names: Names,
    functions: Spellings,
    paths: Spellings,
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
        frames: impl Iterator<Item = &'a Frame<'a>> + Clone,
        answers: impl Iterator<Item = &'a Answer<'a>>,
        threads: &Threads,
    ) {
        let Self { form, names, functions, paths, .. } = self;
        let files = frames.clone().map(|frame| frame.file);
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
        functions.learn(frames.map(|frame| frame.function), spell_function, threads);
    }

    /// Appends one answer to `out`.
    pub(super) fn write(
        &self,
        answer: &Answer<'_>,
        frames: &[Frame<'_>],
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        match self.form {
            Form::Text => self.write_text(frames, out),
            Form::Json => self.write_json(answer, frames, out)?,
        }
        Ok(())
    }

    fn write_text(&self, frames: &[Frame<'_>], out: &mut Vec<u8>) {
        if frames.is_empty() {
            out.extend_from_slice(b"??\n??:0:0\n");
        }
        for frame in frames {
            out.extend_from_slice(self.functions.of(frame.function));
            out.push(b'\n');
            out.extend_from_slice(self.paths.of(frame.file));
            out.push(b':');
            write_number(frame.line, out);
            out.push(b':');
            write_number(frame.column, out);
            out.push(b'\n');
        }
        out.push(b'\n');
    }

    fn write_json(
        &self,
        answer: &Answer<'_>,
        frames: &[Frame<'_>],
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        out.extend_from_slice(br#"{"address":"#);
        write_json_address(answer.address, out);
        out.extend_from_slice(br#","module":"#);
        self.write_json_path(answer.module(), out);
        out.extend_from_slice(br#","frames":["#);
        for (position, frame) in frames.iter().enumerate() {
            if position > 0 {
                out.push(b',');
            }
            self.write_json_frame(frame, out);
        }
        out.extend_from_slice(br#"],"symbol":"#);
        match answer.symbol() {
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
        out.extend_from_slice(path.map_or(b"null", |path| self.paths.of(path)));
    }

    fn write_json_frame(&self, frame: &Frame<'_>, out: &mut Vec<u8>) {
        out.extend_from_slice(br#"{"function":"#);
        out.extend_from_slice(self.functions.of(frame.function));
        out.extend_from_slice(br#","file":"#);
        out.extend_from_slice(self.paths.of(frame.file));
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
