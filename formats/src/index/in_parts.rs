//! Builds an index on several threads.

use std::fmt;

use symarc_model::stream::{Function, Provenance, Strings};

use super::Index;
use super::build::PartBuilder;
use super::part::Part;
use super::v2::Writer;
use crate::error::Error;

/// The answers of some neighbouring functions, which any thread can work out.
pub struct IndexPart {
    part: Part,
    strings: Strings,
}

/// Works out an [`IndexPart`] from functions in order of address.
#[derive(Default)]
pub struct IndexPartBuilder(PartBuilder);

/// Joins [`IndexPart`]s. The index has the same bytes however its functions were cut into parts.
///
/// ```
/// use symarc_formats::{IndexPartBuilder, IndexWriter};
/// use symarc_model::stream::{Function, Provenance, Strings};
///
/// let mut writer = IndexWriter::default();
/// for (name, address) in [("first", 0x10..0x20), ("second", 0x20..0x28)] {
///     let (mut part, mut strings) = (IndexPartBuilder::default(), Strings::default());
///     part.add(Function::new(strings.intern(name.as_bytes()), address.into()), &strings)?;
///     writer.add(&part.finish(strings)?);
/// }
/// let index = writer.finish(&Provenance::default())?;
/// assert_eq!(index.lookup(0x22).next().map(|frame| frame.function), Some(&b"second"[..]));
/// # Ok::<(), symarc_formats::Error>(())
/// ```
#[derive(Default)]
pub struct IndexWriter {
    writer: Writer,
    /// Those of all parts.
    strings: Strings,
    is_out_of_order: bool,
}

impl IndexPartBuilder {
    /// Takes the next function, whose ids `strings` spell out.
    pub fn add(&mut self, function: Function, strings: &Strings) -> Result<(), Error> {
        self.0.add(function, strings)
    }

    /// `strings` are those of all the functions.
    pub fn finish(self, strings: Strings) -> Result<IndexPart, Error> {
        Ok(IndexPart { part: self.0.finish(&strings)?, strings })
    }
}

impl IndexWriter {
    /// Adds a part, which must lie past all earlier ones.
    pub fn add(&mut self, part: &IndexPart) {
        self.is_out_of_order |= !self.writer.has_room_for(&part.part);
        if !self.is_out_of_order {
            self.writer.add(&part.part, |id| self.strings.intern(part.strings.get(id)));
        }
    }

    /// About how many bytes of memory it takes. The index will take fewer.
    pub fn memory(&self) -> usize {
        self.writer.memory(&self.strings)
    }

    /// The index of all parts, as that of the binary which `provenance` describes.
    pub fn finish(self, provenance: &Provenance) -> Result<Index, Error> {
        if self.is_out_of_order {
            return Err(Error::malformed("the parts of the index overlap or are out of order"));
        }
        Index::from_bytes_unverified(self.writer.finish(provenance, &self.strings)?)
    }
}

impl fmt::Debug for IndexPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IndexPart").field("symbols", &self.part.symbols.len()).finish()
    }
}

impl fmt::Debug for IndexPartBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IndexPartBuilder").finish_non_exhaustive()
    }
}

impl fmt::Debug for IndexWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IndexWriter").field("memory", &self.memory()).finish()
    }
}
