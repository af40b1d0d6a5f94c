//! Merges any number of documents, in time that is in proportion to their size.

use super::runs::{ItemCount, Runs};
use super::{DIFFERENT_KINDS, add_records};
use crate::same_binary::Comparer;
use crate::stand_ins::StandIns;
use crate::{Document, Error, SymbolTable};

/// A table that is appended to takes at least this many further items between two sorts.
const MIN_ROOM: usize = 1024;

/// Merges documents one by one, by the rules of [`Document::merge`].
///
/// ```
/// use symarc_model::{Merger, Symbol, SymbolTable};
///
/// let mut merger = Merger::default();
/// for code in [0x10..0x20, 0x20..0x28] {
///     merger.add(SymbolTable::from_iter([Symbol::new("f", code.into())]).into())?;
/// }
/// assert_eq!(merger.finish().expect("there were inputs").into_table().len(), 1);
/// # Ok::<(), symarc_model::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Merger {
    /// A table is in no particular order here.
    merged: Option<Document>,
    comparer: Comparer,
    runs: Runs,
}

impl Merger {
    /// Adds a document, and counts the experiments and samples that are left out as repeats. An error
    /// changes nothing.
    pub fn add(&mut self, document: Document) -> Result<ItemCount, Error> {
        match (&mut self.merged, document) {
            (None, Document::Table(table)) => self.merged = Some(table.into()),
            (Some(Document::Table(merged)), Document::Table(table)) => {
                let table = table.with_base_of(merged).unwrap_or(table);
                if let Some(mut based) = merged.with_base_of(&table) {
                    let mut comparer = Comparer::default();
                    based.binary = based.common_binary(&table, &mut comparer)?;
                    (*merged, self.comparer) = (based, comparer);
                } else {
                    merged.binary = merged.common_binary(&table, &mut self.comparer)?;
                }
                self.comparer.add(&table);
                append(merged, table);
            }
            (None, Document::Profile(mut profile)) => {
                let records = std::mem::take(&mut profile.records);
                let repeats = add_records(&mut profile, &mut self.runs, records);
                self.merged = Some(profile.into());
                return Ok(repeats);
            }
            (Some(Document::Profile(merged)), Document::Profile(profile)) => {
                merged.check_layout(&profile)?;
                if merged.is_brief() {
                    merged.profiler = profile.profiler;
                }
                return Ok(add_records(merged, &mut self.runs, profile.records));
            }
            (Some(_), _) => return Err(DIFFERENT_KINDS),
        }
        Ok(ItemCount::default())
    }

    /// The result, or `None` if nothing was added. A table's [pieces are joined](SymbolTable::join_pieces).
    pub fn finish(mut self) -> Option<Document> {
        if let Some(Document::Table(table)) = &mut self.merged {
            table.join_pieces();
        }
        self.merged
    }
}

fn append(table: &mut SymbolTable, mut other: SymbolTable) {
    // Dropping duplicates before a list has to grow keeps many equal tables from piling up.
    // Each list then gets room for as many items as were sorted, so that sorting stays rare.
    if !has_room(&table.symbols, other.symbols.len())
        || !has_room(&table.unattached_rows, other.unattached_rows.len())
    {
        StandIns::during(table, SymbolTable::sort);
        let room = (table.symbols.len() + table.unattached_rows.len()).max(MIN_ROOM);
        table.symbols.reserve(room + other.symbols.len());
        table.unattached_rows.reserve(room + other.unattached_rows.len());
    }
    table.symbols.append(&mut other.symbols);
    table.unattached_rows.append(&mut other.unattached_rows);
}

fn has_room<T>(list: &Vec<T>, further_items: usize) -> bool {
    list.capacity() - list.len() >= further_items
}
