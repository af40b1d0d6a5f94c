//! Binaries, profiles and logs name other files, which our readers then open. A fuzzer makes such names
//! up, so Linux's Landlock keeps it from all files but its own, and from TCP.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Once;
use std::{env, fs};

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    path_beneath_rules,
};

/// Leaves this thread and its children the project's samples, the paths among the arguments, and the
/// folders `corpus`, `artifacts` and `scratch` in the working folder.
///
/// Call it for each input, and not at the start: to merge or to minimize, libFuzzer first runs itself.
pub fn confine() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| restrict().expect("the target must be confined"));
}

fn restrict() -> Result<(), Box<dyn Error>> {
    let scratch = env::current_dir()?.join("scratch");
    fs::create_dir_all(&scratch)?;
    fs::create_dir_all("artifacts")?;
    tempfile::env::override_temp_dir(&scratch).map_err(|_| "the temporary folder is set")?;

    // A backtrace needs the program's own file.
    let readable = [symarc_conformance::tree().join("conformance"), env::current_exe()?];
    // What is no path, such as an option, gives no rule.
    let arguments = env::args_os().skip(1).map(PathBuf::from);
    let writable = arguments.chain([scratch, "corpus".into(), "artifacts".into()]);
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(ABI::V4))?
        .handle_access(AccessNet::from_all(ABI::V4))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(ABI::V4)))?
        .add_rules(path_beneath_rules(writable, AccessFs::from_all(ABI::V4)))?
        .restrict_self()?;
    if status.ruleset == RulesetStatus::NotEnforced {
        return Err("this kernel has no Landlock, which came with Linux 5.13".into());
    }
    Ok(())
}
