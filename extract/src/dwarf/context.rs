//! What one thread needs to read units: the files, the limits, and the tables that it read last.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;

use super::abbreviations::Abbreviations;
use super::file::{Dwarf, DwarfFile};
use super::forms::Value;
use super::headers::Header;
use super::limits::Limits;
use super::name::{Home, Name};
use super::open_unit::OpenUnit;
use super::sections::Role;

pub(super) struct Context<'a> {
    pub(super) dwarf: &'a Dwarf,
    pub(super) limits: &'a Limits,
    abbreviations: Recent<(Role, u64, gimli::Encoding), Abbreviations>,
}

/// An open unit, with the file that it lies in.
#[derive(Clone, Copy)]
pub(super) struct UnitRef<'a> {
    pub(super) file: &'a DwarfFile,
    pub(super) open: &'a OpenUnit,
}

/// Where an entry lies.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) unit: UnitRef<'a>,
    pub(super) offset: usize,
}

impl<'a> Context<'a> {
    pub(super) fn new(dwarf: &'a Dwarf, limits: &'a Limits) -> Self {
        Self { dwarf, limits, abbreviations: Recent::default() }
    }

    /// Opens a unit of `file`, whose `bytes` are read unless they are given.
    pub(super) fn open(
        &self,
        file: &DwarfFile,
        header: Header,
        bytes: Option<Bytes>,
    ) -> gimli::Result<OpenUnit> {
        let sections = &file.sections;
        let parse =
            || Abbreviations::parse(sections, header.abbreviations, header.encoding, self.limits);
        let abbreviations = match sections.role {
            // There are many such files, so an offset does not tell their tables apart.
            Role::Split => Arc::new(parse()?),
            role => self.abbreviations.get((role, header.abbreviations, header.encoding), parse)?,
        };
        let read = || sections.info.read(header.range()).map_err(|_| gimli::Error::Io);
        OpenUnit::new(sections, header, bytes.map_or_else(read, Ok)?, abbreviations)
    }

    /// The entry that a reference in `unit` points to.
    #[inline]
    pub(super) fn follow<'u>(&self, unit: UnitRef<'u>, reference: Value<'_>) -> Option<Entry<'u>>
    where
        'a: 'u,
    {
        match reference {
            Value::InUnit(offset) => Some(Entry { unit, offset: offset as usize }),
            Value::InFile(offset) => {
                self.entry_at(unit, unit.file, offset.checked_add(unit.open.bases.entries)?)
            }
            Value::InSharedFile(offset) => self.entry_at(unit, self.dwarf.shared.as_ref()?, offset),
            _ => None,
        }
    }

    fn entry_at<'u>(
        &self,
        from: UnitRef<'u>,
        file: &'u DwarfFile,
        offset: u64,
    ) -> Option<Entry<'u>> {
        let unit = if std::ptr::eq(file, from.file) && from.open.header.range().contains(&offset) {
            from
        } else if file.sections.role == Role::Package {
            return None;
        } else {
            // If that unit is damaged, it gets a warning when its own turn comes.
            let open =
                file.unit_at(offset, self.limits, |header| self.open(file, header, None).ok())?;
            UnitRef { file, open }
        };
        Some(Entry { unit, offset: (offset - unit.open.header.offset) as usize })
    }

    /// `None` for a value that is no text, or that lies in a shared file that is missing. A text that
    /// no [`Name`] can point to is added to `own`.
    #[inline]
    pub(super) fn name(
        &self,
        unit: UnitRef<'_>,
        value: Value<'_>,
        own: &mut Vec<u8>,
    ) -> Option<Name> {
        let sections = &unit.file.sections;
        let kept = &self.limits.bytes_kept;
        let offset = match value {
            Value::String(offset) => offset,
            Value::StringIndex(index) => {
                let bases = &unit.open.bases;
                let (start, size) = (bases.string_offsets, bases.string_offset_size);
                sections.number(&sections.string_offsets, start, index, size).ok()?
            }
            Value::Text(text) => return Some(Name::own(kept.admit(|| text)?, own)),
            Value::LineString(offset) if sections.role == Role::Main => {
                return Some(Name::new(Home::LineStrings, offset));
            }
            Value::LineString(offset) => {
                return Some(Name::own(
                    &kept.admit(|| sections.line_strings.text_at(offset))?,
                    own,
                ));
            }
            Value::SharedString(offset) => {
                return self.dwarf.shared.as_ref().map(|_| Name::new(Home::SharedStrings, offset));
            }
            _ => return None,
        };
        match sections.role {
            Role::Main => Some(Name::new(Home::Strings, offset)),
            Role::Shared => Some(Name::new(Home::SharedStrings, offset)),
            Role::Package => Some(Name::new(Home::PackageStrings, offset)),
            Role::Split => Some(Name::own(&kept.admit(|| sections.strings.text_at(offset))?, own)),
        }
    }

    /// The text that the root of `unit` has under one of these names, or the empty one.
    pub(super) fn root_name(
        &self,
        unit: UnitRef<'_>,
        names: &[gimli::DwAt],
        own: &mut Vec<u8>,
    ) -> Name {
        self.name(unit, unit.open.root_value(names, self.limits), own).unwrap_or_default()
    }
}

/// The tables that were read last. Units that share a table lie together, as after LTO and dwz.
pub(super) struct Recent<K, T>(RefCell<VecDeque<(K, Arc<T>)>>);

impl<K, T> Default for Recent<K, T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq, T> Recent<K, T> {
    pub(super) fn get(
        &self,
        key: K,
        read: impl FnOnce() -> gimli::Result<T>,
    ) -> gimli::Result<Arc<T>> {
        const MOST: usize = 16;
        if let Some((_, table)) = self.0.borrow().iter().find(|(known, _)| *known == key) {
            return Ok(Arc::clone(table));
        }
        let (table, mut tables) = (Arc::new(read()?), self.0.borrow_mut());
        tables.truncate(MOST - 1);
        tables.push_front((key, Arc::clone(&table)));
        Ok(table)
    }
}
