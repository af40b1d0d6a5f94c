//! Collects the symbols or records that come before a cut.
//!
//! serde drops a value that it could not finish, with all that it holds. So the outer levels of an
//! archive are walked here, and each item is put aside as soon as it has ended. This checks little:
//! it is for text in which the ordinary reader has found no fault but the cut.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use symarc_model::{Binary, Convention, Document, LineRow, Symbol};

use super::document::{DocumentIn, RecordIn, Root, TopLevel};

/// The top-level values that have ended, and the items that have ended in the list that has not.
#[derive(Default)]
pub(crate) struct WholeParts {
    symbols: Option<Vec<Symbol>>,
    binary: Option<Binary>,
    convention: Option<Convention>,
    unattached_rows: Option<Vec<LineRow>>,
    omnitrace: Option<Vec<RecordIn>>,
    rocprofsys: Option<Vec<RecordIn>>,
}

impl WholeParts {
    /// The document of these parts, or why there is none. `class_version` is the highest one read.
    pub(crate) fn into_document(self, class_version: u32) -> Result<Document, &'static str> {
        let symbols = self.symbols.as_deref().unwrap_or_default();
        let mut records = self.omnitrace.iter().chain(&self.rocprofsys).flatten();
        if symbols.is_empty() && records.next().is_none() {
            let is_profile = self.omnitrace.is_some() || self.rocprofsys.is_some();
            return Err(if is_profile {
                "no record before that is whole"
            } else {
                "no symbol before that is whole"
            });
        }
        let mut convention = self.convention;
        if convention.is_none() && !symbols.is_empty() {
            convention = Some(convention_shown_by(symbols, class_version)?);
        }
        let top = TopLevel {
            symbols: self.symbols,
            binary: self.binary,
            convention,
            unattached_rows: self.unattached_rows,
            omnitrace: self.omnitrace.map(Root::new),
            rocprofsys: self.rocprofsys.map(Root::new),
        };
        Ok(DocumentIn::try_from(top)?.0)
    }
}

/// A table names its convention after its symbols, so a cut takes that away. The wrong one would
/// give wrong ranges and names.
fn convention_shown_by(symbols: &[Symbol], class_version: u32) -> Result<Convention, &'static str> {
    let mut inlines = symbols.iter().flat_map(|symbol| &symbol.inlines);
    if inlines.any(|inline| !inline.calls.is_empty()) {
        return Ok(Convention::Symarc);
    }
    if class_version == 0 {
        return Ok(Convention::Rocprof);
    }
    Err("its whole symbols do not show which convention they follow")
}

impl<'de> DeserializeSeed<'de> for &mut WholeParts {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, format: D) -> Result<(), D::Error> {
        format.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &mut WholeParts {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        const RECORDS: &[&str] = &["causal", "records"];
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                "symbols" => entries.next_value_seed(List::at(&[], &mut self.symbols))?,
                "omnitrace" => entries.next_value_seed(List::at(RECORDS, &mut self.omnitrace))?,
                "rocprofsys" => entries.next_value_seed(List::at(RECORDS, &mut self.rocprofsys))?,
                "binary" => self.binary = entries.next_value()?,
                "convention" => self.convention = entries.next_value()?,
                "unattached_rows" => self.unattached_rows = entries.next_value()?,
                _ => _ = entries.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

/// Follows some keys down to a list, and puts its items aside.
struct List<'a, T> {
    keys: &'static [&'static str],
    items: &'a mut Vec<T>,
}

impl<'a, T> List<'a, T> {
    fn at(keys: &'static [&'static str], items: &'a mut Option<Vec<T>>) -> Self {
        Self { keys, items: items.insert(Vec::new()) }
    }
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for List<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, format: D) -> Result<(), D::Error> {
        if self.keys.is_empty() {
            format.deserialize_seq(self)
        } else {
            format.deserialize_map(self)
        }
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.keys.is_empty() { "a list" } else { "an object" })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match self.keys {
                [first, keys @ ..] if key == *first => {
                    entries.next_value_seed(List { keys, items: &mut *self.items })?;
                }
                _ => _ = entries.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.items.push(item);
        }
        Ok(())
    }
}
