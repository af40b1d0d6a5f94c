//! A causal profile's sample, whose two layouts are told apart only by their keys.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::ser::{Error as _, SerializeStruct};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use symarc_model::{
    AddressRange, Binding, InlinedSymbol, LineRow, LoaderEntry, Sample, SampleInfo, SampledFrame,
    Section, Symbol, SymbolKind, Text, Visibility,
};

use super::CLASS_VERSION;
use super::de::{not_null, trim_space};

pub(super) struct SampleOut<'a>(pub(super) &'a Sample);

impl Serialize for SampleOut<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Sample { count, location, info, .. } = self.0;
        let length = if matches!(info, SampleInfo::Frame(_)) { 5 } else { 4 };
        let mut fields = to.serialize_struct("SymarcSample", length)?;
        fields.serialize_field(CLASS_VERSION, &0u32)?;
        match info {
            SampleInfo::Symbol(symbol) => {
                fields.serialize_field("location", location)?;
                fields.serialize_field("count", count)?;
                fields.serialize_field("info", symbol)?;
            }
            SampleInfo::Frame(frame) => {
                let SampledFrame { module, symbol, .. } = frame;
                let dlinfo = DlInfo { cereal_class_version: 0, location: module, symbol };
                fields.serialize_field("count", count)?;
                fields.serialize_field("location", location)?;
                fields.serialize_field("info", &FrameOut::new(frame))?;
                fields.serialize_field("dlinfo", &dlinfo)?;
            }
            _ => return Err(S::Error::custom(crate::error::unknown_variant())),
        }
        fields.end()
    }
}

#[derive(Serialize)]
struct FrameOut<'a> {
    address: u64,
    line: u32,
    file: &'a Text,
    func: &'a Text,
    dfunc: Text,
    dwarf_info: &'a [LineRow],
    inlines: &'a [InlinedSymbol],
}

impl<'a> FrameOut<'a> {
    fn new(frame: &'a SampledFrame) -> Self {
        Self {
            address: frame.address,
            line: frame.line,
            file: &frame.file,
            func: &frame.function,
            dfunc: frame.function.demangled().into(),
            dwarf_info: &frame.rows,
            inlines: &frame.inlines,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "SymarcDlInfo", expecting = "an object (dlinfo)")]
struct DlInfo<E> {
    #[serde(default)]
    cereal_class_version: u32,
    location: E,
    symbol: E,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "EitherSample")]
pub(super) struct SampleIn(pub(super) Sample);

#[derive(Deserialize)]
#[serde(rename = "SymarcSample", expecting = "an object (Sample)")]
struct EitherSample {
    #[serde(default, rename = "cereal_class_version")]
    _version: u32,
    count: u64,
    location: Text,
    info: EitherInfo,
    #[serde(default, deserialize_with = "not_null")]
    dlinfo: Option<DlInfo<LoaderEntry>>,
}

/// The keys of a symbol and of a plain node. They come in any order, so which of the two this is
/// shows only at its end.
#[derive(Deserialize)]
#[serde(rename = "SymarcSymbol", expecting = "an object (info)")]
struct EitherInfo {
    #[serde(default, rename = "cereal_class_version")]
    _version: u32,
    address: EitherAddress,
    #[serde(default, deserialize_with = "not_null")]
    load_address: Option<u64>,
    line: u32,
    func: Text,
    file: Text,
    inlines: Vec<InlinedSymbol>,
    dwarf_info: Vec<LineRow>,
    #[serde(default, deserialize_with = "not_null")]
    dfunc: Option<Text>,
    #[serde(default, deserialize_with = "not_null")]
    name: Option<Text>,
    #[serde(default, deserialize_with = "not_null")]
    binding: Option<Binding>,
    #[serde(default, deserialize_with = "not_null")]
    visibility: Option<Visibility>,
    #[serde(default, deserialize_with = "not_null")]
    kind: Option<SymbolKind>,
    #[serde(default, deserialize_with = "not_null")]
    section: Option<Section>,
    #[serde(default, deserialize_with = "not_null")]
    breakpoints: Option<Vec<u64>>,
}

impl TryFrom<EitherSample> for SampleIn {
    type Error = &'static str;

    fn try_from(wire: EitherSample) -> Result<Self, Self::Error> {
        let EitherSample { count, location, info, dlinfo, .. } = wire;
        let has_symbols_keys = info.name.is_some()
            || info.binding.is_some()
            || info.visibility.is_some()
            || info.kind.is_some()
            || info.section.is_some()
            || info.breakpoints.is_some();
        let function = info.dfunc.iter().fold(info.func, Text::with_demangled);

        let mut sample = Sample::default();
        (sample.count, sample.location) = (count, location);
        sample.info = match (info.address, info.load_address, dlinfo) {
            (EitherAddress::Range(address), Some(load_address), None) => {
                let mut symbol = Symbol::default();
                symbol.name = info.name.unwrap_or_default();
                symbol.binding = info.binding.unwrap_or_default();
                symbol.visibility = info.visibility.unwrap_or_default();
                symbol.kind = info.kind.unwrap_or_default();
                symbol.section = info.section.unwrap_or_default();
                symbol.breakpoints = info.breakpoints.unwrap_or_default();
                (symbol.address, symbol.load_address) = (address, load_address);
                (symbol.function, symbol.file, symbol.line) = (function, info.file, info.line);
                (symbol.inlines, symbol.rows) = (info.inlines, info.dwarf_info);
                SampleInfo::Symbol(symbol)
            }
            (EitherAddress::Single(address), None, Some(dlinfo)) if !has_symbols_keys => {
                let mut frame = SampledFrame::default();
                (frame.address, frame.module, frame.symbol) =
                    (address, dlinfo.location, dlinfo.symbol);
                (frame.function, frame.file, frame.line) = (function, info.file, info.line);
                (frame.inlines, frame.rows) = (info.inlines, info.dwarf_info);
                SampleInfo::Frame(frame)
            }
            (EitherAddress::Range(_), None, None) => {
                return Err("missing field `info.load_address`");
            }
            (EitherAddress::Single(_), None, None) => return Err("missing field `dlinfo`"),
            _ => {
                return Err(
                    "the sample mixes the keys of omnitrace 1.8 with those of later releases",
                );
            }
        };
        Ok(Self(sample))
    }
}

enum EitherAddress {
    Single(u64),
    Range(AddressRange),
}

impl<'de> Deserialize<'de> for EitherAddress {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(EitherAddressVisitor)
    }
}

struct EitherAddressVisitor;

impl<'de> Visitor<'de> for EitherAddressVisitor {
    type Value = EitherAddress;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an address or a range")
    }

    fn visit_u64<E: de::Error>(self, address: u64) -> Result<EitherAddress, E> {
        Ok(EitherAddress::Single(address))
    }

    /// MessagePack may have any number in a signed type.
    fn visit_i64<E: de::Error>(self, address: i64) -> Result<EitherAddress, E> {
        let negative = |_| E::invalid_value(Unexpected::Signed(address), &self);
        u64::try_from(address).map(EitherAddress::Single).map_err(negative)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<EitherAddress, E> {
        let address = trim_space(text).parse();
        address
            .map(EitherAddress::Single)
            .map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_map<A: MapAccess<'de>>(self, range: A) -> Result<EitherAddress, A::Error> {
        AddressRange::deserialize(MapAccessDeserializer::new(range)).map(EitherAddress::Range)
    }
}
