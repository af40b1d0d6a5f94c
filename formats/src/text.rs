//! What JSON and XML have in common: decoding, telling them apart, and users' own types.

use std::io::{BufReader, BufWriter, Cursor, Read, Write};
use std::marker::PhantomData;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed};

use crate::cereal::{BUFFER_SIZE, DocumentIn, DocumentOut, Reading};
use crate::document_ref::DocumentRef;
use crate::error::{Error, Result};
use crate::format::unrecognized;
use crate::{Archive, Format, Skipped, WriteOptions};

/// Writes a struct of your own as a cereal archive, in [`Format::Json`] or [`Format::Xml`]. Its
/// fields become the archive's top-level names.
///
/// To mark a struct as versioned, give it a first field `cereal_class_version: u32`. As in cereal,
/// only the first object of each type shows it, and on reading every object gets it.
///
/// Enums, tuples and maps with string keys take serde's usual shapes, which are not cereal's. A
/// field that is `None` is left out.
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use symarc_formats::{Format, WriteOptions};
/// use symarc_model::{AddressRange, Symbol};
///
/// #[derive(Serialize, Deserialize, PartialEq, Debug)]
/// struct HotSpot {
///     cereal_class_version: u32,
///     samples: u64,
///     symbol: Symbol,
/// }
///
/// let symbol = Symbol::new("main", AddressRange::at(0x1000));
/// let spot = HotSpot { cereal_class_version: 2, samples: 90, symbol };
/// let mut xml = Vec::new();
/// symarc_formats::value_to_writer(&mut xml, &spot, Format::Xml, &WriteOptions::default())?;
/// let (back, skipped) = symarc_formats::value_from_reader::<HotSpot>(&xml[..])?;
/// assert_eq!((back, skipped), (spot, vec![]));
/// # Ok::<(), symarc_formats::Error>(())
/// ```
pub fn value_to_writer<T: Serialize + ?Sized>(
    mut writer: impl Write,
    value: &T,
    format: Format,
    options: &WriteOptions,
) -> Result<(), Error> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, &mut writer as &mut dyn Write);
    match format {
        #[cfg(feature = "json")]
        Format::Json => crate::json::write(&mut out, value, options)?,
        #[cfg(feature = "xml")]
        Format::Xml => crate::xml::write(&mut out, value, options)?,
        _ => {
            return Err(Error::unsupported(format_args!(
                "{format} is no cereal format of this build"
            )));
        }
    }
    Ok(out.flush()?)
}

/// Reads a struct of your own from cereal JSON or XML, and says what it skipped.
/// See [`value_to_writer`].
pub fn value_from_reader<T: DeserializeOwned>(
    mut reader: impl Read,
) -> Result<(T, Vec<Skipped>), Error> {
    let mut reading = Reading::default();
    let value = Markup::open(&mut reader)?.read(PhantomData, &mut reading)?;
    Ok((value, reading.into_skipped()))
}

pub(crate) fn write_document(
    writer: &mut dyn Write,
    document: DocumentRef<'_>,
    format: Format,
    options: &WriteOptions,
) -> Result<()> {
    value_to_writer(writer, &DocumentOut::new(document), format, options)
}

pub(crate) fn read_document(reader: &mut dyn Read) -> Result<Archive> {
    let mut reading = Reading::default();
    let markup = Markup::open(reader)?;
    let format = markup.format;
    let DocumentIn(document) = markup.read(PhantomData, &mut reading)?;
    let version = reading.highest_version();
    Ok(Archive { document, format, version, skipped: reading.into_skipped() })
}

/// Decoded text that starts as JSON or XML does.
pub(crate) struct Markup<'a> {
    pub(crate) format: Format,
    /// It is a JSON list, which no archive is.
    pub(crate) is_list: bool,
    text: Box<dyn Read + 'a>,
}

impl<'a> Markup<'a> {
    pub(crate) fn open(reader: &'a mut dyn Read) -> Result<Self> {
        // Only UTF-16 is transcoded: the C++ writes bytes that are not UTF-8, and they must survive.
        let decoder =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        // The decoder can cut its last character short when asked for fewer than four bytes.
        let mut text = BufReader::new(decoder);
        let mut head = Vec::new();
        text.by_ref().take(BUFFER_SIZE as u64).read_to_end(&mut head)?;
        let start = head.trim_ascii_start();
        let format = match start.first() {
            Some(b'{' | b'[') => Format::Json,
            Some(b'<') => Format::Xml,
            _ => return Err(unrecognized(start)),
        };
        let is_list = start.starts_with(b"[");
        Ok(Self { format, is_list, text: Box::new(Cursor::new(head).chain(text)) })
    }

    pub(crate) fn read<S: DeserializeSeed<'static>>(
        mut self,
        seed: S,
        reading: &mut Reading,
    ) -> Result<S::Value> {
        match self.format {
            #[cfg(feature = "json")]
            Format::Json => crate::json::read(seed, &mut self.text, reading),
            #[cfg(feature = "xml")]
            Format::Xml => crate::xml::read(seed, &mut self.text, reading),
            format => Err(format.left_out()),
        }
    }
}
