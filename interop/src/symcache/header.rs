//! The header of a SymCache.

use symarc_formats::ErrorKind;
use symarc_model::{Addressing, Binary, ModuleId};

use crate::cursor::Cursor;
use crate::debug_id::{Guid, build_id_of, spell_debug_id};
use crate::error::{Error, Result};
use crate::magic::{SYMCACHE_BIG_ENDIAN, SYMCACHE_LITTLE_ENDIAN};

const FIRST_VERSION: u32 = 7;
const LATEST_VERSION: u32 = 9;
/// The bytes that follow the debug id's age, and those that end the header.
const ID_PADDING: u64 = 12;
const RESERVED: u64 = 16;

pub(super) struct Header {
    pub(super) version: u32,
    guid: Guid,
    age: u32,
    architecture: u32,
    pub(super) file_count: u32,
    pub(super) function_count: u32,
    pub(super) location_count: u32,
    pub(super) range_count: u32,
    pub(super) strings_size: u32,
}

impl Header {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        match cursor.bytes(4) {
            Ok(SYMCACHE_LITTLE_ENDIAN) => {}
            Ok(SYMCACHE_BIG_ENDIAN) => {
                let message = "a SymCache from a big-endian machine is not supported";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            _ => return Err(Error::new(ErrorKind::Unrecognized, "not a SymCache")),
        }
        let version = cursor.u32()?;
        if !(FIRST_VERSION..=LATEST_VERSION).contains(&version) {
            let known = "versions 7 to 9";
            return Err(Error::unknown_version("SymCache", version, known, LATEST_VERSION));
        }
        let mut guid = Guid::default();
        guid.copy_from_slice(cursor.bytes(size_of::<Guid>() as u64)?);
        let age = cursor.u32()?;
        cursor.bytes(ID_PADDING)?;
        let header = Self {
            version,
            guid,
            age,
            architecture: cursor.u32()?,
            file_count: cursor.u32()?,
            function_count: cursor.u32()?,
            location_count: cursor.u32()?,
            range_count: cursor.u32()?,
            strings_size: cursor.u32()?,
        };
        if header.range_count > header.location_count {
            return Err(cursor.malformed("there are more ranges than locations"));
        }
        cursor.bytes(RESERVED)?;
        Ok(header)
    }

    pub(super) fn binary(&self) -> Binary {
        let mut binary = Binary::default();
        binary.build_id = match self.age {
            0 => build_id_of(self.guid).into(),
            age => spell_debug_id(self.guid, age).to_ascii_lowercase().into(),
        };
        binary.addressing = Addressing::Relative;
        // The file does not name its system. Only Windows has ages, and the rest is taken for ELF.
        let system = if self.age == 0 { "Linux" } else { "windows" }.into();
        let debug_id = spell_debug_id(self.guid, self.age).into();
        binary.set_module_id(ModuleId { system, debug_id, ..ModuleId::default() });
        // The hundreds are the family, and the rest is the variant.
        binary.architecture = match self.architecture / 100 {
            1 => "x86",
            2 => "x86_64",
            3 => "arm",
            4 | 9 => "aarch64",
            5 => "powerpc",
            6 => "powerpc64",
            7 => "mips",
            8 => "mips64",
            10 => "wasm32",
            _ => "",
        }
        .into();
        binary
    }
}
