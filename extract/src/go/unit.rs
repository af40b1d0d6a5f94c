//! Turns Go's tables into the rows and the inlined calls that a unit of DWARF gives.

use foldhash::HashMap;
use symarc_model::AddressRange;
use symarc_model::stream::{Call, Place, StringId, Strings};

use super::inline_tree::InlineTree;
use super::pc_values::PcValues;
use super::{GoFunction, GoFunctions};
use crate::dwarf::{Details, Origin, SequenceBuilder, Subprogram, Unit};
use crate::error::{Result, damaged};
use crate::options::Options;

pub(super) struct UnitBuilder<'a> {
    go: &'a GoFunctions<'a>,
    trees: &'a [u8],
    options: &'a Options,
    strings: &'a mut Strings,
    unit: Unit,
    /// From the offset of a path to its position in the unit's files.
    file_numbers: HashMap<u32, u32>,
}

/// One function, with its tables read.
struct Tables<'a> {
    function: &'a GoFunction,
    size: u32,
    files: PcValues,
    lines: PcValues,
    tree: InlineTree<'a>,
}

/// The number of the file of code that has none.
const NO_FILE: u32 = 0;

impl<'a> UnitBuilder<'a> {
    pub(super) fn new(
        go: &'a GoFunctions<'a>,
        options: &'a Options,
        strings: &'a mut Strings,
    ) -> Result<Self> {
        let unit = Unit { files: vec![StringId::EMPTY], ..Unit::default() };
        let trees = go.find_trees()?;
        Ok(Self { go, trees, options, strings, unit, file_numbers: HashMap::default() })
    }

    pub(super) fn add(&mut self, function: &GoFunction) -> Result<()> {
        let GoFunctions { pclntab, steps, .. } = self.go;
        let tables = Tables {
            function,
            // Its ends are 32-bit offsets from one address.
            size: (function.address.high - function.address.low) as u32,
            files: pclntab.values(function.record.files, steps)?,
            lines: pclntab.values(function.record.lines, steps)?,
            tree: self.go.inline_tree(function, self.trees)?,
        };
        if self.options.lines && tables.lines.size().is_some() {
            self.add_rows(&tables)?;
        }
        let calls = if self.options.inlines { self.calls(&tables)? } else { Vec::new() };

        // A function may start with inlined code, whose file is another.
        let mut own_offset = 0;
        while let Some(position) = tables.tree.positions.at(own_offset) {
            own_offset = tables.tree.nodes[position as usize].call_offset;
        }
        let file = self.place(&tables, own_offset)?.file;
        let origin = origin(function.name, file, function.record.start_line);
        let subprogram = Subprogram { origin, ranges: vec![function.address], calls };
        self.unit.entries.functions.push(subprogram);
        Ok(())
    }

    pub(super) fn finish(self) -> Unit {
        self.unit
    }

    fn add_rows(&mut self, tables: &Tables<'_>) -> Result<()> {
        let mut rows = SequenceBuilder::default();
        let mut offset = 0;
        loop {
            let address = tables.function.address.low + u64::from(offset);
            let (file, line) = (self.file_number(tables, offset)?, tables.lines.at(offset));
            rows.push(address, file, line.unwrap_or(0), Details::default()).map_err(damaged)?;
            // The last row only marks the end.
            if offset == tables.size {
                self.unit.sequences.push(rows.build(true));
                return Ok(());
            }
            let next = tables.files.end_of_run(offset).min(tables.lines.end_of_run(offset));
            offset = next.min(tables.size);
        }
    }

    fn calls(&mut self, tables: &Tables<'_>) -> Result<Vec<Call>> {
        let InlineTree { nodes, positions } = &tables.tree;
        // For each node, a call that lacks only its addresses.
        let mut patterns: Vec<Call> = Vec::new();
        let first_inline = self.unit.entries.inlines.len();
        for node in nodes {
            let inlines = &mut self.unit.entries.inlines;
            let inline = inlines.len() as u32;
            inlines.push(origin(self.strings.intern(node.name), StringId::EMPTY, 0));
            let depth = node.caller.map_or(0, |caller| patterns[caller].depth + 1);
            let site = self.place(tables, node.call_offset)?;
            patterns.push(Call::new(AddressRange::default(), inline, depth, site));
        }

        let mut calls: Vec<Call> = Vec::new();
        // For each node, the position of its latest call.
        let mut latest: Vec<Option<usize>> = vec![None; nodes.len()];
        let (start, mut offset) = (tables.function.address.low, 0);
        while offset < tables.size {
            let end = positions.end_of_run(offset).min(tables.size);
            let (low, high) = (start + u64::from(offset), start + u64::from(end));
            let mut next = positions.at(offset).map(|position| position as usize);
            // Only the innermost node's own code shows which file it is in.
            if let Some(position) = next {
                let file = self.place(tables, offset)?.file;
                let callee = &mut self.unit.entries.inlines[first_inline + position];
                *callee = origin(callee.name, file, nodes[position].start_line);
            }
            while let Some(position) = next {
                self.go.steps.spend(1)?;
                match latest[position] {
                    Some(call) if calls[call].address.high == low => {
                        calls[call].address.high = high
                    }
                    _ => {
                        latest[position] = Some(calls.len());
                        let mut call = patterns[position];
                        call.address = AddressRange { low, high };
                        calls.push(call);
                    }
                }
                next = nodes[position].caller;
            }
            offset = end;
        }
        Ok(calls)
    }

    fn place(&mut self, tables: &Tables<'_>, offset: u32) -> Result<Place> {
        let file = self.file_number(tables, offset)?;
        Ok(Place::on_line(self.unit.files[file as usize], tables.lines.at(offset).unwrap_or(0)))
    }

    fn file_number(&mut self, tables: &Tables<'_>, offset: u32) -> Result<u32> {
        let pclntab = &self.go.pclntab;
        let Some(file) = tables.files.at(offset) else { return Ok(NO_FILE) };
        let Some(path_offset) = pclntab.path_offset(&tables.function.record, file) else {
            return Ok(NO_FILE);
        };
        if let Some(&number) = self.file_numbers.get(&path_offset) {
            return Ok(number);
        }
        let path = pclntab.path(path_offset)?;
        let remapped = self.options.remapped(path);
        let number = self.unit.files.len() as u32;
        self.unit.files.push(self.strings.intern(remapped.as_deref().unwrap_or(path)));
        self.file_numbers.insert(path_offset, number);
        Ok(number)
    }
}

/// A file without a line would be taken for the place of any code that has no row.
fn origin(name: StringId, file: StringId, start_line: u32) -> Origin {
    let start = if start_line == 0 { Place::default() } else { Place::on_line(file, start_line) };
    Origin { name, start, lacks_linkage_name: false }
}
