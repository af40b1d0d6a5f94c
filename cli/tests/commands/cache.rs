//! The cache, between processes.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::lookup::recorded_text;
use crate::shell::Shell;

const SIGXFSZ: i32 = 25;

#[test]
fn lookup_and_find_fill_it_and_prune_empties_it() {
    let shell = Shell::new();
    let entries = |flags| {
        shell.json(&format!("symarc cache --json {flags}"))["entries"].as_array().unwrap().len()
    };
    shell.ok("symarc find binaries/plugin.so plugin_attach --no-cache");
    assert_eq!(entries(""), 0);
    shell.ok(
        "symarc find binaries/plugin.so plugin_attach; symarc lookup binaries/ledger-gcc-O2 21f0",
    );
    shell.ok("symarc lookup binaries/ledger-gcc-O2 21f0 --cache-dir other");
    shell.ok("SYMARC_CACHE_DIR= XDG_CACHE_HOME=$PWD/xdg symarc lookup binaries/ledger-gcc-O2 21f0");
    assert_eq!(
        [entries(""), entries("--cache-dir other"), entries("--cache-dir xdg/symarc")],
        [2, 1, 1]
    );

    assert!(shell.ok("symarc cache prune").contains("removed: 0"));
    assert!(shell.ok("symarc cache prune --all").contains("removed: 2"));
    assert_eq!(shell.0.names("cache"), [""; 0]);
}

#[test]
fn sixteen_processes_race_and_the_first_is_killed_in_mid_write() {
    let (shell, (expected, addresses)) = (Shell::new(), recorded_text("mesh-clang-O2"));
    shell.0.write("addresses", addresses);
    // The false package makes whoever builds the entry warn, between its locking and its writing.
    shell.ok("cp binaries/mesh-clang-O2 app; echo false >app.dwp; mkdir cache");
    let lookup = "exec symarc lookup app --no-demangle <addresses";

    // A full pipe holds the victim at that warning. A limit on file sizes then kills it in its write.
    let (mut warnings, mut pipe) = io::pipe().unwrap();
    let stderr = pipe.try_clone().unwrap();
    thread::spawn(move || pipe.write_all(&vec![0; 4 << 20]));
    let mut victim =
        shell.command(&format!("ulimit -c 0 -f 2; {lookup}")).stderr(stderr).spawn().unwrap();
    let is_locked = |name: &String| {
        let file = File::open(shell.0.path("cache").join(name));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    };
    while !shell.0.names("cache").iter().any(is_locked) {
        assert_eq!(victim.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(5));
    }

    let survivors = [(); 15].map(|()| {
        shell.command(lookup).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    });
    io::copy(&mut warnings, &mut io::sink()).unwrap();
    assert_eq!(victim.wait().unwrap().signal(), Some(SIGXFSZ));
    for survivor in survivors {
        let output = survivor.wait_with_output().unwrap();
        assert!(output.status.success() && output.stdout == expected.as_bytes());
    }
    assert_eq!(shell.0.names("cache").len(), 2, "an index and its notes");
    shell.ok("symarc check cache/*.symidx");
}
