//! Tells an archive from other JSON or XML, by its outer keys.

use crate::error::{Error, Result};

/// A format's way through the keys of objects, without their values.
pub(crate) trait Outline {
    /// The next key of the open object. `None` ends that object.
    fn next_key(&mut self) -> Result<Option<Vec<u8>>>;
    /// Opens the value of that key, which must be an object.
    fn enter_value(&mut self) -> Result<()>;
    /// Or else passes over that value.
    fn skip_value(&mut self) -> Result<()>;
}

/// What the keys have shown so far, which holds even if the text is damaged after them.
#[derive(Default)]
pub(crate) struct Probe {
    /// `symbols` was found, or `causal` under a profiler's name. The profiler's `metadata.json` has the
    /// same root key as a profile, so that alone does not tell.
    pub(crate) has_archive_key: bool,
    /// A key was found that no archive has at that place.
    pub(crate) has_other_key: bool,
    /// The reading has stopped under a profiler's name.
    pub(crate) is_in_root: bool,
}

impl Probe {
    /// Goes through the top level, which is open, until it ends or has an archive's key.
    pub(crate) fn walk(&mut self, outline: &mut impl Outline) -> Result<()> {
        while !self.has_archive_key {
            match (self.is_in_root, outline.next_key()?.as_deref()) {
                (false, None) => break,
                (true, None) => self.is_in_root = false,
                (false, Some(b"symbols")) | (true, Some(b"causal")) => self.has_archive_key = true,
                (false, Some(b"omnitrace" | b"rocprofsys")) => {
                    self.is_in_root = true;
                    outline.enter_value()?;
                }
                (false, Some(b"binary" | b"convention" | b"unattached_rows")) => {
                    outline.skip_value()?
                }
                // That is damage, and no sign of another kind of file.
                (_, Some(key)) if let Err(reason) = str::from_utf8(key) => {
                    return Err(Error::malformed(reason));
                }
                _ => {
                    self.has_other_key = true;
                    outline.skip_value()?;
                }
            }
        }
        Ok(())
    }
}
