//! The step between an input and a file.
//!
//! A *draft* is all that will be written, ready in memory. So a file is opened only once its input has
//! been read, and an error names the one of them that it is about.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use symarc_formats::{ErrorKind, Format, Index};
use symarc_interop::{Caveat, Written};
use symarc_model::{Addressing, Convention, Document, Loss, SymbolTable};

use super::foreign::{ForeignSink, coz_text};
use super::{Output, OutputFormat, Saved, Successor, write_compressed, write_whole};
use crate::error::{Error, InFile, Result};
use crate::{Warning, WarningKind};

pub(crate) struct Draft<'a> {
    content: Content<'a>,
    saved: Saved,
}

enum Content<'a> {
    Archive(Cow<'a, Document>, Format),
    Index(Box<Index>),
    Foreign(Vec<u8>),
}

impl Output {
    /// `name` is the output's.
    pub(crate) fn draft_of<'a>(
        &self,
        mut document: Cow<'a, Document>,
        name: &Path,
    ) -> Result<Draft<'a>> {
        let mut saved = Saved::default();
        if self.is_symbols_only
            && let Document::Profile(profile) = &*document
        {
            document = Cow::Owned(profile.symbol_table().into());
        }
        if self.format == OutputFormat::Coz {
            return Draft::of_coz(&document, name);
        }
        if let OutputFormat::Own(format) = self.format {
            let was_relative = is_relative(&document);
            saved.losses = self.prepare(&mut document, format);
            if was_relative && !is_relative(&document) {
                saved.warnings.push(Warning::from_caveat(name, &Caveat::RelativeAddresses));
            }
            if format != Format::Index {
                saved.is_empty = matches!(&*document, Document::Table(it) if it.symbols.is_empty());
                return Ok(Draft { content: Content::Archive(document, format), saved });
            }
        }
        let table = self.table_for_lookups(&document, name, &mut saved.warnings);
        let mut draft = match self.format {
            OutputFormat::Own(_) => Draft::of_index(Index::build(&table)?),
            _ => {
                let sink = ForeignSink::new(self, false)?;
                Draft::of_foreign(sink.write(&*table)?, name)
            }
        };
        draft.saved.losses = saved.losses;
        draft.saved.warnings.splice(..0, saved.warnings);
        Ok(draft)
    }

    /// Gives a document the convention and the class version that were asked for.
    fn prepare(&self, document: &mut Cow<'_, Document>, format: Format) -> Vec<Loss> {
        let is_for_cpp = self.convention == Convention::Rocprof;
        let is_class_version_0 = match self.class_version {
            Some(version) => version == 0,
            None => is_for_cpp && matches!(format, Format::Json | Format::Xml),
        };
        if is_class_version_0 {
            return document.to_mut().reduce_to_class_version_0();
        }
        if is_for_cpp && let Document::Table(table) = document.to_mut() {
            table.convert_to_rocprof();
        }
        Vec::new()
    }

    /// An index and other tools' formats hold one module's symbols, and nothing else of a profile.
    fn table_for_lookups<'a>(
        &self,
        document: &'a Document,
        name: &Path,
        warnings: &mut Vec<Warning>,
    ) -> Cow<'a, SymbolTable> {
        let is_index = self.format == Format::Index.into();
        let (an_output, the_output) =
            if is_index { ("an index", "the index") } else { ("a file", "the file") };
        let mut warn = |kind, message: String| warnings.push(Warning::new(kind, name, message));
        if document.has_several_modules() {
            let message = "of several load addresses or binaries has the addresses of the process";
            warn(WarningKind::MixedModules, format!("{an_output} {message}"));
        }
        let profile = match document {
            Document::Table(table) => return Cow::Borrowed(table),
            Document::Profile(profile) => profile,
            _ => return Cow::Owned(document.clone().into_table()),
        };
        if !is_index {
            warn(WarningKind::Dropped, "the conversion keeps only the profile's symbols".into());
        }
        let lookups = profile.lookup_table();
        if lookups.left_out_frames > 0 {
            let (count, all) = (lookups.left_out_frames, profile.sampled_frames().count());
            let message = format!(
                "{the_output} leaves out {count} of {all} sampled frames \
                 (other modules, or no sure name)"
            );
            warn(WarningKind::SampledFrames, message);
        }
        Cow::Owned(lookups.table)
    }
}

impl Draft<'_> {
    pub(super) fn of_index(index: Index) -> Self {
        let saved = Saved { is_empty: index.symbols().next().is_none(), ..Saved::default() };
        Self { content: Content::Index(Box::new(index)), saved }
    }

    pub(super) fn of_foreign(written: Written, name: &Path) -> Self {
        let warnings =
            Vec::from_iter(written.caveats.iter().map(|it| Warning::from_caveat(name, it)));
        let saved = Saved { is_empty: written.function_count == 0, losses: Vec::new(), warnings };
        Self { content: Content::Foreign(written.bytes), saved }
    }

    pub(super) fn of_copy(bytes: Vec<u8>, is_empty: bool) -> Self {
        Self { content: Content::Foreign(bytes), saved: Saved { is_empty, ..Saved::default() } }
    }

    fn of_coz(document: &Document, name: &Path) -> Result<Self> {
        let Document::Profile(profile) = document else {
            let message = "a .coz file holds a causal profile, and this is a symbol table";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let mut saved = Saved::default();
        if !profile.is_brief() {
            let dropped = vec!["addresses", "inlines and rows", "the details of timing"];
            saved.warnings.push(Warning::from_caveat(name, &Caveat::Dropped(dropped)));
        }
        Ok(Self { content: Content::Foreign(coz_text(profile)?), saved })
    }

    pub(crate) fn successor(&self) -> Successor<'_> {
        match &self.content {
            Content::Archive(document, _) => Successor::Archive(document),
            Content::Index(index) => Successor::Symbols(index.as_bytes()),
            Content::Foreign(bytes) => Successor::Symbols(bytes),
        }
    }

    pub(crate) fn save(self, path: &Path, output: &Output) -> Result<Saved> {
        write_whole(path, |file| self.write_content(file, output)).in_file(path)?;
        Ok(self.saved)
    }

    pub(crate) fn write(self, name: &Path, out: &mut dyn Write, output: &Output) -> Result<Saved> {
        self.write_content(out, output).in_file(name)?;
        out.flush().in_file(name)?;
        Ok(self.saved)
    }

    fn write_content(&self, out: &mut dyn Write, output: &Output) -> Result<()> {
        write_compressed(out, output.compression, |out| match &self.content {
            Content::Archive(document, format) => {
                Ok(symarc_formats::to_writer(out, document, *format, &output.options)?)
            }
            Content::Index(index) => Ok(out.write_all(index.as_bytes())?),
            Content::Foreign(bytes) => Ok(out.write_all(bytes)?),
        })
    }
}

fn is_relative(document: &Document) -> bool {
    matches!(document, Document::Table(table) if table.binary.addressing == Addressing::Relative)
}
