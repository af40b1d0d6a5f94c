//! Says how a file is written.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::path::Path;

use symarc_formats::{Format, WriteOptions};
use symarc_model::{Convention, Document};

use super::{OutputFormat, Saved, refuse_read_only};
use crate::Compression;
use crate::error::{Error, InFile};

/// How to write a file: its format, its compression and its style.
///
/// It prints as a file's extensions, such as `json.zst`. To write a source without loading it as a
/// document first, see [`Loader::convert`](crate::Loader::convert).
///
/// ```no_run
/// use symarc::{Loader, Output, Source};
///
/// let profile = Loader::new().load(Source::open("experiments.json")?)?;
/// let output = Output::from_path("experiments.json.zst").expect("it names a format");
/// for warning in output.save("experiments.json.zst", &profile)?.warnings {
///     eprintln!("{warning}");
/// }
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub(super) format: OutputFormat,
    pub(super) compression: Option<Compression>,
    pub(super) options: WriteOptions,
    pub(super) convention: Convention,
    pub(super) class_version: Option<u32>,
    pub(super) is_symbols_only: bool,
    pub(super) is_in_store: bool,
}

impl Output {
    /// This format, uncompressed and in the default style.
    pub fn new(format: impl Into<OutputFormat>) -> Self {
        Self {
            format: format.into(),
            compression: None,
            options: WriteOptions::default(),
            convention: Convention::Symarc,
            class_version: None,
            is_symbols_only: false,
            is_in_store: false,
        }
    }

    /// What [`from_extension`](Self::from_extension) takes, in words for a message.
    pub const EXTENSIONS: &str =
        "json, xml, bincode, msgpack, symidx, gsym, sym or coz, perhaps with .gz, .zst or .xz";

    /// The output that these extensions name, such as `gsym` or `json.zst`.
    pub fn from_extension(extensions: &str) -> Option<Self> {
        let (format, compression) = match extensions.split_once('.') {
            Some((format, last)) => (format, Some(Compression::from_extension(last)?)),
            None => (extensions, None),
        };
        Some(Self::new(OutputFormat::from_extension(format)?).compressed(compression))
    }

    /// The output that a path's extensions name, such as `app.gsym` or `app.json.zst`.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        let mut path = path.as_ref();
        let compression = Compression::from_path(path);
        if compression.is_some() {
            path = Path::new(path.file_stem()?);
        }
        let format = OutputFormat::from_extension(path.extension()?.to_str()?)?;
        Some(Self::new(format).compressed(compression))
    }

    /// Sets the compression.
    #[must_use]
    pub fn compressed(self, compression: Option<Compression>) -> Self {
        Self { compression, ..self }
    }

    /// Sets the style of JSON and XML.
    #[must_use]
    pub fn write_options(self, options: WriteOptions) -> Self {
        Self { options, ..self }
    }

    /// With [`Convention::Rocprof`], a table is converted to the C++'s convention. JSON and XML, which
    /// the C++ can load, then also get its class version 0, unless `class_version` names another.
    ///
    /// Class version 0 keeps only what the C++ saves, in any of our formats and whatever the
    /// convention; [`Saved::losses`] says what that dropped. Other tools' formats are not affected.
    #[must_use]
    pub fn prepared_for(self, convention: Convention, class_version: Option<u32>) -> Self {
        Self { convention, class_version, ..self }
    }

    /// Whether only the symbols of a causal profile are written, as [`Loader::table`](crate::Loader::table)
    /// gives them. An index then converts to an archive too, with the little that it has.
    #[must_use]
    pub fn symbols_only(self, symbols_only: bool) -> Self {
        Self { is_symbols_only: symbols_only, ..self }
    }

    /// In a store, a file must say all that its place was made of.
    pub(crate) fn in_store(self, is_in_store: bool) -> Self {
        Self { is_in_store, ..self }
    }

    /// Its format.
    pub fn format(&self) -> OutputFormat {
        self.format
    }

    /// Its compression.
    pub fn compression(&self) -> Option<Compression> {
        self.compression
    }

    /// Whether what is written is text.
    pub fn is_text(&self) -> bool {
        use OutputFormat::{Breakpad, Coz, Own};
        let is_text_format =
            matches!(self.format, Own(Format::Json | Format::Xml) | Breakpad | Coz);
        is_text_format && self.compression.is_none()
    }

    /// An index has too little for an archive.
    pub(crate) fn can_be_made_of_an_index(&self) -> bool {
        use OutputFormat::{Breakpad, Gsym, Own};
        matches!(self.format, Own(Format::Index) | Gsym | Breakpad)
    }

    /// Saves a document, and replaces what [`save`](super::save) would.
    /// Where [`prepared_for`](Self::prepared_for) asks for a change, it is made to a copy.
    pub fn save(&self, path: impl AsRef<Path>, document: &Document) -> Result<Saved, Error> {
        let path = path.as_ref();
        refuse_read_only(path)?;
        self.draft_of(Cow::Borrowed(document), path).in_file(path)?.save(path, self)
    }

    /// [`save`](Self::save), to a writer. `name` is for messages.
    pub fn write(
        &self,
        name: impl AsRef<Path>,
        mut writer: impl Write,
        document: &Document,
    ) -> Result<Saved, Error> {
        let name = name.as_ref();
        self.draft_of(Cow::Borrowed(document), name).in_file(name)?.write(name, &mut writer, self)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.compression {
            Some(compression) => write!(f, "{}.{}", self.format, compression.extension()),
            None => write!(f, "{}", self.format),
        }
    }
}
