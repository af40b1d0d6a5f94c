//! Writes a source in another format, by the shortest way.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use symarc_formats::Format;
use symarc_interop::Written;
use symarc_model::Convention;

use super::draft::Draft;
use super::foreign::{ForeignSink, rewritten_breakpad};
use super::guard::FileFormat;
use super::{InputFile, Output, OutputFormat, Saved, Successor, write_whole};
use crate::error::{Error, InFile, Result};
use crate::{Loader, Source, SourceKind, WarningKind};

impl Loader {
    /// Saves what [`load`](Self::load) gives, as [`Output::save`] does. An index converts too, but
    /// only to other tools' formats, or to itself under another compression. Without
    /// [`force`](Self::force), it replaces no file that could not be made again.
    ///
    /// Without filters, a binary goes into an index, GSYM or Breakpad with no table in between, which
    /// takes far less time and memory, and a Breakpad file comes back byte for byte. What the input's reader drops goes to
    /// [`on_warning`](Self::on_warning), and what the output drops is returned.
    ///
    /// ```no_run
    /// use symarc::{Loader, Output, OutputFormat, Source};
    ///
    /// let output = Output::new(OutputFormat::Gsym);
    /// let saved = Loader::new().convert(Source::open("app")?, "app.gsym", &output)?;
    /// assert!(!saved.is_empty);
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn convert(
        &self,
        source: Source,
        path: impl AsRef<Path>,
        output: &Output,
    ) -> Result<Saved, Error> {
        let path = path.as_ref();
        let (draft, input) = self.draft_of(source, output, path)?;
        self.guard(path, draft.successor(), || vec![input])?;
        draft.save(path, output)
    }

    /// [`convert`](Self::convert), to a writer. `name` is for messages.
    ///
    /// ```
    /// use symarc::{Compression, Loader, Output, Source, SourceKind};
    ///
    /// let loader = Loader::new();
    /// let perf_map = Source::from_bytes("perf-42.map", "7f10 20 JS:~parse app.js:3\n");
    /// let (output, mut bytes) = (Output::from_extension("gsym.gz").unwrap(), Vec::new());
    /// let saved = loader.convert_to_writer(perf_map, "jit.gsym.gz", &mut bytes, &output)?;
    /// assert!(saved.warnings.is_empty());
    ///
    /// let source = Source::from_bytes("jit.gsym.gz", bytes);
    /// assert_eq!((source.kind(), source.compression()), (SourceKind::Gsym, Some(Compression::Gzip)));
    /// assert_eq!(loader.index(source)?.symbol_at(0x7f2f).unwrap().function, b"JS:~parse app.js:3");
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn convert_to_writer(
        &self,
        source: Source,
        name: impl AsRef<Path>,
        mut writer: impl Write,
        output: &Output,
    ) -> Result<Saved, Error> {
        let name = name.as_ref();
        let (draft, _) = self.draft_of(source, output, name)?;
        draft.write(name, &mut writer, output)
    }

    /// Saves an ELF source as a file of its own, such as a code object that a disassembler is to read.
    /// The file appears whole or not at all, and replaces only what [`convert`](Self::convert) would,
    /// or an earlier code object.
    ///
    /// ```no_run
    /// let code = symarc::Source::open("libsaxpy.so")?.code_object("gfx90a")?;
    /// symarc::Loader::new().save_elf(&code, "saxpy.hsaco")?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn save_elf(&self, source: &Source, path: impl AsRef<Path>) -> Result<(), Error> {
        if source.kind() != SourceKind::Elf {
            return Err(symarc_extract::Error::NotElf).in_file(source.name());
        }
        let (path, bytes) = (path.as_ref(), &source.bytes()?.load().in_file(source.name())?);
        self.guard(path, Successor::Elf(bytes), || vec![InputFile::of(source)])?;
        write_whole(path, |file| Ok(file.write_all(bytes)?)).in_file(path)
    }

    /// The draft, and what the guard needs to know of its source. `name` is the output's.
    pub(crate) fn draft_of(
        &self,
        source: Source,
        output: &Output,
        name: &Path,
    ) -> Result<(Draft<'static>, InputFile)> {
        let (mut input, input_name) = (InputFile::of(&source), source.name.clone());
        let document = match source.kind() {
            SourceKind::Archive => {
                let (document, format) = self.load_archive(source, output.is_symbols_only)?;
                input.set_format(FileFormat::Archive(format));
                document
            }
            SourceKind::Index if output.is_symbols_only && is_archive(output.format) => {
                self.table(source)?.into()
            }
            SourceKind::Coz => self.load(source)?,
            _ => return Ok((self.draft_of_symbols(source, output, name)?, input)),
        };
        Ok((output.draft_of(Cow::Owned(document), name).in_file(&input_name)?, input))
    }

    /// For a source that is no archive and no profile.
    fn draft_of_symbols(
        &self,
        mut source: Source,
        output: &Output,
        name: &Path,
    ) -> Result<Draft<'static>> {
        let (input, kind, format) = (source.name.clone(), source.kind(), output.format);
        if (kind, format) == (SourceKind::Breakpad, OutputFormat::Breakpad) {
            return self.draft_of_breakpad(source, name).in_file(&input);
        }
        source.is_being_converted = true;
        let has_stream = kind == SourceKind::Elf || kind.is_foreign();
        let is_unchanged = !self.changes_symbols(kind) && takes_any_index(output, kind);

        if format == Format::Index.into() && has_stream && takes_any_index(output, kind) {
            return Ok(Draft::of_index(self.load_as_index(source)?));
        }
        if format == Format::Index.into() && kind == SourceKind::Index && is_unchanged {
            return Ok(Draft::of_index(self.index(source)?));
        }
        let is_of_documents = matches!(format, OutputFormat::Own(_) | OutputFormat::Coz);
        if is_of_documents || !(has_stream || kind == SourceKind::Index) {
            return output.draft_of(Cow::Owned(self.load(source)?), name).in_file(&input);
        }
        Ok(Draft::of_foreign(self.write_foreign(source, output).in_file(&input)?, name))
    }

    /// Keeps the records that the stream has no place for.
    fn draft_of_breakpad(&self, source: Source, name: &Path) -> Result<Draft<'static>> {
        let original = source.bytes()?.load()?;
        let is_changed = self.changes_symbols(source.kind())
            || self.supplied.would_change(&source.foreign_binary()?);
        if is_changed {
            let written = rewritten_breakpad(&original, &self.table(source)?)?;
            return Ok(Draft::of_foreign(written, name));
        }
        // The file is read only to check it. Even its odd lines stay.
        let outer = self.clone();
        let checker = self.clone().on_warning(move |warning| {
            if warning.kind() != WarningKind::Skipped {
                outer.warn(warning);
            }
        });
        Ok(Draft::of_copy(original.to_vec(), checker.foreign_symbols(&source)?.is_empty()))
    }

    /// Puts a binary, an index or another tool's file into another tool's format.
    fn write_foreign(&self, source: Source, output: &Output) -> Result<Written> {
        let elf = (source.kind() == SourceKind::Elf).then(|| source.elf_identity()).transpose()?;
        let sink = ForeignSink::new(output, elf.as_ref().is_some_and(|elf| elf.is_big_endian))?;
        let mut written = match source.kind() {
            kind if self.changes_symbols(kind) => sink.write(&self.load(source)?.into_table()),
            SourceKind::Elf => self.read_whole(&source, &self.options, |_, symbols| {
                Ok((symbols.stream(|functions| sink.write(functions))??, symbols.warnings()))
            }),
            SourceKind::Index => sink.write(&self.index_to_stream(source)?),
            _ => sink.write(self.foreign_symbols(&source)?),
        }?;
        // Breakpad's own tools would have written it, and its stack walker wants it.
        if output.format == OutputFormat::Breakpad && elf.is_some_and(|elf| elf.has_unwind_tables) {
            written.note_loss("unwind information");
        }
        Ok(written)
    }
}

fn is_archive(format: OutputFormat) -> bool {
    matches!(format, OutputFormat::Own(own) if own != Format::Index)
}

/// Class version 0 changes a table first, and so does the C++'s convention, unless the table is
/// extracted in it.
fn takes_any_index(output: &Output, kind: SourceKind) -> bool {
    let keeps_convention = kind == SourceKind::Elf || output.convention != Convention::Rocprof;
    output.class_version != Some(0) && keeps_convention
}
