//! Turns Go's tables into the rows and the inlined calls that a unit of DWARF gives.

use std::sync::Arc;

use foldhash::HashMap;
use symarc_model::AddressRange;

use super::functions::GoFunctions;
use super::inline_tree::InlineTree;
use super::pc_values::PcValues;
use super::pclntab::{Pclntab, Record};
use crate::dwarf::{
    Call, Details, Keep, Limits, LinesBuilder, NO_FILE, Name, Origin, Subprogram, Unit,
};
use crate::error::{Result, damaged};
use crate::intervals::Intervals;
use crate::options::Options;

struct UnitBuilder<'a> {
    pclntab: &'a Pclntab,
    limits: &'a Limits,
    unit: Unit,
    lines: LinesBuilder<'a>,
    /// From the offset of a path to its number in the unit.
    file_numbers: HashMap<u32, u32>,
}

/// One function, with its tables read.
struct Tables<'a> {
    record: &'a Record,
    size: u32,
    files: PcValues,
    lines: PcValues,
    tree: InlineTree<'a>,
}

impl GoFunctions {
    /// A unit of the functions that start in `addresses`, at an address that `is_wanted` takes.
    pub(crate) fn unit(
        &self,
        addresses: AddressRange,
        is_wanted: impl Fn(u64) -> bool,
        options: &Options,
        limits: &Limits,
    ) -> Result<Unit> {
        let (pclntab, trees) = (&self.pclntab, self.trees.clone()?);
        let (unit, file_numbers) = Default::default();
        let mut builder =
            UnitBuilder { pclntab, limits, unit, lines: LinesBuilder::new(limits), file_numbers };
        let mut code = Vec::new();
        let from_there =
            &self.records[self.records.partition_point(|each| each.address.low < addresses.low)..];
        let within = from_there.iter().take_while(|record| record.address.low < addresses.high);
        for record in within.filter(|record| is_wanted(record.address.low)) {
            let tables = Tables {
                record,
                // Its ends are 32-bit offsets from one address.
                size: (record.address.high - record.address.low) as u32,
                files: pclntab.values(record.files, &limits.records)?,
                lines: pclntab.values(record.lines, &limits.records)?,
                tree: InlineTree::read(pclntab, record, &trees, &limits.records)?,
            };
            code.push((record.address, code.len() as u32));
            builder.add(&tables, options)?;
        }

        let mut unit = builder.unit;
        // Units of DWARF have their offsets for ids, and those count up from 0.
        unit.id = !addresses.low;
        unit.lines = Arc::new(builder.lines.finish());
        (unit.sequences, unit.code) = (Intervals::new(unit.lines.ranges()), Intervals::new(code));
        Ok(unit)
    }
}

impl UnitBuilder<'_> {
    fn add(&mut self, tables: &Tables<'_>, options: &Options) -> Result<()> {
        if options.lines && tables.lines.size().is_some() {
            self.add_rows(tables)?;
        }
        let first_call = self.unit.calls.len() as u32;
        if options.inlines {
            self.add_calls(tables)?;
        }
        // A function may start with inlined code, whose file is another.
        let mut own_offset = Some(0);
        while let Some(position) = own_offset.and_then(|offset| tables.tree.positions.at(offset)) {
            own_offset = tables.tree.nodes[position as usize].call_offset;
        }
        let name = Name::own(self.pclntab.name(tables.record.name)?, &mut self.unit.own);
        let file = own_offset.map_or(Ok(NO_FILE), |offset| self.file_number(tables, offset))?;
        let origin = origin(name, file, tables.record.start_line);
        self.unit
            .functions
            .push(Subprogram { origin, calls: first_call..self.unit.calls.len() as u32 });
        Ok(())
    }

    fn add_rows(&mut self, tables: &Tables<'_>) -> Result<()> {
        let mut offset = 0;
        loop {
            let address = tables.record.address.low + u64::from(offset);
            let (file, line) = (self.file_number(tables, offset)?, tables.lines.at(offset));
            self.lines
                .push(address, file, line.unwrap_or(0), Details::default())
                .map_err(damaged)?;
            // The last row only marks the end.
            if offset == tables.size {
                self.lines.end_sequence(|_| Keep::Rows);
                return Ok(());
            }
            let next = tables.files.end_of_run(offset).min(tables.lines.end_of_run(offset));
            offset = next.min(tables.size);
        }
    }

    fn add_calls(&mut self, tables: &Tables<'_>) -> Result<()> {
        let InlineTree { nodes, positions } = &tables.tree;
        // For each node, a call that lacks only its addresses.
        let mut patterns: Vec<Call> = Vec::new();
        let first_inline = self.unit.inlines.len();
        for node in nodes {
            let inline = self.unit.inlines.len() as u32;
            self.unit.inlines.push(origin(Name::own(node.name, &mut self.unit.own), NO_FILE, 0));
            let depth = node.caller.map_or(0, |caller| patterns[caller].depth + 1);
            let (file, line) = match node.call_offset {
                Some(at) => (self.file_number(tables, at)?, tables.lines.at(at).unwrap_or(0)),
                None => (NO_FILE, 0),
            };
            patterns.push(Call { low: 0, size: 0, inline, depth, file, line, column: 0 });
        }

        // For each node, the position of its latest call.
        let mut latest: Vec<Option<usize>> = vec![None; nodes.len()];
        let mut offset = 0;
        while offset < tables.size {
            let end = positions.end_of_run(offset).min(tables.size);
            let (low, size) = (tables.record.address.low + u64::from(offset), end - offset);
            let mut next = positions.at(offset).map(|position| position as usize);
            // Only the innermost node's own code shows which file it is in.
            if let Some(position) = next {
                let file = self.file_number(tables, offset)?;
                let callee = &mut self.unit.inlines[first_inline + position];
                *callee = origin(callee.name, file, nodes[position].start_line);
            }
            while let Some(position) = next {
                self.limits.records.spend(1)?;
                let calls = &mut self.unit.calls;
                match latest[position] {
                    Some(call) if calls[call].address().high == low => calls[call].size += size,
                    _ => {
                        latest[position] = Some(calls.len());
                        calls.push(Call { low, size, ..patterns[position] });
                    }
                }
                next = nodes[position].caller;
            }
            offset = end;
        }
        Ok(())
    }

    fn file_number(&mut self, tables: &Tables<'_>, offset: u32) -> Result<u32> {
        let file = tables.files.at(offset);
        let Some(path_offset) = file.and_then(|file| self.pclntab.path_offset(tables.record, file))
        else {
            return Ok(NO_FILE);
        };
        if let Some(&number) = self.file_numbers.get(&path_offset) {
            return Ok(number);
        }
        let path = self.pclntab.path(path_offset)?;
        self.limits.bytes_kept.spend(path.len())?;
        Ok(*self.file_numbers.entry(path_offset).or_insert(self.unit.add_file(path)))
    }
}

/// A file without a line would be taken for the place of any code that has no row.
fn origin(name: Name, file: u32, line: u32) -> Origin {
    Origin { name, file: if line == 0 { NO_FILE } else { file }, line, lacks_linkage_name: false }
}
