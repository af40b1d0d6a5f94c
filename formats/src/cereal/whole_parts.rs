//! Collects the symbols, experiments and samples that come before a cut.
//!
//! serde drops a value that it could not finish, with all that it holds. So the outer levels of an
//! archive are walked here, and each item is put aside as soon as it has ended. This checks little:
//! it is for text in which the ordinary reader has found no fault but the cut.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use symarc_model::{Binary, Convention, Document, LineRow, Symbol};

use super::CLASS_VERSION;
use super::document::{DocumentIn, RecordIn, Root, TopLevel};

/// The top-level values that have ended, and the items that have ended in the list that has not.
#[derive(Default)]
pub(crate) struct WholeParts {
    symbols: Option<Vec<Symbol>>,
    binary: Option<Binary>,
    convention: Option<Convention>,
    unattached_rows: Option<Vec<LineRow>>,
    omnitrace: Option<Records>,
    rocprofsys: Option<Records>,
}

#[derive(Default)]
struct Records {
    ended: Vec<RecordIn>,
    /// What has been read of the next one.
    open: RecordIn,
}

impl Records {
    fn has_cut_record(&self) -> bool {
        !self.open.experiments.is_empty() || !self.open.samples.is_empty()
    }

    fn into_root(mut self) -> Root<RecordIn> {
        if self.has_cut_record() {
            self.ended.push(self.open);
        }
        Root::new(self.ended)
    }
}

impl WholeParts {
    /// Whether the last record of the document is only the start of one.
    pub(crate) fn has_cut_record(&self) -> bool {
        self.omnitrace.iter().chain(&self.rocprofsys).any(Records::has_cut_record)
    }

    /// The document of these parts, or why there is none. `class_version` is the highest one read.
    pub(crate) fn into_document(self, class_version: u32) -> Result<Document, &'static str> {
        let symbols = self.symbols.as_deref().unwrap_or_default();
        let mut records = self.omnitrace.iter().chain(&self.rocprofsys).flat_map(|it| &it.ended);
        if symbols.is_empty() && records.next().is_none() && !self.has_cut_record() {
            let is_profile = self.omnitrace.is_some() || self.rocprofsys.is_some();
            return Err(if is_profile {
                "no experiment or sample before that is whole"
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
            omnitrace: self.omnitrace.map(Records::into_root),
            rocprofsys: self.rocprofsys.map(Records::into_root),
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
                "symbols" => {
                    entries.next_value_seed(List::at(&[], self.symbols.insert(Vec::new())))?
                }
                "omnitrace" => entries
                    .next_value_seed(List::at(RECORDS, self.omnitrace.get_or_insert_default()))?,
                "rocprofsys" => entries
                    .next_value_seed(List::at(RECORDS, self.rocprofsys.get_or_insert_default()))?,
                "binary" => self.binary = Some(entries.next_value()?),
                "convention" => self.convention = Some(entries.next_value()?),
                "unattached_rows" => self.unattached_rows = Some(entries.next_value()?),
                _ => _ = entries.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut RecordIn {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, format: D) -> Result<(), D::Error> {
        format.deserialize_struct("SymarcRecord", &[], self)
    }
}

impl<'de> Visitor<'de> for &mut RecordIn {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let (mut startup_time, mut runtime) = (0, 0);
        loop {
            let key = entries.next_key::<String>()?;
            // The first digits of a number look like a whole one, until something follows them.
            (self.startup_time, self.runtime) = (startup_time, runtime);
            match key.as_deref() {
                None => return Ok(()),
                Some("startup_time") => startup_time = entries.next_value()?,
                Some("runtime") => runtime = entries.next_value()?,
                Some("experiments") => {
                    entries.next_value_seed(List::at(&[], &mut self.experiments))?
                }
                Some("samples") => entries.next_value_seed(List::at(&[], &mut self.samples))?,
                Some(CLASS_VERSION) => _ = entries.next_value::<u32>()?,
                Some(_) => _ = entries.next_value::<IgnoredAny>()?,
            }
        }
    }
}

/// Where a list's items are put aside.
trait Items<'de> {
    /// Reads one item. False at the end of the list.
    fn read_next<A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<bool, A::Error>;
}

impl<'de, T: Deserialize<'de>> Items<'de> for Vec<T> {
    fn read_next<A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<bool, A::Error> {
        let Some(item) = list.next_element()? else { return Ok(false) };
        self.push(item);
        Ok(true)
    }
}

impl<'de> Items<'de> for Records {
    fn read_next<A: SeqAccess<'de>>(&mut self, list: &mut A) -> Result<bool, A::Error> {
        let Some(()) = list.next_element_seed(&mut self.open)? else { return Ok(false) };
        self.ended.push(std::mem::take(&mut self.open));
        Ok(true)
    }
}

/// Follows some keys down to a list, and puts its items aside.
struct List<'a, I> {
    keys: &'static [&'static str],
    items: &'a mut I,
}

impl<'a, I> List<'a, I> {
    fn at(keys: &'static [&'static str], items: &'a mut I) -> Self {
        Self { keys, items }
    }
}

impl<'de, I: Items<'de>> DeserializeSeed<'de> for List<'_, I> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, format: D) -> Result<(), D::Error> {
        if self.keys.is_empty() {
            format.deserialize_seq(self)
        } else {
            format.deserialize_map(self)
        }
    }
}

impl<'de, I: Items<'de>> Visitor<'de> for List<'_, I> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.keys.is_empty() { "a list" } else { "an object" })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match self.keys {
                [first, keys @ ..] if key == *first => {
                    entries.next_value_seed(List::at(keys, &mut *self.items))?;
                }
                _ => _ = entries.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while self.items.read_next(&mut list)? {}
        Ok(())
    }
}
