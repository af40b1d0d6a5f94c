//! Runs command lines in a scratch folder, with `symarc` on the path and a cache of its own.

use std::path::Path;
use std::process::Command;

use symarc_conformance::{Scratch, recorded};

pub(crate) struct Shell(pub(crate) Scratch);

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Shell {
    /// The folder has links to `archives`, `binaries`, `gpu`, `scoped` and `conformance`.
    pub(crate) fn new() -> Self {
        let scratch = Scratch::default();
        for name in ["archives", "binaries", "gpu", "scoped"] {
            std::os::unix::fs::symlink(recorded(name), scratch.path(name)).unwrap();
        }
        std::os::unix::fs::symlink(recorded(".."), scratch.path("conformance")).unwrap();
        Self(scratch)
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_symarc")).parent().unwrap();
        let mut command = Command::new("bash");
        command.args(["-c", line]).current_dir(self.0.folder());
        command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
        command.env("SYMARC_CACHE_DIR", "cache");
        // A test asks no server but one that it has started.
        command.env_remove("DEBUGINFOD_URLS");
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    /// What it printed. Each command must succeed, with nothing on standard error.
    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> String {
        let ran = self.run(&format!("set -eo pipefail; {line}"));
        assert!(ran.status == 0 && ran.err.is_empty(), "{line}: {ran:#?}");
        ran.out
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(line)).unwrap()
    }

    /// It must end with `status`, and say `message` on standard error.
    #[track_caller]
    pub(crate) fn fails(&self, line: &str, status: i32, message: &str) -> Ran {
        let ran = self.run(line);
        assert!(ran.status == status && ran.err.contains(message), "{line}: {ran:#?}");
        ran
    }
}
