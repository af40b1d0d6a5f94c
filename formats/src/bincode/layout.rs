//! The order of each type's fields in the bincode archive. It is frozen.
//!
//! Version 2 differs from version 1 only in a table's binary and in progress points, and is written
//! only where those need it.

use symarc_model::{
    AddressRange, Addressing, Binary, Binding, CausalProfile, Convention, Document, Experiment,
    InlineCall, InlinedSymbol, LineRow, LoaderEntry, PeriodStats, Profiler, ProgressPoint, Record,
    Sample, SampleInfo, SampledFrame, Section, Selection, Symbol, SymbolKind, SymbolTable,
    Visibility,
};

use super::codec::{Decoder, Encoder, Stored};
use crate::document_ref::DocumentRef;
use crate::error::{Error, Result, unknown_variant};

/// Fields in order; `+ demangled(field)` appends that name's demangled text, and `; field` is only in
/// version 2.
macro_rules! structs {
    ($($type:ident { $($field:ident)* $(; $added:ident)? } $(+ demangled($name:ident))?)*) => {$(
        impl Stored for $type {
            fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()> {
                $(self.$field.encode(to)?;)*
                $(if to.version > 1 {
                    self.$added.encode(to)?;
                })?
                $(
                    let demangled = to.strings.number(self.$name.demangled());
                    to.put(demangled)?;
                )?
                Ok(())
            }

            fn decode(from: &mut Decoder<'_>) -> Result<Self> {
                let mut value = Self::default();
                $(value.$field = Stored::decode(from)?;)*
                $(if from.version > 1 {
                    value.$added = Stored::decode(from)?;
                })?
                $(value.$name = value.$name.with_demangled(&Stored::decode(from)?);)?
                Ok(value)
            }
        }
    )*};
}

structs! {
    SymbolTable { binary convention symbols unattached_rows }
    Symbol {
        address load_address line function file inlines rows
        name binding visibility kind section breakpoints
    } + demangled(function)
    Section { name address }
    InlinedSymbol { function file line calls }
    InlineCall { address depth file line column }
    CausalProfile { profiler records }
    Record { startup_time experiments runtime samples }
    Experiment {
        index virtual_speedup sampling_period start_time end_time experiment_time batch_size
        duration scaling_factor selected sample_delay delay_scaling total_delay global_delay
        selection progress_points period_stats
    }
    Selection { address symbol_address info }
    ProgressPoint { hash name delta arrival departure; in_flight }
    PeriodStats { sum count min max sqr mean stddev }
    Sample { count location info }
    SampledFrame { address line file function rows inlines module symbol } + demangled(function)
    LoaderEntry { name address }
}

macro_rules! numbered {
    ($($type:ident)*) => {$(
        impl Stored for $type {
            fn encode(&self, to: &mut Encoder<'_>) -> Result<()> {
                to.put(u8::from(*self))
            }

            fn decode(from: &mut Decoder<'_>) -> Result<Self> {
                from.take::<u8>()?.try_into().map_err(Error::malformed)
            }
        }
    )*};
}

numbered!(Addressing Binding Visibility SymbolKind Convention Profiler);

pub(super) fn version_for(document: DocumentRef<'_>) -> u32 {
    match document {
        DocumentRef::Table(table) if !table.binary.is_basic() => 2,
        DocumentRef::Profile(profile) if has_requests_in_flight(profile) => 2,
        _ => 1,
    }
}

fn has_requests_in_flight(profile: &CausalProfile) -> bool {
    let mut points = profile.experiments().flat_map(|experiment| &experiment.progress_points);
    points.any(|point| point.in_flight.is_some())
}

impl Stored for Binary {
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()> {
        for text in [&self.path, &self.build_id, &self.architecture] {
            text.encode(to)?;
        }
        if self.is_basic() {
            return Ok(());
        }
        for text in [&self.name, &self.system, &self.debug_id, &self.code_id] {
            text.encode(to)?;
        }
        self.base_address.encode(to)?;
        self.addressing.encode(to)
    }

    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        let mut this = Self::default();
        for text in [&mut this.path, &mut this.build_id, &mut this.architecture] {
            *text = Stored::decode(from)?;
        }
        if from.version == 1 {
            return Ok(this);
        }
        for text in [&mut this.name, &mut this.system, &mut this.debug_id, &mut this.code_id] {
            *text = Stored::decode(from)?;
        }
        this.base_address = Stored::decode(from)?;
        this.addressing = Stored::decode(from)?;
        Ok(this)
    }
}

// The tags of a document's variants, and of those of a sample's `info`.
const TABLE: u8 = 0;
pub(super) const PROFILE: u8 = 1;
const SYMBOL: u8 = 0;
const FRAME: u8 = 1;

pub(super) fn encode_document<'a>(document: DocumentRef<'a>, to: &mut Encoder<'a>) -> Result<()> {
    match document {
        DocumentRef::Table(table) => to.put(TABLE).and_then(|()| table.encode(to)),
        DocumentRef::Profile(profile) => to.put(PROFILE).and_then(|()| profile.encode(to)),
    }
}

impl Stored for Document {
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()> {
        encode_document(DocumentRef::of(self)?, to)
    }

    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        match from.take()? {
            TABLE => Stored::decode(from).map(Self::Table),
            PROFILE => Stored::decode(from).map(Self::Profile),
            tag => Err(unknown_tag(tag, "Document")),
        }
    }
}

impl Stored for SampleInfo {
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()> {
        match self {
            Self::Symbol(symbol) => to.put(SYMBOL).and_then(|()| symbol.encode(to)),
            Self::Frame(frame) => to.put(FRAME).and_then(|()| frame.encode(to)),
            _ => Err(unknown_variant()),
        }
    }

    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        match from.take()? {
            SYMBOL => Stored::decode(from).map(Self::Symbol),
            FRAME => Stored::decode(from).map(Self::Frame),
            tag => Err(unknown_tag(tag, "SampleInfo")),
        }
    }
}

fn unknown_tag(tag: u8, of: &str) -> Error {
    Error::malformed(format_args!("{tag} is not a known {of}"))
}

impl Stored for AddressRange {
    fn encode(&self, to: &mut Encoder<'_>) -> Result<()> {
        let step = self.low.wrapping_sub(std::mem::replace(&mut to.previous.low, self.low));
        to.put((step.cast_signed(), self.high.wrapping_sub(self.low)))
    }

    #[inline]
    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        let low = from.previous.low.wrapping_add_signed(from.take()?);
        from.previous.low = low;
        Ok(Self { low, high: low.wrapping_add(from.take()?) })
    }
}

/// Bits of a row's first byte, above its five flags.
const HAS_NEW_FILE: u8 = 0x40;
const HAS_RARE_FIELDS: u8 = 0x80;

impl Stored for LineRow {
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()> {
        let file = to.strings.number(&self.file);
        let file =
            Some(file).filter(|_| std::mem::replace(&mut to.previous.row_file, file) != file);
        let rare = Some((self.discriminator, self.vliw_op_index, self.isa))
            .filter(|&rare| rare != (0, 0, 0));
        to.put(
            self.flags() | file.map_or(0, |_| HAS_NEW_FILE) | rare.map_or(0, |_| HAS_RARE_FIELDS),
        )?;
        file.map_or(Ok(()), |file| to.put(file))?;
        self.address.encode(to)?;
        to.put((self.line, self.column))?;
        rare.map_or(Ok(()), |rare| to.put(rare))
    }

    #[inline]
    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        let bits: u8 = from.take()?;
        if bits & HAS_NEW_FILE != 0 {
            from.previous.row_file = from.take()?;
        }
        let (address, line, column) = (AddressRange::decode(from)?, from.take()?, from.take()?);
        let mut row = Self::new(address, from.string(from.previous.row_file)?, line);
        row.column = column;
        if bits & HAS_RARE_FIELDS != 0 {
            (row.discriminator, row.vliw_op_index, row.isa) = from.take()?;
        }
        row.with_flags(bits & !(HAS_NEW_FILE | HAS_RARE_FIELDS))
            .ok_or_else(|| Error::malformed("a row has an unknown flag"))
    }
}
