//! The tables of an index file, and their order.
//!
//! The address space is cut into *spans*, each with one answer: a place, and a *scope*. A scope is
//! a function, and for an inlined one its caller's scope and the place of the call.

use std::ops::Range;

use symarc_model::{AddressRange, Binary, Convention, SymbolKind};

use super::IndexedSymbol;
use super::addresses::{AddressTables, halves, joined};
use super::packed::{DESCRIPTOR_SIZE, Packed, TableReader, TableWriter, WINDOW, to_u32};
use crate::envelope::{Envelope, HEADER_SIZE};
use crate::error::{Error, Result};
use crate::format::INDEX_MAGIC;
use crate::strings::Strings;

pub(super) const ENVELOPE: Envelope = Envelope { name: "index", magic: INDEX_MAGIC, version: 1 };
const TABLES: usize = 12;
const FIRST_TABLE_AT: usize = HEADER_SIZE + TABLES * DESCRIPTOR_SIZE;

/// Its scope + 1, or 0 in a gap; file, line, column.
pub(super) type Span = [u32; 4];
/// Its name; how many rows back its caller is, or 0 for a symbol; the call's file, line, column.
pub(super) type Scope = [u32; 5];
/// A row that a later one at its address overrides: the span that it starts, how many more spans it
/// covers, its file and line.
pub(super) type HiddenRow = [u32; 4];
/// Its low address and its size, each in halves; name, kind, file, line.
pub(super) type SymbolRow = [u32; 8];

#[derive(Clone)]
pub(super) struct Layout {
    pub(super) segments: Packed<4>,
    pub(super) pages: Packed<1>,
    pub(super) offsets: Range<usize>,
    pub(super) spans: Packed<4>,
    pub(super) scopes: Packed<5>,
    pub(super) hidden_rows: Packed<4>,
    symbols: Packed<8>,
    pub(super) names: Packed<2>,
    pub(super) files: Packed<2>,
    text: Range<usize>,
}

/// An index before it is packed.
pub(super) struct Contents<'a> {
    pub(super) addresses: AddressTables,
    pub(super) spans: Vec<Span>,
    pub(super) scopes: Vec<Scope>,
    pub(super) hidden_rows: Vec<HiddenRow>,
    pub(super) symbols: Vec<SymbolRow>,
    pub(super) names: Strings<'a>,
    pub(super) files: Strings<'a>,
}

impl Contents<'_> {
    pub(super) fn pack(self, binary: &Binary, convention: Convention) -> Result<Vec<u8>> {
        let mut out = TableWriter { file: vec![0; FIRST_TABLE_AT], descriptor_at: HEADER_SIZE };
        let identity = [&*binary.path, &binary.build_id, &binary.architecture];
        let [path, build_id, architecture] = identity.map(|text| to_u32(text.len()));
        out.table(&[[u8::from(convention).into(), path?, build_id?, architecture?]])?;
        out.bytes(identity)?;
        out.table(&self.addresses.segments)?;
        out.table(&self.addresses.pages)?;
        out.bytes([&*self.addresses.offsets])?;
        out.table(&self.spans)?;
        out.table(&self.scopes)?;
        out.table(&self.hidden_rows)?;
        out.table(&self.symbols)?;

        let lists = [self.names.list(), self.files.list()];
        let mut offset = 0;
        for list in lists {
            let mut place = |text: &&[u8]| {
                offset += text.len();
                Ok([to_u32(offset - text.len())?, to_u32(text.len())?])
            };
            out.table(&list.iter().map(&mut place).collect::<Result<Vec<_>>>()?)?;
        }
        out.bytes(lists.into_iter().flatten().copied())?;

        let mut file = out.file;
        file.extend_from_slice(&[0; WINDOW]);
        ENVELOPE.seal(&mut file);
        Ok(file)
    }
}

pub(super) fn parse(file: &[u8]) -> Result<(Layout, Binary, Convention)> {
    ENVELOPE.check_header(file)?;
    let mut tables = TableReader { file, descriptor_at: HEADER_SIZE, table_at: FIRST_TABLE_AT };
    let (about, identity) = (tables.table::<4>()?, tables.bytes()?);
    let layout = Layout {
        segments: tables.table()?,
        pages: tables.table()?,
        offsets: tables.bytes()?,
        spans: tables.table()?,
        scopes: tables.table()?,
        hidden_rows: tables.table()?,
        symbols: tables.table()?,
        names: tables.table()?,
        files: tables.table()?,
        text: tables.bytes()?,
    };
    if tables.table_at + WINDOW != file.len() {
        return Err(Error::malformed("the tables do not fill the file").at_byte(HEADER_SIZE));
    }

    let describe = || {
        let [convention, lengths @ ..] = about.row(file, 0)?;
        let mut rest = &file[identity];
        let [path, build_id, architecture] =
            lengths.map(|length| rest.split_off(..length as usize));
        let mut binary = Binary::default();
        (binary.path, binary.build_id) = (path?.into(), build_id?.into());
        binary.architecture = architecture?.into();
        Some((layout, binary, u8::try_from(convention).ok()?.try_into().ok()?))
    };
    describe().ok_or_else(|| {
        Error::malformed("the binary's description is damaged").at_byte(FIRST_TABLE_AT)
    })
}

pub(super) fn symbol_row(
    address: AddressRange,
    name: u32,
    kind: SymbolKind,
    [file, line]: [u32; 2],
) -> SymbolRow {
    let ([low_0, low_1], [size_0, size_1]) =
        (halves(address.low), halves(address.high - address.low));
    [low_0, low_1, size_0, size_1, name, u8::from(kind).into(), file, line]
}

/// An index's bytes with their layout. What a damaged table points past is read as missing.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) layout: &'a Layout,
}

impl<'a> View<'a> {
    #[inline]
    pub(super) fn name(self, number: u32) -> &'a [u8] {
        self.text(&self.layout.names, number).unwrap_or_default()
    }

    #[inline]
    pub(super) fn file(self, number: u32) -> &'a [u8] {
        self.text(&self.layout.files, number).unwrap_or_default()
    }

    /// Each symbol, with the number of its name.
    pub(super) fn symbols(self) -> impl Iterator<Item = (u32, IndexedSymbol<'a>)> {
        self.layout.symbols.iter(self.bytes).map(move |row| {
            let [low_0, low_1, size_0, size_1, name, kind, file, line] = row;
            let low = joined([low_0, low_1]);
            let address = AddressRange { low, high: low.saturating_add(joined([size_0, size_1])) };
            let kind = SymbolKind::try_from(kind as u8).unwrap_or_default();
            (
                name,
                IndexedSymbol {
                    address,
                    function: self.name(name),
                    kind,
                    file: self.file(file),
                    line,
                },
            )
        })
    }

    #[inline(always)]
    fn text(self, table: &Packed<2>, number: u32) -> Option<&'a [u8]> {
        let [offset, length] = table.row(self.bytes, number as usize)?;
        self.bytes.get(self.layout.text.start..)?.get(offset as usize..)?.get(..length as usize)
    }
}
