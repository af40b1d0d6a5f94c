//! The first pass over a file, for the records that the others refer to. They may stand anywhere.

use foldhash::HashMap;
use symarc_formats::{ErrorKind, MemoryLimit};
use symarc_model::stream::{Inline, Place, StringId, Strings};

use crate::caveat::Losses;
use crate::error::{Error, Result};
use crate::fields::NO_NAME;
use crate::lines::{Line, Lines, number};
use crate::magic::is_breakpad;
use crate::memory::intern;
use crate::module_records::{Module, ModuleRecords};
use crate::odd_lines::OddLines;

#[derive(Default)]
pub(super) struct Preamble {
    pub(super) records: ModuleRecords,
    pub(super) strings: Strings,
    pub(super) losses: Losses,
    files: HashMap<u32, StringId>,
    /// What follows each origin's number.
    origins: HashMap<u32, StringId>,
    /// What the texts of origins have given when read in the old form.
    old_origins: HashMap<StringId, Option<Inline>>,
    /// Whether some origin cannot be in the old form.
    has_new_origin: bool,
}

impl Preamble {
    pub(super) fn read(
        bytes: &[u8],
        odd_lines: &mut OddLines<'_>,
        limit: &MemoryLimit,
    ) -> Result<Self> {
        if !is_breakpad(bytes) {
            return Err(Error::new(ErrorKind::Unrecognized, "not a Breakpad file"));
        }
        let mut this = Self::default();
        let mut lines = Lines::new(bytes);
        while let Some(mut line) = lines.next()? {
            let start = line;
            let keyword = line.word();
            // The second pass counts a line that has a NUL.
            if !Self::reads(keyword) || start.refuse_nul().is_err() {
                continue;
            }
            let outcome = match keyword {
                b"MODULE" => match Module::read(line) {
                    Ok(module) => Ok(this.records.set_module(module, start)?),
                    Err(fault) => Err(fault),
                },
                // Without its base, every address of the file would be wrong.
                b"INFO" => Ok(this.read_info(line)?),
                b"FILE" => read_numbered(line, &mut this.files, &mut this.strings, limit),
                _ => this.read_origin(line, limit),
            };
            odd_lines.note(start, outcome)?;
        }
        Ok(this)
    }

    /// Whether the records with this keyword belong to the first pass.
    pub(super) fn reads(keyword: &[u8]) -> bool {
        matches!(keyword, b"MODULE" | b"INFO" | b"FILE" | b"INLINE_ORIGIN")
    }

    fn read_info(&mut self, line: Line<'_>) -> Result<()> {
        let is_kept = self.records.read_info(line)?;
        self.losses.add_if(!is_kept, "INFO records");
        Ok(())
    }

    fn read_origin(&mut self, mut line: Line<'_>, limit: &MemoryLimit) -> Result<()> {
        read_numbered(line, &mut self.origins, &mut self.strings, limit)?;
        line.word();
        self.has_new_origin |= !line.skip_minus_one() && number(line.peek(), 10).is_none();
        Ok(())
    }

    /// Whether an `INLINE` of this file can be in the old form. If not, one that looks so is cut off.
    pub(super) fn may_have_old_form(&self) -> bool {
        !self.has_new_origin
    }

    /// Reads a file's number. A file that is not known has -1, or a number without a record.
    pub(super) fn read_file(&self, line: &mut Line<'_>) -> Result<StringId> {
        if line.skip_minus_one() {
            return Ok(StringId::EMPTY);
        }
        Ok(self.files.get(&line.decimal("a file number")?).copied().unwrap_or_default())
    }

    pub(super) fn origin(&self, number: u32) -> Option<Inline> {
        Some(Inline::new(*self.origins.get(&number)?, Place::default()))
    }

    /// In the old form, an origin has its file's number, or -1, before its name.
    pub(super) fn old_origin(
        &mut self,
        origin: u32,
        limit: &MemoryLimit,
    ) -> Result<Option<Inline>> {
        let Some(&text) = self.origins.get(&origin) else { return Ok(None) };
        if let Some(&known) = self.old_origins.get(&text) {
            return Ok(known);
        }
        let spelling = self.strings.get(text).to_vec();
        let mut line = Line::new(&spelling, 0);
        let inline = match self.read_file(&mut line) {
            Ok(file) => {
                let name = intern_name(&mut self.strings, line.rest(), limit)?;
                Some(Inline::new(name, Place::on_line(file, 0)))
            }
            Err(_) => None,
        };
        self.old_origins.insert(text, inline);
        Ok(inline)
    }
}

/// Reads a number and the text that it stands for. As in Breakpad, the first record of a number holds.
fn read_numbered(
    mut line: Line<'_>,
    table: &mut HashMap<u32, StringId>,
    strings: &mut Strings,
    limit: &MemoryLimit,
) -> Result<()> {
    limit.spend(MemoryLimit::RECORD)?;
    let at_number = line;
    let number = line.decimal("a number")?;
    let text = intern_name(strings, line.rest(), limit)?;
    if *table.entry(number).or_insert(text) != text {
        return Err(at_number.expected("a number that is not in use"));
    }
    Ok(())
}

pub(super) fn intern_name(
    strings: &mut Strings,
    name: &[u8],
    limit: &MemoryLimit,
) -> Result<StringId> {
    if name == NO_NAME { Ok(StringId::EMPTY) } else { intern(strings, name, limit) }
}
