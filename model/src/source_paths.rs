//! Replaces the paths of source files throughout a document.

use bstr::ByteSlice;
use foldhash::HashMap;

use crate::{Document, InlinedSymbol, LineRow, Sample, SampleInfo, Symbol, Text};

impl Document {
    /// Gives each source path to `replace`, and puts its answer, if there is one, wherever that path
    /// stands. That includes a sample's `location`, but not the path of a binary or a module.
    ///
    /// ```
    /// use symarc_model::*;
    ///
    /// let mut symbol = Symbol::new("main", AddressRange::at(1));
    /// symbol.file = "/build/main.c".into();
    /// let mut document = Document::from(SymbolTable::new(Convention::Symarc, vec![symbol]));
    /// document.replace_source_paths(|path| path.strip_prefix(b"/build/").map(Vec::from));
    /// assert_eq!(document.into_table().symbols[0].file, "main.c");
    /// ```
    pub fn replace_source_paths(&mut self, replace: impl FnMut(&[u8]) -> Option<Vec<u8>>) {
        let mut paths = Replacer { replace, answers: HashMap::default() };
        match self {
            Self::Table(table) => {
                for symbol in &mut table.symbols {
                    paths.symbol(symbol);
                }
                paths.rows(&mut table.unattached_rows);
            }
            Self::Profile(profile) => {
                for record in &mut profile.records {
                    for experiment in &mut record.experiments {
                        paths.symbol(&mut experiment.selection.info);
                    }
                    for sample in &mut record.samples {
                        paths.sample(sample);
                    }
                }
            }
        }
    }
}

struct Replacer<F> {
    replace: F,
    /// By a path's identity, so that a long one is not read again for each row that shares it. The
    /// old path is kept too, since its identity is its own only while it lives.
    answers: HashMap<usize, Answer>,
}

struct Answer {
    _old: Text,
    new: Text,
}

impl<F: FnMut(&[u8]) -> Option<Vec<u8>>> Replacer<F> {
    fn path(&mut self, path: &mut Text) {
        if path.is_empty() {
            return;
        }
        let answer = self.answers.entry(path.identity()).or_insert_with(|| {
            let new = (self.replace)(path).map_or_else(|| path.clone(), Text::from);
            Answer { _old: path.clone(), new }
        });
        *path = answer.new.clone();
    }

    fn symbol(&mut self, symbol: &mut Symbol) {
        self.path(&mut symbol.file);
        self.inlines(&mut symbol.inlines);
        self.rows(&mut symbol.rows);
    }

    fn inlines(&mut self, inlines: &mut [InlinedSymbol]) {
        for inline in inlines {
            self.path(&mut inline.file);
            for call in &mut inline.calls {
                self.path(&mut call.file);
            }
        }
    }

    fn rows(&mut self, rows: &mut [LineRow]) {
        for row in rows {
            self.path(&mut row.file);
        }
    }

    fn sample(&mut self, sample: &mut Sample) {
        let old = file_of(sample).clone();
        match &mut sample.info {
            SampleInfo::Symbol(symbol) => self.symbol(symbol),
            SampleInfo::Frame(frame) => {
                self.path(&mut frame.file);
                self.inlines(&mut frame.inlines);
                self.rows(&mut frame.rows);
            }
        }
        // The profiler labels a line as `FILE:LINE`, or as `ADDRESS :: FILE:LINE`.
        let new = file_of(sample);
        if *new != old
            && let Some((start, line)) = sample.location.rsplit_once_str(":")
            && let Some(before) = start.strip_suffix(old.as_bytes())
            && (before.is_empty() || before.ends_with(b" :: "))
        {
            sample.location = [before, new, b":", line].concat().into();
        }
    }
}

fn file_of(sample: &Sample) -> &Text {
    match &sample.info {
        SampleInfo::Symbol(symbol) => &symbol.file,
        SampleInfo::Frame(frame) => &frame.file,
    }
}
