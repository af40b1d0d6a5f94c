//! Tells an archive from other JSON or XML, by its outer keys.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};

/// Reads up to the key `symbols`, or `causal` under a profiler's name, and stops there with an error.
/// The profiler's `metadata.json` has the same root key as a profile, so that alone does not tell.
#[derive(Default)]
pub(crate) struct Probe {
    /// One of those keys was found.
    pub(crate) has_archive_key: bool,
    /// A key was found that no archive has at that place.
    pub(crate) has_other_key: bool,
    /// The reading has stopped under a profiler's name.
    pub(crate) is_in_root: bool,
}

impl<'de> DeserializeSeed<'de> for &mut Probe {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, format: D) -> Result<(), D::Error> {
        format.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &mut Probe {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match (self.is_in_root, key.as_str()) {
                (false, "symbols") | (true, "causal") => {
                    self.has_archive_key = true;
                    return Err(A::Error::custom("the rest need not be read"));
                }
                (false, "omnitrace" | "rocprofsys") => {
                    self.is_in_root = true;
                    entries.next_value_seed(&mut *self)?;
                    self.is_in_root = false;
                }
                (false, "binary" | "convention" | "unattached_rows") => {
                    entries.next_value::<IgnoredAny>()?;
                }
                _ => {
                    self.has_other_key = true;
                    entries.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(())
    }
}
