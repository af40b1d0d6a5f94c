//! Saves files in a folder, with a manifest.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::Generator;

impl Generator {
    /// Saves the first `count` files in a folder, which is made if need be.
    ///
    /// They are named by number, such as `000012.xml`. `manifest.jsonl` has a line for each, with
    /// its verdict, and `expected/000012.json` is what a valid one means.
    ///
    /// ```
    /// let folder = tempfile::tempdir()?;
    /// symarc_testkit::Generator::new(1).write_corpus(folder.path(), 20)?;
    /// let manifest = std::fs::read_to_string(folder.path().join("manifest.jsonl"))?;
    /// assert_eq!(manifest.lines().count(), 20);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn write_corpus(&self, folder: impl AsRef<Path>, count: u64) -> io::Result<()> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder.join("expected"))?;
        let mut manifest = BufWriter::new(File::create(folder.join("manifest.jsonl"))?);
        for number in 0..count {
            let case = self.case(number);
            let name = format!("{number:06}.{}", case.format);
            fs::write(folder.join(&name), &case.bytes)?;

            let mut entry = case.manifest_entry(&name);
            entry["expected"] = serde_json::Value::Null;
            if let Some(expected) = &case.expected {
                let name = format!("expected/{number:06}.json");
                fs::write(folder.join(&name), expected)?;
                entry["expected"] = name.into();
            }
            writeln!(manifest, "{entry}")?;
        }
        manifest.flush()
    }
}
