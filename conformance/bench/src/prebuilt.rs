//! The files that symarc and its peers make of a binary, to look addresses up in later.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use symbolic_common::ByteView;
use symbolic_symcache::SymCacheConverter;

use crate::bench::Bench;
use crate::measure::{Usage, process};

/// The first argument that makes this program call [`write_symcache`]. The symbolic crate has no
/// command of its own, and peak memory can only be measured of a process.
pub const WRITE_SYMCACHE: &str = "write-symcache";

#[derive(Clone, Copy)]
pub enum Prebuilt {
    Index,
    SymCache,
    Gsym,
    /// A GSYM file that symarc writes.
    OurGsym,
}

impl Prebuilt {
    /// Writes the workload's file anew, and says what that took.
    pub fn build(self, bench: &Bench, workload: &str) -> Result<Usage> {
        let (binary, out) = (bench.binary(workload), self.path(bench, workload));
        match self {
            Self::Index | Self::OurGsym => {
                process(&[&bench.symarc, &"extract", &binary, &out], None)
            }
            Self::SymCache => {
                process(&[&std::env::current_exe()?, &WRITE_SYMCACHE, &binary, &out], None)
            }
            Self::Gsym => process(
                &[&"llvm-gsymutil-22", &"--quiet", &"--convert", &binary, &"-o", &out],
                None,
            ),
        }
    }

    /// The workload's file, which is built unless this run has done that.
    pub fn file(self, bench: &Bench, workload: &str) -> Result<PathBuf> {
        let path = self.path(bench, workload);
        if !path.exists() {
            self.build(bench, workload)?;
        }
        Ok(path)
    }

    fn path(self, bench: &Bench, workload: &str) -> PathBuf {
        let extension = match self {
            Self::Index => "symidx",
            Self::SymCache => "symcache",
            Self::Gsym => "gsym",
            Self::OurGsym => "our.gsym",
        };
        bench.file(workload, extension)
    }
}

pub fn write_symcache(binary: &str, out: &str) -> Result<()> {
    let bytes = ByteView::open(binary)?;
    let mut converter = SymCacheConverter::new();
    converter.process_object(&symbolic_debuginfo::Object::parse(&bytes)?)?;
    let mut out = BufWriter::new(File::create(out)?);
    converter.serialize(&mut out)?;
    Ok(out.flush()?)
}
