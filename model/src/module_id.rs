//! The names by which symbol stores and crash reports know a binary.
//!
//! A *debug id* is a GUID of 16 bytes and an *age*, as on Windows. For an ELF file the age is 0, and the
//! GUID is the build id, cut or padded to 16 bytes, with its first three fields read as little-endian
//! numbers. A *code id* is the whole build id, or on Windows a time stamp and a size.

use bstr::ByteSlice;

use crate::same_binary::{GUID_DIGITS, guid, with_swapped_fields};
use crate::{Binary, Text};

const LINUX: &str = "Linux";

/// A binary as Breakpad knows it. See [`Binary::module_id`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModuleId {
    /// Its name, or empty.
    pub name: Text,
    /// `Linux`, `mac`, `windows` or the like.
    pub system: Text,
    /// Its GUID and age, in hex. It is all zeros if there is none.
    pub debug_id: Text,
    /// What follows `INFO CODE_ID`, or empty.
    pub code_id: Text,
}

impl ModuleId {
    /// The debug id of a little-endian ELF file with this build id in hex.
    pub fn debug_id_of(build_id: &[u8]) -> Text {
        let guid = with_swapped_fields(guid(build_id));
        [guid.as_flattened(), b"0"].concat().to_ascii_uppercase().into()
    }

    /// A debug id as Breakpad's tools spell it in a path: the GUID in upper case, and the age in lower.
    pub fn spelled(debug_id: &[u8]) -> Text {
        let (guid, age) = debug_id.split_at(GUID_DIGITS.min(debug_id.len()));
        [guid.to_ascii_uppercase(), age.to_ascii_lowercase()].concat().into()
    }

    /// Whether the debug id tells builds apart.
    pub fn has_debug_id(&self) -> bool {
        self.debug_id.iter().any(|&digit| digit != b'0')
    }

    fn following_from(path: &[u8], build_id: &[u8]) -> Self {
        let name = path.rsplit_str("/").next().unwrap_or_default().into();
        let is_hex = build_id.iter().all(u8::is_ascii_hexdigit);
        let is_whole_bytes = build_id.len().is_multiple_of(2);
        let upper = Text::from(build_id.to_ascii_uppercase());
        let (system, debug_id, code_id) = if is_hex && is_whole_bytes {
            (LINUX, Self::debug_id_of(build_id), upper)
        } else if is_hex && build_id.len() > GUID_DIGITS {
            // Only an age makes an odd number of digits.
            ("windows", Self::spelled(build_id), Text::default())
        } else {
            (LINUX, Self::debug_id_of(b""), Text::default())
        };
        Self { name, system: system.into(), debug_id, code_id }
    }
}

impl Binary {
    /// Its name, system, debug id and code id, with those filled in that follow from its other fields.
    ///
    /// ```
    /// let mut binary = symarc_model::Binary::default();
    /// binary.path = "/usr/bin/app".into();
    /// binary.build_id = "b060ad20c6b47781552708aa192e7739fac7c84a".into();
    /// let id = binary.module_id();
    /// assert_eq!((id.name, id.debug_id), ("app".into(), "20AD60B0B4C68177552708AA192E77390".into()));
    /// ```
    pub fn module_id(&self) -> ModuleId {
        let mut id = ModuleId::following_from(&self.path, &self.build_id);
        if !self.name.is_empty() {
            id.name = self.name.clone();
        }
        if !self.system.is_empty() {
            id.system = self.system.clone();
        }
        if !self.debug_id.is_empty() {
            (id.debug_id, id.code_id) = (self.debug_id.clone(), self.code_id.clone());
        }
        id
    }

    /// Keeps what of `id` does not follow from the path and the build id, so set those first.
    pub fn set_module_id(&mut self, id: ModuleId) {
        let following = ModuleId::following_from(&self.path, &self.build_id);
        let unless = |follows: bool, text: Text| if follows { Text::default() } else { text };
        let ids_follow = (&id.debug_id, &id.code_id) == (&following.debug_id, &following.code_id);
        self.name = unless(id.name == following.name, id.name);
        self.system = unless(id.system == LINUX && following.system == LINUX, id.system);
        self.debug_id = unless(ids_follow, id.debug_id);
        self.code_id = unless(ids_follow, id.code_id);
    }
}
