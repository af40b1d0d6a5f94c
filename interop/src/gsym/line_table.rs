//! A function's line table: a small program, like DWARF's, that gives rows of address, file and line.
//!
//! It starts with the least and the greatest change of line that a *special* opcode can make, and the
//! first line. A special opcode changes the address and the line at once, and adds a row.

use symarc_formats::MemoryLimit;
use symarc_model::AddressRange;
use symarc_model::stream::{Function, Place, Row, Strings};

use super::encoder::Encoder;
use super::names::{NameReader, NameWriter};
use crate::cursor::Cursor;
use crate::error::Result;
use crate::pieces::Piece;

const END: u8 = 0;
const SET_FILE: u8 = 1;
/// This one adds a row too.
const ADVANCE_ADDRESS: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const FIRST_SPECIAL: u8 = 4;
const FIRST_FILE: u32 = 1;

/// The changes of line that our special opcodes make.
const LEAST_CHANGE: i64 = -4;
const GREATEST_CHANGE: i64 = 10;

/// Gives `function` its rows.
pub(super) fn read(
    mut table: Cursor<'_>,
    function: &mut Function,
    names: &mut NameReader<'_>,
) -> Result<()> {
    let start = table;
    let (least, greatest) = (table.sleb()?, table.sleb()?);
    // LLVM computes with numbers that wrap, and some of its tables rely on that.
    let change_count = greatest.wrapping_sub(least).wrapping_add(1);
    let mut line = table.uleb()? as u32;
    let (mut address, mut file) = (function.address.low, u64::from(FIRST_FILE));
    loop {
        let at_opcode = table;
        let distance = match table.u8()? {
            END => return Ok(()),
            SET_FILE => {
                file = table.uleb()?;
                continue;
            }
            ADVANCE_LINE => {
                line = line.wrapping_add(table.sleb()? as u32);
                continue;
            }
            ADVANCE_ADDRESS => table.uleb()?,
            _ if change_count <= 0 => return Err(start.malformed("the range of lines is empty")),
            special => {
                let code = i64::from(special - FIRST_SPECIAL);
                line = line.wrapping_add(least.wrapping_add(code % change_count) as u32);
                (code / change_count) as u64
            }
        };
        address = address.saturating_add(distance);
        names.limit.spend(MemoryLimit::RECORD)?;
        add_row(function, address, Place::on_line(names.path(file, &at_opcode)?, line));
    }
}

/// A row runs to the next one, or to the function's end. Of those at one address, the last holds.
fn add_row(function: &mut Function, low: u64, place: Place) {
    let high = function.address.high;
    if low >= high {
        return;
    }
    function.rows.pop_if(|last| last.address.low == low);
    if let Some(last) = function.rows.last_mut() {
        last.address.high = low;
    }
    function.rows.push(Row::new(AddressRange { low, high }, place));
}

pub(super) fn write(out: &mut Encoder, piece: &Piece, names: &mut NameWriter, strings: &Strings) {
    let (mut address, mut file) = (piece.address.low, FIRST_FILE);
    let mut line = piece.stretches[0].place.line;
    out.sleb(LEAST_CHANGE);
    out.sleb(GREATEST_CHANGE);
    out.uleb(line.into());
    for stretch in &piece.stretches {
        let next_file = names.file(stretch.place.file, strings);
        if next_file != file {
            out.u8(SET_FILE);
            out.uleb(next_file.into());
        }
        let distance = stretch.address.low - address;
        let change = i64::from(stretch.place.line) - i64::from(line);
        if let Some(opcode) = special_opcode(distance, change) {
            out.u8(opcode);
        } else {
            if change != 0 {
                out.u8(ADVANCE_LINE);
                out.sleb(change);
            }
            out.u8(ADVANCE_ADDRESS);
            out.uleb(distance);
        }
        (address, file, line) = (stretch.address.low, next_file, stretch.place.line);
    }
    out.u8(END);
}

fn special_opcode(distance: u64, change: i64) -> Option<u8> {
    if !(LEAST_CHANGE..=GREATEST_CHANGE).contains(&change) {
        return None;
    }
    let code = change - LEAST_CHANGE + distance as i64 * (GREATEST_CHANGE - LEAST_CHANGE + 1);
    u8::try_from(code + i64::from(FIRST_SPECIAL)).ok()
}
