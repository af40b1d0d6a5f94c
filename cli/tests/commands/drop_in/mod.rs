//! symarc in the place of llvm-symbolizer and addr2line.

mod clients;
mod protocol;
mod same_output;

use crate::shell::Shell;

/// A shell whose folder has `ours/`, with links to symarc under the two tools' names.
fn shell_with_links() -> Shell {
    let shell = Shell::new();
    shell.ok("mkdir ours; for tool in llvm-symbolizer addr2line; do ln -s $(command -v symarc) ours/$tool; done");
    shell
}
