//! Reads the tables that Go's runtime uses for tracebacks, which no stripping can remove.
//!
//! They are those of Go 1.18 and later, as `runtime/symtab.go` in its source defines them.
//!
//! # Terms
//!
//! - The *pclntab* has a *record* for each function, and the names and paths that those refer to.
//! - A *pc-value table* gives a number for each byte of a function. A record has one for the file,
//!   one for the line, and one for the position in the function's inline tree.
//! - An *inline tree* lists the calls that were inlined into a function. The trees lie apart from the
//!   pclntab, in a block that Go calls `go:func.*`.
//! - The *module data* is a variable that points to all of those.
//!
//! `module_data` finds that variable, `pclntab` reads records and `pc_values` their tables, and
//! `inline_tree` reads the trees. `unit` turns them into what a unit of DWARF would have given.

mod image;
mod inline_tree;
mod module_data;
mod pc_values;
mod pclntab;
mod unit;

use foldhash::HashSet;
use object::{Object, ObjectSection, SectionKind};
use symarc_model::stream::{Function, StringId, Strings};
use symarc_model::{AddressRange, Binding, SymbolKind, Visibility};

use crate::budget::Budget;
use crate::dwarf::Unit;
use crate::elf::{CodeMap, Elf};
use crate::error::Result;
use crate::options::Options;
use image::Image;
use module_data::ModuleData;
use pclntab::{Pclntab, Record};

/// What warnings call the tables.
pub(crate) const NAME: &str = "Go's pclntab";

/// A Go binary's functions, whose lines and inlined calls are not read yet.
pub(crate) struct GoFunctions<'a> {
    image: Image<'a>,
    module: ModuleData,
    pclntab: Pclntab<'a>,
    functions: Vec<GoFunction>,
    /// Counts the steps through tables, which any number of functions may share.
    steps: Budget,
    name_bytes: Budget,
}

struct GoFunction {
    name: StringId,
    /// Without the padding after its code.
    address: AddressRange,
    record: Record,
}

impl<'a> GoFunctions<'a> {
    /// `None` for a binary that has no such tables.
    pub(crate) fn read(elf: &Elf<'a>, strings: &mut Strings) -> Result<Option<Self>> {
        if !may_be_go(elf) {
            return Ok(None);
        }
        let image = Image::new(elf);
        let Some(module) = ModuleData::find(elf, &image) else { return Ok(None) };
        let pclntab = Pclntab::new(&image, &module)?;

        // This allows a step for each byte of the file, of which the tables are only a small part.
        let steps = Budget::new("functions share their tables", elf.size() / 64);
        let name_bytes = Budget::new("functions share the bytes of their names", elf.size());
        let mut functions = Vec::new();
        for number in 0..module.function_count {
            let record = pclntab.record(number)?;
            let name = pclntab.name(record.name)?;
            name_bytes.spend(name.len())?;

            let mut address = record.address;
            // The C functions that Go's own linker has placed have no lines.
            if let Some(size) = pclntab.values(record.lines, &steps)?.size() {
                address.high = address.high.min(address.low.saturating_add(size.into()));
            }
            if address.is_range() && !name.is_empty() {
                functions.push(GoFunction { name: strings.intern(name), address, record });
            }
        }
        Ok(Some(Self { image, module, pclntab, functions, steps, name_bytes }))
    }

    /// A symbol for each function that `symbols` lack.
    pub(crate) fn missing_symbols(&self, symbols: &[Function], code: &CodeMap) -> Vec<Function> {
        let sized = symbols.iter().filter(|symbol| symbol.address.is_range());
        let starts = HashSet::from_iter(sized.map(|symbol| symbol.address.low));
        let mut missing = Vec::new();
        for function in self.functions.iter().filter(|each| !starts.contains(&each.address.low)) {
            let Some(section) = code.section(function.address.low) else { continue };
            let mut symbol = Function::new(function.name, function.address);
            symbol.kind = SymbolKind::Function;
            symbol.binding = Binding::Global;
            symbol.visibility = Visibility::Default;
            (symbol.section_name, symbol.section_address) = (section.name, section.address);
            missing.push(symbol);
        }
        missing
    }

    /// The rows and the inlined calls of the functions whose addresses `is_wanted` takes.
    pub(crate) fn unit(
        &self,
        is_wanted: impl Fn(AddressRange) -> bool,
        options: &Options,
        strings: &mut Strings,
    ) -> Result<Unit> {
        let mut builder = unit::UnitBuilder::new(self, options, strings)?;
        for function in self.functions.iter().filter(|function| is_wanted(function.address)) {
            builder.add(function)?;
        }
        Ok(builder.finish())
    }
}

/// Spares other binaries the search through their data. Go's linker starts a section with this mark
/// even where another linker has the last word.
fn may_be_go(elf: &Elf<'_>) -> bool {
    let has_mark = |bytes: &[u8]| bytes.starts_with(b"\xff Go buildinf:");
    let writable = elf.file.sections().filter(|section| section.kind() == SectionKind::Data);
    !elf.has_section_headers() || writable.filter_map(|section| section.data().ok()).any(has_mark)
}
