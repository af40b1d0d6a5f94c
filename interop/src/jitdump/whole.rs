//! Reads a whole jitdump: as its functions in order of time, or as the symbols that are left at its end.

use std::ops::Range;

use foldhash::HashMap;
use symarc_formats::{ErrorKind, MemoryLimit};
use symarc_model::SymbolKind;
use symarc_model::stream::{Function, Place, Row, Strings};

use super::code::JitCode;
use super::reader::{JitEvent, JitdumpReader};
use crate::error::Result;
use crate::memory::intern;
use crate::occupants::Occupants;
use crate::symbols::set_start;
use crate::{Caveat, Error, Symbols};

/// The functions of a jitdump in the file's order. One that was moved comes again, at its new place.
///
/// A compiler that is killed or still runs leaves part of a record at the end, which is passed over.
pub fn read_jit_code(bytes: &[u8]) -> Result<Vec<JitCode>, Error> {
    Ok(read_all(bytes)?.0)
}

/// Reads a jitdump. As in a [perf map](crate::read_perf_map), a function takes its addresses from all
/// earlier ones, which keep the rest of theirs.
pub fn read_jitdump(bytes: &[u8]) -> Result<Symbols, Error> {
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_jitdump`], within this limit.
pub fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<Symbols, Error> {
    let (all, end) = read_all(bytes)?;
    let mut occupants = Occupants::new();
    for (position, code) in all.iter().enumerate().filter(|(_, code)| code.address.is_range()) {
        let is_repeated = |&earlier: &usize| has_same_frames(&all[earlier], code, limit);
        occupants.put(code.address.into(), position, is_repeated)?;
    }
    let mut symbols = Symbols { reused: occupants.reused(), ..Symbols::default() };
    for (piece, position) in occupants.into_pieces().filter(|&(_, each)| !all[each].name.is_empty())
    {
        symbols.functions.push(function(&all[position], piece, &mut symbols.strings, limit)?);
    }
    symbols.caveats.extend((end < bytes.len() as u64).then_some(Caveat::CutRecord { offset: end }));
    Ok(symbols)
}

/// Also gives the end of the last whole record.
fn read_all(mut bytes: &[u8]) -> Result<(Vec<JitCode>, u64)> {
    let (mut reader, size) = (JitdumpReader::default(), bytes.len());
    let (mut all, mut by_start) = (Vec::<JitCode>::new(), HashMap::<u64, usize>::default());
    while let Some(event) = reader.next_event(&mut bytes)? {
        let code = match event {
            JitEvent::Load(code) => code,
            JitEvent::Move { from, to, timestamp } => match by_start.get(&from) {
                Some(&position) => all[position].moved(to, timestamp),
                None => continue,
            },
        };
        by_start.insert(code.address.low, all.len());
        all.push(code);
    }
    if reader.offset() == 0 {
        let message = "the file ends too soon, in the header";
        return Err(Error::new(ErrorKind::Truncated, message).at_byte(size));
    }
    Ok((all, reader.offset()))
}

fn has_same_frames(earlier: &JitCode, later: &JitCode, limit: &MemoryLimit) -> Result<bool> {
    // Moves let one long function be compared again and again, so that work is paid for.
    limit.spend(later.name.len())?;
    if earlier.name != later.name || earlier.lines.len() != later.lines.len() {
        return Ok(false);
    }
    limit.spend(later.lines.iter().map(|line| 1 + line.file.len()).sum())?;
    let has_same_start = earlier.address.low == later.address.low;
    Ok(later.lines.is_empty() || (has_same_start && earlier.lines == later.lines))
}

/// The `piece` of `code` that no later function has replaced.
fn function(
    code: &JitCode,
    piece: Range<u64>,
    strings: &mut Strings,
    limit: &MemoryLimit,
) -> Result<Function> {
    // Moves let many functions share one long name, which is hashed for each.
    limit.spend(MemoryLimit::FUNCTION + code.name.len())?;
    let mut function = Function::new(intern(strings, &code.name, limit)?, piece.clone().into());
    function.kind = SymbolKind::Function;

    let start_of = |position: usize| match code.lines.get(position) {
        Some(line) => code.address.low.saturating_add(line.offset).clamp(piece.start, piece.end),
        None => piece.end,
    };
    let started = code.lines.partition_point(|line| line.offset <= piece.start - code.address.low);
    let positions = started.saturating_sub(1)..code.lines.len();
    for position in positions.take_while(|&position| start_of(position) < piece.end) {
        let (line, address) = (&code.lines[position], start_of(position)..start_of(position + 1));
        limit.spend(MemoryLimit::RECORD + line.file.len())?;
        if !address.is_empty() {
            let file = intern(strings, &line.file, limit)?;
            let place = Place { file, line: line.line, column: line.column };
            let mut row = Row::new(address.into(), place);
            row.discriminator = line.discriminator;
            function.rows.push(row);
        }
    }
    set_start(&mut function);
    Ok(function)
}
