//! A name list that has been read.

use std::fmt;
use std::ops::Range;

use symarc_model::stream::{Function, Place, Row, StringId, Strings};
use symarc_model::{AddressRange, SymbolKind};

use super::extents::Listed;
use crate::{Caveat, Symbols};

/// The symbols of a name list, in order of address. They take less memory than [`Symbols`], into
/// which all or some of them can be turned.
#[derive(Clone, Default)]
pub struct NameList {
    pub(super) placed: Vec<Listed>,
    pub(super) strings: Strings,
    pub(super) caveats: Vec<Caveat>,
    /// The symbols that only mark the edge of a section, with their addresses.
    pub(super) markers: Vec<(StringId, u64)>,
}

impl NameList {
    /// What was left out, and what may mislead.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats
    }

    /// The address of a symbol that only marks the edge of a section, such as `_stext`.
    pub fn marker(&self, name: &[u8]) -> Option<u64> {
        let name = self.strings.find(name)?;
        self.markers.iter().find(|(marker, _)| *marker == name).map(|&(_, address)| address)
    }

    /// Those of each symbol.
    pub fn addresses(&self) -> impl ExactSizeIterator<Item = AddressRange> {
        self.placed.iter().map(|symbol| symbol.address)
    }

    /// Where each symbol of a kernel's list ends that belongs to none of its modules.
    pub fn ends_outside_modules(&self) -> impl Iterator<Item = u64> {
        let own = self.placed.iter().filter(|symbol| symbol.start.file == StringId::EMPTY);
        own.map(|symbol| symbol.address.high)
    }

    /// The symbols at these positions, as far as it has any.
    pub fn part(&self, positions: Range<usize>) -> Symbols {
        let mut part = Symbols::default();
        for symbol in self.placed.iter().take(positions.end).skip(positions.start) {
            let [name, file] = [symbol.name, symbol.start.file]
                .map(|id| part.strings.intern(self.strings.get(id)));
            let start = Place { file, ..symbol.start };
            part.functions.push(function(&Listed { name, start, ..*symbol }));
        }
        part
    }
}

impl From<NameList> for Symbols {
    fn from(NameList { placed, strings, caveats, .. }: NameList) -> Self {
        Self {
            functions: placed.iter().map(function).collect(),
            strings,
            caveats,
            ..Self::default()
        }
    }
}

impl fmt::Debug for NameList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NameList").field("count", &self.placed.len()).finish_non_exhaustive()
    }
}

fn function(symbol: &Listed) -> Function {
    let mut function = Function::new(symbol.name, symbol.address);
    function.kind = symbol.kind;
    function.binding = symbol.binding;
    function.start = symbol.start;
    if symbol.start.line != 0 && symbol.kind != SymbolKind::Data {
        // With no row at all, the line where it starts would be taken for that of every byte.
        function.rows.push(Row::new(symbol.address, Place::on_line(symbol.start.file, 0)));
    }
    function
}
