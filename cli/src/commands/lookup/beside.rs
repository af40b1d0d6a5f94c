//! The files that were saved beside a process's maps, for the code that lies in none of its binaries.

use std::path::PathBuf;

use symarc::{Error, Source};

use crate::failure::Outcome;

const KERNEL: &str = "[kernel.kallsyms]";

#[derive(clap::Args)]
pub(super) struct SavedBeside {
    /// With --maps, a copy of that machine's /proc/kallsyms from the same boot
    #[arg(long, value_name = "FILE", requires = "maps")]
    kallsyms: Option<PathBuf>,
    /// With --pid or --kallsyms, the kernel's binary, for its source lines
    #[arg(long, value_name = "FILE", requires = "kernel")]
    vmlinux: Option<PathBuf>,
    /// With --maps, a copy of the process's vdso
    #[arg(long, value_name = "FILE", requires = "maps")]
    vdso: Option<PathBuf>,
    /// A saved perf map or jitdump of the process. It may be repeated
    #[arg(long, value_name = "FILE", requires = "process")]
    jit: Vec<PathBuf>,
}

impl SavedBeside {
    /// Hands each file to the one of the two calls that takes it.
    pub(super) fn give(
        &self,
        provide: impl Fn(&str, Source) -> Result<(), Error>,
        add_jit_file: impl Fn(Source) -> Result<(), Error>,
    ) -> Outcome {
        for (name, file) in
            [(KERNEL, &self.kallsyms), (KERNEL, &self.vmlinux), ("[vdso]", &self.vdso)]
        {
            if let Some(path) = file {
                provide(name, Source::open(path)?)?;
            }
        }
        Ok(self.jit.iter().try_for_each(|path| add_jit_file(Source::open(path)?))?)
    }
}
