//! Writes the tables of functions and of files, and the text that they point into.

use symarc_model::stream::{StringId, Strings};

use crate::error::Result;
use crate::index::catalog::{Catalog, Function};
use crate::index::packed::{TableWriter, to_u32};

pub(super) fn write(tables: &mut TableWriter, catalog: &Catalog, strings: &Strings) -> Result<()> {
    let mut text =
        Text { strings, pieces: Vec::new(), length: 0, offsets: vec![None; strings.count()] };
    let mut functions = Vec::with_capacity(catalog.functions.len());
    for &Function { name, start } in &catalog.functions {
        let [offset, length] = text.add(name)?;
        functions.push([offset, length, start.file, start.line]);
    }
    let files = catalog.files.iter().map(|&path| text.add(path)).collect::<Result<Vec<_>>>()?;

    tables.table(functions.into_iter())?;
    tables.table(files.into_iter())?;
    tables.bytes(text.pieces)
}

/// The strings of an index, end to end and each once.
struct Text<'a> {
    strings: &'a Strings,
    pieces: Vec<&'a [u8]>,
    length: usize,
    /// By a string's position.
    offsets: Vec<Option<u32>>,
}

impl Text<'_> {
    /// The offset and the length of a string.
    fn add(&mut self, id: StringId) -> Result<[u32; 2]> {
        let string = self.strings.get(id);
        let Some(known) = self.offsets.get_mut(id.position()) else { return Ok([0, 0]) };
        let offset = match *known {
            Some(offset) => offset,
            None => {
                let offset = *known.insert(to_u32(self.length)?);
                self.pieces.push(string);
                self.length += string.len();
                offset
            }
        };
        Ok([offset, to_u32(string.len())?])
    }
}
