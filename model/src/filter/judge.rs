use foldhash::HashMap;

use super::{FilterMode, Scope, ScopeFilter};
use crate::{Convention, Error, InlinedSymbol, LineRow, Symbol, Text};

/// Applies filters, and remembers the verdict on each distinct name and place.
pub(super) struct Judge<'a> {
    convention: Convention,
    for_functions: Vec<&'a ScopeFilter>,
    /// A place passes these if its `file` does, or its `file:line`.
    for_either_spelling: Vec<&'a ScopeFilter>,
    /// A place passes these if its `file` does, and its `file:line`.
    for_both_spellings: Vec<&'a ScopeFilter>,
    functions: HashMap<Text, bool>,
    file_numbers: HashMap<Text, usize>,
    files: Vec<FileVerdicts>,
    /// Neighbouring rows mostly share their file.
    last_file: usize,
    spelling: Vec<u8>,
}

struct FileVerdicts {
    file: Text,
    passes_by_name: bool,
    for_every_line: Option<bool>,
    lines: HashMap<u32, bool>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(filters: &'a [ScopeFilter], convention: Convention) -> Self {
        let of_scope = |scope| filters.iter().filter(move |each| each.scope.intersects(scope));
        let (for_either_spelling, for_both_spellings) = of_scope(Scope::SOURCE).partition(|each| {
            convention == Convention::Rocprof || each.mode == FilterMode::Include
        });
        Self {
            convention,
            for_functions: of_scope(Scope::FUNCTION).collect(),
            for_either_spelling,
            for_both_spellings,
            functions: HashMap::default(),
            file_numbers: HashMap::default(),
            files: Vec::new(),
            last_file: 0,
            spelling: Vec::new(),
        }
    }

    pub(super) fn symbol(&mut self, symbol: &Symbol) -> Result<bool, Error> {
        Ok(self.function(&symbol.function)? && self.place(&symbol.file, symbol.line)?)
    }

    pub(super) fn inline(&mut self, inline: &InlinedSymbol) -> Result<bool, Error> {
        Ok(self.function(&inline.function)? && self.place(&inline.file, inline.line)?)
    }

    pub(super) fn row(&mut self, row: &LineRow) -> Result<bool, Error> {
        self.place(&row.file, row.line)
    }

    pub(super) fn function(&mut self, name: &Text) -> Result<bool, Error> {
        if self.for_functions.is_empty() {
            return Ok(true);
        }
        if let Some(&verdict) = self.functions.get(name) {
            return Ok(verdict);
        }
        let verdict = match self.convention {
            Convention::Rocprof => all_pass(&self.for_functions, name.demangled()),
            Convention::Symarc => all_pass(&self.for_functions, &name.readable()),
        }?;
        self.functions.insert(name.clone(), verdict);
        Ok(verdict)
    }

    pub(super) fn place(&mut self, file: &Text, line: u32) -> Result<bool, Error> {
        if self.files.get(self.last_file).is_none_or(|last| last.file != *file) {
            self.last_file = self.file_number(file)?;
        }
        let verdicts = &mut self.files[self.last_file];
        if let Some(verdict) =
            verdicts.for_every_line.or_else(|| verdicts.lines.get(&line).copied())
        {
            return Ok(verdict);
        }
        self.spelling.clear();
        for part in [file, &b":"[..], itoa::Buffer::new().format(line).as_bytes()] {
            self.spelling.extend_from_slice(part);
        }
        let verdict = all_pass(&self.for_both_spellings, &self.spelling)?
            && (verdicts.passes_by_name || all_pass(&self.for_either_spelling, &self.spelling)?);
        verdicts.lines.insert(line, verdict);
        Ok(verdict)
    }

    fn file_number(&mut self, file: &Text) -> Result<usize, Error> {
        if let Some(&number) = self.file_numbers.get(file) {
            return Ok(number);
        }
        let passes_by_name = all_pass(&self.for_either_spelling, file)?;
        let for_every_line = if all_pass(&self.for_both_spellings, file)? {
            (passes_by_name && self.for_both_spellings.is_empty()).then_some(true)
        } else {
            Some(false)
        };
        let lines = HashMap::default();
        self.files.push(FileVerdicts { file: file.clone(), passes_by_name, for_every_line, lines });
        self.file_numbers.insert(file.clone(), self.files.len() - 1);
        Ok(self.files.len() - 1)
    }
}

fn all_pass(filters: &[&ScopeFilter], text: &[u8]) -> Result<bool, Error> {
    ScopeFilter::all_pass(filters.iter().copied(), Scope::SOURCE | Scope::FUNCTION, text)
}
