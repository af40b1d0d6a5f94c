//! A user's own types, as cereal's JSON and XML.

use std::io::{Read, Write};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cereal::{Owner, Reading};
use crate::error::{Error, Result};
use crate::text::{Markup, write_value};
use crate::{Format, Skipped, WriteOptions};

/// Writes a struct of your own as a cereal archive, in [`Format::Json`] or [`Format::Xml`]. Its
/// fields become the archive's top-level names.
///
/// To mark a struct as versioned, give it a first field `cereal_class_version: u32`. As in cereal,
/// only the first object of each type shows it, and on reading every object gets it.
///
/// Enums, tuples and maps with string keys take serde's usual shapes, which are not cereal's. A
/// field that is `None` is left out.
///
/// `#[serde(flatten)]` and tagged and untagged enums come back too. For their sake, XML gives the
/// attribute `type` to a value that would pass for another kind, such as the string `7`; cereal
/// ignores it. Inside those, serde reads a value before it knows the type, so three things are an error
/// on reading: a later object of a versioned struct of yours, an untagged unit variant, and in JSON a
/// string that is not UTF-8.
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
    write_value(&mut writer, value, format, options, Owner::User)
}

/// Reads a struct of your own from cereal JSON or XML, and says what it skipped.
/// See [`value_to_writer`].
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Run {
///     samples: u64,
/// }
///
/// let xml = "<cereal><samples>90</samples><host>a</host></cereal>";
/// let (run, skipped) = symarc_formats::value_from_reader::<Run>(xml.as_bytes())?;
/// assert_eq!((run.samples, skipped.len()), (90, 1));
/// # Ok::<(), symarc_formats::Error>(())
/// ```
pub fn value_from_reader<T: DeserializeOwned>(
    mut reader: impl Read,
) -> Result<(T, Vec<Skipped>), Error> {
    let mut markup = Markup::open(&mut reader)?;
    if markup.format != Format::Xml {
        return read(markup, Reading::default());
    }
    let mut xml = Vec::new();
    markup.text.read_to_end(&mut xml)?;
    let read_xml = |reading| read(Markup::open(&mut &xml[..])?, reading);
    // Neither cereal nor release 0.1.0 marks a string that looks like a number. Their files still
    // open where everything of unknown kind is a string.
    read_xml(Reading::by_look()).or_else(|error| read_xml(Reading::default()).or(Err(error)))
}

fn read<T: DeserializeOwned>(
    markup: Markup<'_>,
    mut reading: Reading,
) -> Result<(T, Vec<Skipped>)> {
    let value = markup.read(PhantomData, &mut reading)?;
    Ok((value, reading.into_skipped()))
}
