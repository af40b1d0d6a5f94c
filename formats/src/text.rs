//! What JSON and XML have in common: decoding, and telling them apart.

use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::marker::PhantomData;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use serde::de::DeserializeSeed;

use crate::cereal::{BUFFER_SIZE, DocumentIn, DocumentOut, Owner, Probe, Reading, Spool};
use crate::document_ref::DocumentRef;
use crate::error::{Error, Result};
use crate::format::unrecognized;
use crate::zero_tail::WithoutZeroTail;
use crate::{Archive, Format, MemoryLimit, WriteOptions};

pub(crate) fn write_document(
    writer: &mut dyn Write,
    document: DocumentRef<'_>,
    format: Format,
    options: &WriteOptions,
) -> Result<()> {
    write_value(writer, &DocumentOut::new(document), format, options, Owner::Symarc)
}

pub(crate) fn write_value<T: Serialize + ?Sized>(
    writer: &mut dyn Write,
    value: &T,
    format: Format,
    options: &WriteOptions,
    owner: Owner,
) -> Result<()> {
    let mut out = Spool::new(writer);
    match format {
        #[cfg(feature = "json")]
        Format::Json => crate::json::write(&mut out, value, options, owner)?,
        #[cfg(feature = "xml")]
        Format::Xml => crate::xml::write(&mut out, value, options, owner)?,
        _ => {
            return Err(Error::unsupported(format_args!(
                "{format} is no cereal format of this build"
            )));
        }
    }
    Ok(out.finish()?)
}

pub(crate) fn read_document(reader: &mut dyn Read, limit: &MemoryLimit) -> Result<Archive> {
    let mut reading = Reading::within(limit);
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
    pub(crate) text: Box<dyn BufRead + 'a>,
}

impl<'a> Markup<'a> {
    pub(crate) fn open(reader: &'a mut dyn Read) -> Result<Self> {
        // Only UTF-16 is transcoded: the C++ writes bytes that are not UTF-8, and they must survive.
        let decoder =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        // The decoder can cut its last character short when asked for fewer than four bytes.
        let mut text = BufReader::with_capacity(BUFFER_SIZE, decoder);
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
        self,
        seed: S,
        reading: &mut Reading,
    ) -> Result<S::Value> {
        let mut text = WithoutZeroTail::new(self.text);
        let parsed = match self.format {
            #[cfg(feature = "json")]
            Format::Json => crate::json::read(seed, &mut text, reading),
            #[cfg(feature = "xml")]
            Format::Xml => crate::xml::read(seed, &mut text, reading),
            format => Err(format.left_out()),
        };
        text.account_for_tail(parsed)
    }

    pub(crate) fn probe(self, probe: &mut Probe) -> Result<()> {
        let mut text = WithoutZeroTail::new(self.text);
        let parsed = match self.format {
            #[cfg(feature = "json")]
            Format::Json => crate::json::probe(probe, &mut text),
            #[cfg(feature = "xml")]
            Format::Xml => crate::xml::probe(probe, &mut text),
            format => Err(format.left_out()),
        };
        text.account_for_tail(parsed)
    }
}
