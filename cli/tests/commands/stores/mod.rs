//! Symbol stores: writing them, and looking up from them.

mod lookups;
mod resuming;
mod writing;

use crate::shell::Shell;

/// By readelf, of `ledger-gcc-O0-dwarf4`. By nm, its `main` is at 0x4022e4.
const LEDGER_ID: &str = "dabbc4306f79b8a02e6436e0a6f18bcf25cba522";
/// The same, as Breakpad spells it.
const LEDGER_DEBUG_ID: &str = "30C4BBDA796FA0B82E6436E0A6F18BCF0";

/// The folder `in` has that program as `app`, a library, and a file that is no binary.
fn shell() -> Shell {
    let shell = Shell::new();
    shell.ok(
        "mkdir -p in/lib; cp binaries/ledger-gcc-O0-dwarf4 in/app; cp binaries/plugin.so in/lib
        chmod -R u+w in; echo text >in/lib/notes.txt",
    );
    shell
}

/// Runs a command that must succeed, and gives its warnings.
#[track_caller]
fn warnings_of(shell: &Shell, line: &str) -> Vec<String> {
    shell.fails(&format!("set -e; {line}"), 0, "").err.lines().map(str::to_owned).collect()
}

fn files_in(shell: &Shell, folder: &str) -> Vec<String> {
    let found = shell.ok(&format!("cd {folder}; find . -type f -printf '%P\\n' | LC_ALL=C sort"));
    found.lines().map(str::to_owned).collect()
}
