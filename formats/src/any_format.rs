//! Reads and writes an archive in any format, by handing it to that format's module.

use std::io::{Read, Write};

use symarc_model::{Document, SampleInfo, SymbolTable};

use crate::document_ref::DocumentRef;
use crate::error::{Error, Result};
use crate::{Archive, Format, Index, MemoryLimit, WriteOptions};

/// Reads an archive in any format.
///
/// ```
/// let archive = symarc_formats::from_slice(br#"{"symbols": []}"#)?;
/// assert_eq!(archive.format, symarc_formats::Format::Json);
/// assert!(archive.document.into_table().is_empty());
/// # Ok::<(), symarc_formats::Error>(())
/// ```
pub fn from_slice(bytes: &[u8]) -> Result<Archive, Error> {
    within(&MemoryLimit::for_size(bytes.len()), |limit| read_slice(bytes, limit))
}

fn read_slice(bytes: &[u8], limit: &MemoryLimit) -> Result<Archive> {
    match Format::from_magic(bytes) {
        #[cfg(feature = "bincode")]
        Some(Format::Bincode) => crate::bincode::read(bytes, limit),
        #[cfg(feature = "msgpack")]
        Some(Format::MessagePack) => crate::msgpack::read(bytes, limit),
        Some(Format::Index) => Err(Error::unsupported(
            "an index does not convert back; use the archive or the binary that it was made from",
        )),
        Some(format) => Err(format.left_out()),
        None => read_text(&mut { bytes }, limit),
    }
}

/// Reads an archive in any format, to the reader's end. It does its own buffering, and parses JSON
/// and XML as they arrive.
///
/// ```no_run
/// let archive = symarc_formats::from_reader(std::fs::File::open("experiments.json")?)?;
/// for skipped in &archive.skipped {
///     eprintln!("{skipped}");
/// }
/// # Ok::<(), symarc_formats::Error>(())
/// ```
pub fn from_reader(reader: impl Read) -> Result<Archive, Error> {
    let (limit, reader) = MemoryLimit::for_stream(reader);
    from_reader_within(reader, &limit)
}

/// [`from_reader`], for bytes that were stored in another size.
pub fn from_reader_within(mut reader: impl Read, limit: &MemoryLimit) -> Result<Archive, Error> {
    let mut bytes = Vec::new();
    reader.by_ref().take(16).read_to_end(&mut bytes)?;
    within(limit, |limit| {
        if Format::from_magic(&bytes).is_none() {
            return read_text(&mut bytes.chain(reader), limit);
        }
        read_slice(&limit.read_to_end(bytes.chain(reader))?, limit)
    })
}

fn within(
    limit: &MemoryLimit,
    read: impl FnOnce(&MemoryLimit) -> Result<Archive>,
) -> Result<Archive> {
    let archive = read(limit);
    // On its way through serde or a reader, the limit's error has lost its kind.
    limit.check()?;
    let archive = archive?;
    match &archive.document {
        Document::Table(table) => limit.spend_on_demangling(table.iter().map(|it| &it.function))?,
        Document::Profile(profile) => {
            let selected = profile.experiments().map(|each| &each.selection.info.function);
            let sampled = profile.samples().filter_map(|sample| match &sample.info {
                SampleInfo::Symbol(symbol) => Some(&symbol.function),
                SampleInfo::Frame(frame) => Some(&frame.function),
                _ => None,
            });
            limit.spend_on_demangling(selected.chain(sampled))?;
        }
        _ => {}
    }
    Ok(archive)
}

/// Writes a document. It does its own buffering.
///
/// JSON and XML take the lowest class versions that lose nothing; for version 0 throughout, first
/// call [`Document::reduce_to_class_version_0`].
///
/// ```no_run
/// use symarc_formats::{Format, WriteOptions};
///
/// let document = symarc_formats::from_reader(std::io::stdin())?.document;
/// symarc_formats::to_writer(std::io::stdout(), &document, Format::Xml, &WriteOptions::default())?;
/// # Ok::<(), symarc_formats::Error>(())
/// ```
pub fn to_writer(
    mut writer: impl Write,
    document: &Document,
    format: Format,
    options: &WriteOptions,
) -> Result<(), Error> {
    write(&mut writer, DocumentRef::of(document)?, format, options)?;
    Ok(writer.flush()?)
}

/// [`to_writer`], for a table that you go on using.
///
/// ```
/// use symarc_formats::{Format, WriteOptions};
/// use symarc_model::{Symbol, SymbolTable};
///
/// let table = SymbolTable::from_iter([Symbol::new("main", (0x10..0x20).into())]);
/// let mut bytes = Vec::new();
/// symarc_formats::table_to_writer(&mut bytes, &table, Format::Bincode, &WriteOptions::default())?;
/// assert_eq!(symarc_formats::from_slice(&bytes)?.document.into_table(), table);
/// # Ok::<(), symarc_formats::Error>(())
/// ```
pub fn table_to_writer(
    mut writer: impl Write,
    table: &SymbolTable,
    format: Format,
    options: &WriteOptions,
) -> Result<(), Error> {
    write(&mut writer, DocumentRef::Table(table), format, options)?;
    Ok(writer.flush()?)
}

/// [`to_writer`], into memory.
///
/// ```
/// use symarc_formats::{Format, WriteOptions};
///
/// let document = symarc_formats::from_slice(b"<cereal><symbols/></cereal>")?.document;
/// let json = symarc_formats::to_vec(&document, Format::Json, &WriteOptions::default().compact(true))?;
/// assert_eq!(json, br#"{"symbols":[]}"#);
/// # Ok::<(), symarc_formats::Error>(())
/// ```
pub fn to_vec(
    document: &Document,
    format: Format,
    options: &WriteOptions,
) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    write(&mut bytes, DocumentRef::of(document)?, format, options)?;
    Ok(bytes)
}

fn write(
    out: &mut dyn Write,
    document: DocumentRef<'_>,
    format: Format,
    style: &WriteOptions,
) -> Result<()> {
    match (format, document) {
        (Format::Index, DocumentRef::Table(table)) => write_index(out, table),
        (Format::Index, DocumentRef::Profile(profile)) => {
            write_index(out, &profile.lookup_table().table)
        }
        #[cfg(feature = "bincode")]
        (Format::Bincode, _) => crate::bincode::write(out, document),
        #[cfg(feature = "msgpack")]
        (Format::MessagePack, _) => crate::msgpack::write(out, document),
        #[cfg(any(feature = "json", feature = "xml"))]
        (Format::Json | Format::Xml, _) => {
            crate::text::write_document(out, document, format, style)
        }
        #[allow(unreachable_patterns, reason = "reached when features are off")]
        _ => Err(format.left_out()),
    }
}

fn write_index(out: &mut dyn Write, table: &SymbolTable) -> Result<()> {
    Ok(out.write_all(Index::build(table)?.as_bytes())?)
}

fn read_text(reader: &mut dyn Read, limit: &MemoryLimit) -> Result<Archive> {
    #[cfg(any(feature = "json", feature = "xml"))]
    return crate::text::read_document(reader, limit);
    #[cfg(not(any(feature = "json", feature = "xml")))]
    Err(Error::unsupported("not a binary archive, and this build leaves out JSON and XML"))
}
