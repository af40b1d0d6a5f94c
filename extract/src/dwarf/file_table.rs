//! The files of a line table. A path is a folder and a name, and is spelled out only when an answer
//! needs it: a thousand files may lie in one long folder.

use bytes::Bytes;
use gimli::{AttributeValue, Reader as _};

use super::context::{Context, UnitRef};
use super::file::Dwarf;
use super::forms::Value;
use super::name::Name;
use super::sections::Reader;
use crate::options::Options;
use crate::paths::join;

pub(super) type Program<'a> = gimli::IncompleteLineProgram<Reader<'a>>;

#[derive(Default)]
pub(crate) struct FileTable {
    /// Before DWARF 5, files count from 1, and folder 0 is not listed.
    is_old: bool,
    folders: Vec<Name>,
    /// Each with the position of its folder.
    files: Vec<(Name, u32)>,
    own: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Spelling {
    /// A relative folder is taken to lie in the compilation directory.
    Whole,
    /// A relative folder stays relative. So it is in elfutils, which gives the C++ its rows.
    AsInTheCppsRows,
    /// The compilation directory is left out, even where it is listed as folder 0.
    Relative,
}

impl Spelling {
    pub(crate) fn of(options: &Options) -> Self {
        if options.relative_paths { Self::Relative } else { Self::Whole }
    }
}

/// The bytes of the line table at `offset` in the file of `unit`.
pub(super) fn bytes_of(
    context: &Context<'_>,
    unit: UnitRef<'_>,
    offset: u64,
) -> gimli::Result<Bytes> {
    context.limits.check_reading()?;
    let sections = &unit.file.sections;
    let (length, format) = sections.reader(&sections.lines, offset).read_initial_length()?;
    let size = (length as u64).saturating_add(format.initial_length_size().into());
    let bytes =
        sections.lines.read(offset..offset.saturating_add(size)).map_err(|_| gimli::Error::Io)?;
    context.limits.spend_reading(bytes.len())?;
    Ok(bytes)
}

/// Parses the header of a line table.
pub(super) fn open<'a>(unit: UnitRef<'_>, bytes: &'a [u8]) -> gimli::Result<Program<'a>> {
    let section = gimli::DebugLine::new(bytes, unit.file.sections.endian);
    section.program(gimli::DebugLineOffset(0), unit.open.header.encoding.address_size, None, None)
}

impl FileTable {
    pub(super) fn new(
        context: &Context<'_>,
        unit: UnitRef<'_>,
        program: &Program<'_>,
    ) -> gimli::Result<Self> {
        let header = program.header();
        context
            .limits
            .spend_records(header.file_names().len() + header.include_directories().len())?;
        let mut own = Vec::new();
        let mut name = |text: AttributeValue<Reader<'_>>| {
            let value = match text {
                AttributeValue::String(text) => Value::Text(text.slice()),
                AttributeValue::DebugStrRef(offset) => Value::String(offset.0 as u64),
                AttributeValue::DebugLineStrRef(offset) => Value::LineString(offset.0 as u64),
                AttributeValue::DebugStrRefSup(offset) => Value::SharedString(offset.0 as u64),
                AttributeValue::DebugStrOffsetsIndex(index) => Value::StringIndex(index.0 as u64),
                _ => Value::Absent,
            };
            context.name(unit, value, &mut own).unwrap_or_default()
        };
        let is_old = header.version() < 5;
        let unlisted = is_old.then(Name::default).into_iter();
        let folders = header.include_directories().iter().map(|&folder| name(folder));
        let folders = Vec::from_iter(unlisted.clone().chain(folders));
        let files = header.file_names().iter().map(|file| {
            (name(file.path_name()), file.directory_index().try_into().unwrap_or(u32::MAX))
        });
        let files = Vec::from_iter(unlisted.map(|none| (none, 0)).chain(files));
        Ok(Self { is_old, folders, files, own })
    }

    /// The path of a file, which is empty if its name cannot be read. `built_in` is the compilation
    /// directory.
    pub(super) fn path(
        &self,
        dwarf: &Dwarf,
        number: u32,
        built_in: &[u8],
        spelling: Spelling,
    ) -> Vec<u8> {
        let mut path = Vec::new();
        let Some(&(name, folder)) = self.files.get(number as usize) else { return path };
        let name = dwarf.text(name, &self.own);
        if name.is_empty() {
            return path;
        }
        // Folder 0 is the compilation directory itself.
        if folder == 0 && spelling == Spelling::Relative {
            return name.into_owned();
        }
        let needs_base = if folder == 0 { self.is_old } else { spelling == Spelling::Whole };
        if needs_base {
            join(&mut path, built_in);
        }
        if let Some(&folder) = self.folders.get(folder as usize) {
            join(&mut path, &dwarf.text(folder, &self.own));
        }
        join(&mut path, &name);
        path
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(&*self.folders) + size_of_val(&*self.files) + self.own.capacity()
    }
}
