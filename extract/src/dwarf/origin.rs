//! Finds the name and the declaration of a function or a variable.
//!
//! The entry that has the code seldom has those itself. It refers to an *abstract origin*, which
//! describes the function apart from any copy of it, and that may refer to a *specification*, which
//! is the declaration in a class. Each attribute comes from the first of them that has it.

use foldhash::HashMap;

use super::context::{Context, Entry, Recent, UnitRef};
use super::file_table::{self, FileTable, Spelling};
use super::forms::{Value, or_unknown};
use super::sections::Role;
use super::unit::{NO_FILE, Origin, Unit, listed_file};
use crate::options::Options;

/// Real chains have three entries. A damaged one may loop.
const MAX_ENTRIES: usize = 16;

/// The tables of files that were read last, by their offsets.
pub(super) type FileTables = Recent<(Role, u64), FileTable>;

/// Describes the entries of one unit.
pub(super) struct Origins<'a> {
    context: &'a Context<'a>,
    file_tables: &'a FileTables,
    options: &'a Options,
    own: UnitRef<'a>,
    mangles_names: bool,
    /// Our number for a file of another unit, by that unit's place in memory and its number there.
    other_files: HashMap<(usize, u64), u32>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        file_tables: &'a FileTables,
        options: &'a Options,
        own: UnitRef<'a>,
    ) -> Self {
        let mangles_names = own.open.mangles_names();
        Self { context, file_tables, options, own, mangles_names, other_files: HashMap::default() }
    }

    /// `found` is the unit so far, which keeps the texts and the paths that this adds.
    pub(super) fn describe(&mut self, start: Entry<'a>, found: &mut Unit) -> Origin {
        let context = self.context;
        // A string or a file number is resolved in its own unit.
        let (mut linkage_name, mut plain_name, mut file, mut line) = (None, None, None, None);
        // The entries that are still to be read, the next one first.
        let mut pending = [Some(start), None];
        for _ in 0..MAX_ENTRIES {
            let [Some(Entry { unit, offset }), later] = pending else { break };
            pending = [later, None];
            // Damage is reported by the walk through the unit that has it.
            let _ = unit.open.read_entry(offset, context.limits, |name, value| match name {
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name
                    if linkage_name.is_none() =>
                {
                    linkage_name = context.name(unit, value, &mut found.own);
                }
                gimli::DW_AT_name => plain_name = plain_name.or(Some((unit, value))),
                gimli::DW_AT_decl_line => line = line.or(value.number()),
                gimli::DW_AT_decl_file => {
                    file = file.or(value.number().map(|number| (unit, number)))
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                    if let Some(entry) = context.follow(unit, value) {
                        pending = [Some(entry), pending[0]];
                    }
                }
                _ => {}
            });
        }

        let (unit, plain_name) = plain_name.unwrap_or((start.unit, Value::Absent));
        if self.options.short_names
            && let Some(linkage_name) = linkage_name
            && let Some(short) = context.name(unit, plain_name, &mut found.own)
        {
            found.short_names.insert(linkage_name, short);
        }
        let name = linkage_name.or_else(|| context.name(unit, plain_name, &mut found.own));
        Origin {
            name: name.unwrap_or_default(),
            file: file.map_or(NO_FILE, |(unit, number)| self.file(unit, number, found)),
            line: line.map_or(0, or_unknown),
            lacks_linkage_name: self.mangles_names && linkage_name.is_none(),
        }
    }

    /// Our number for the file that has `number` in `unit`.
    #[inline]
    fn file(&mut self, unit: UnitRef<'a>, number: u64, found: &mut Unit) -> u32 {
        if std::ptr::eq(unit.open, self.own.open) {
            return listed_file(number);
        }
        let key = (std::ptr::from_ref(unit.open).addr(), number);
        if let Some(&known) = self.other_files.get(&key) {
            return known;
        }
        let path = self.path(unit, listed_file(number));
        let ours = path.map_or(NO_FILE, |path| found.add_file(&path));
        *self.other_files.entry(key).or_insert(ours)
    }

    /// If the unit's line table is damaged, that is reported when its own turn comes.
    fn path(&self, unit: UnitRef<'a>, number: u32) -> Option<Vec<u8>> {
        let (context, role) = (self.context, unit.file.sections.role);
        let offset = unit.open.line_table.filter(|_| role != Role::Split)?;
        let table = self.file_tables.get((role, offset), || {
            FileTable::new(
                context,
                unit,
                &file_table::open(unit, &file_table::bytes_of(context, unit, offset)?)?,
            )
        });
        let (table, mut own) = (table.ok()?, Vec::new());
        let built_in = context.root_name(unit, &[gimli::DW_AT_comp_dir], &mut own);
        let dwarf = context.dwarf;
        context.limits.bytes_kept.admit(|| {
            table.path(dwarf, number, &dwarf.text(built_in, &own), Spelling::of(self.options))
        })
    }
}
