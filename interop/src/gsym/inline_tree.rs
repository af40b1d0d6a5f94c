//! A function's tree of inlined frames, whose root is the function itself.
//!
//! A node has its ranges, whether it has children, its name, and the file and line of its call. Its
//! children follow it, and a node without ranges ends them. Ranges count from the parent's first.

use foldhash::HashMap;
use symarc_formats::MemoryLimit;
use symarc_formats::ownership::MAX_INLINE_DEPTH;
use symarc_model::AddressRange;
use symarc_model::stream::{Call, Function, Inline, Place, Strings};

use super::encoder::Encoder;
use super::names::{NameReader, NameWriter};
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::pieces::{Frame, Piece};

/// Gives `function` its inlined functions and their calls.
pub(super) fn read(
    mut tree: Cursor<'_>,
    function: &mut Function,
    names: &mut NameReader<'_>,
) -> Result<()> {
    // For each node whose children are being read, the address that they count from.
    let mut bases = Vec::new();
    let mut positions = HashMap::default();
    let mut ranges = Vec::new();
    loop {
        let node = tree;
        let base = bases.last().copied().unwrap_or(function.address.low);
        read_ranges(&mut tree, base, &mut ranges, names.limit)?;
        if ranges.is_empty() {
            bases.pop();
        } else {
            let has_children = tree.u8()? != 0;
            let name = names.name(&mut tree)?;
            let site = Place::on_line(names.path(tree.uleb()?, &node)?, tree.uleb()? as u32);
            if bases.len() > MAX_INLINE_DEPTH {
                return Err(Error::too_deep().at_byte(node.offset()));
            }
            if let Some(depth) = (bases.len() as u32).checked_sub(1) {
                let inline = *positions.entry(name).or_insert_with(|| {
                    function.inlines.push(Inline::new(name, Place::default()));
                    function.inlines.len() as u32 - 1
                });
                let code = ranges.iter().filter(|range| range.is_range());
                function.calls.extend(code.map(|&range| Call::new(range, inline, depth, site)));
            }
            if has_children {
                bases.push(ranges[0].low);
            }
        }
        if bases.is_empty() {
            return Ok(());
        }
    }
}

fn read_ranges(
    tree: &mut Cursor<'_>,
    base: u64,
    ranges: &mut Vec<AddressRange>,
    limit: &MemoryLimit,
) -> Result<()> {
    ranges.clear();
    for _ in 0..tree.uleb()? {
        limit.spend(MemoryLimit::RECORD)?;
        let place = *tree;
        let low = base.wrapping_add(tree.uleb()?);
        let Some(high) = low.checked_add(tree.uleb()?) else {
            return Err(place.malformed("a range ends past 64 bits"));
        };
        ranges.push(AddressRange { low, high });
    }
    Ok(())
}

pub(super) fn write(out: &mut Encoder, piece: &Piece, names: &mut NameWriter, strings: &Strings) {
    let root = piece.frames.root();
    let node = Node { name: names.name(piece.name, strings), file: 0, frame: root };
    TreeWriter { out, piece, names, strings }.write(node, piece.address.low);
}

struct Node<'a> {
    name: u32,
    /// File 0 is what tells LLVM that the root is not called.
    file: u32,
    frame: &'a Frame,
}

struct TreeWriter<'a> {
    out: &'a mut Encoder,
    piece: &'a Piece,
    names: &'a mut NameWriter,
    strings: &'a Strings,
}

impl TreeWriter<'_> {
    fn write(&mut self, Node { name, file, frame }: Node<'_>, base: u64) {
        self.out.uleb(frame.ranges.len() as u64);
        for range in &frame.ranges {
            self.out.uleb(range.low - base);
            self.out.uleb(range.high - range.low);
        }
        self.out.u8(frame.has_callees().into());
        self.out.u32(name);
        self.out.uleb(file.into());
        self.out.uleb(frame.site.line.into());
        if !frame.has_callees() {
            return;
        }
        for callee in self.piece.frames.callees(frame) {
            let name = self.names.name(callee.name, self.strings);
            let file = self.names.file(callee.site.file, self.strings);
            self.write(Node { name, file, frame: callee }, frame.ranges[0].low);
        }
        self.out.uleb(0);
    }
}
