//! The records that follow a `FUNC`: its lines and its `INLINE`s.
//!
//! Until late 2021, an `INLINE` had no field for the file of the call, and an `INLINE_ORIGIN` had one
//! for its function's file. The number of an `INLINE`'s fields tells that *old form*.

use foldhash::HashMap;
use symarc_formats::MemoryLimit;
use symarc_formats::ownership::MAX_INLINE_DEPTH;
use symarc_model::AddressRange;
use symarc_model::stream::{Call, Function, Inline, Place, Row, StringId};

use super::preamble::Preamble;
use crate::error::{Error, Result};
use crate::lines::Line;
use crate::symbols::set_start;

/// The function whose records are being read.
pub(super) struct OpenFunction {
    function: Function,
    positions: HashMap<Inline, u32>,
    /// In the old form, the file of the latest inlined function at each depth.
    old_files: Vec<StringId>,
}

impl OpenFunction {
    pub(super) fn new(function: Function) -> Self {
        Self { function, positions: HashMap::default(), old_files: Vec::new() }
    }

    pub(super) fn read_line(&mut self, mut line: Line<'_>, preamble: &Preamble) -> Result<()> {
        let address = read_range(&mut line, preamble)?;
        let number = line.decimal("a line number")?;
        let file = preamble.read_file(&mut line)?;
        if address.is_range() {
            self.function.rows.push(Row::new(address, Place::on_line(file, number)));
        }
        Ok(())
    }

    /// Reads what follows `INLINE`. A call without a usable line or origin is a fault, but is kept,
    /// because its caller would get the lines of its code otherwise.
    pub(super) fn read_inline(
        &mut self,
        mut line: Line<'_>,
        preamble: &mut Preamble,
        limit: &MemoryLimit,
    ) -> Result<()> {
        let word_count = line.word_count();
        // A call for each pair of words at most.
        limit.spend(word_count.saturating_sub(2) / 2 * MemoryLimit::RECORD)?;
        let is_old_form = word_count % 2 == 1;
        let start = line;
        let depth = line.decimal("a depth")?;
        if depth as usize >= MAX_INLINE_DEPTH {
            return Err(Error::too_deep().at(start.position()));
        }
        let mut fault = None;
        let mut site = Place::default();
        match read_number(&mut line, "a line number") {
            Ok(number) => site.line = number,
            Err(error) => fault = Some(error),
        }
        if !is_old_form {
            site.file = preamble.read_file(&mut line)?;
        }

        let at_origin = line;
        let inline = match read_number(&mut line, "an origin's number") {
            Ok(origin) if is_old_form => preamble.old_origin(origin, limit)?,
            Ok(origin) => preamble.origin(origin),
            Err(_) => None,
        };
        if inline.is_none() {
            if is_old_form && !preamble.may_have_old_form() {
                return Err(start.expected("four numbers, and pairs of an address and a size"));
            }
            fault = fault.or_else(|| Some(at_origin.expected("the number of an INLINE_ORIGIN")));
        }
        let inline = inline.unwrap_or_default();
        if is_old_form {
            // A call lies in its caller's file, and a caller's record comes before its callees'.
            self.old_files.resize(depth as usize, StringId::EMPTY);
            site.file = self.old_files.last().copied().unwrap_or_default();
            self.old_files.push(inline.start.file);
        }

        let function = &mut self.function;
        let position = *self.positions.entry(inline).or_insert_with(|| {
            function.inlines.push(inline);
            function.inlines.len() as u32 - 1
        });
        loop {
            let address = read_range(&mut line, preamble)?;
            if address.is_range() {
                function.calls.push(Call::new(address, position, depth, site));
            }
            if line.rest().is_empty() {
                return fault.map_or(Ok(()), Err);
            }
        }
    }

    pub(super) fn close(mut self) -> Function {
        if !self.old_files.is_empty() {
            let file = self.own_file();
            for call in self.function.calls.iter_mut().filter(|call| call.depth == 0) {
                call.site.file = file;
            }
        }
        set_start(&mut self.function);
        self.function
    }

    /// The file of its first or last row, if that is no inlined code.
    fn own_file(&self) -> StringId {
        let Function { rows, calls, .. } = &self.function;
        let is_own = |row: &&Row| !calls.iter().any(|call| call.address.contains(row.address.low));
        let own_row = rows.first().filter(is_own).or(rows.last().filter(is_own));
        own_row.map_or(StringId::EMPTY, |row| row.place.file)
    }
}

/// Moves past the next word even if it is no number.
fn read_number(line: &mut Line<'_>, what: &str) -> Result<u32> {
    line.decimal(what).inspect_err(|_| _ = line.word())
}

/// Reads an address and a size, and adds the base address.
pub(super) fn read_range(line: &mut Line<'_>, preamble: &Preamble) -> Result<AddressRange> {
    let (start, base) = (*line, preamble.records.base_address.unwrap_or(0));
    let range = line.range()?;
    match range.high.checked_add(base) {
        Some(high) => Ok(AddressRange { low: range.low + base, high }),
        None => Err(start.expected("an address within 64 bits of the base")),
    }
}
