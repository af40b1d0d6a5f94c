//! The cache, between processes.

use std::io::Read;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use crate::lookup::recorded_text;
use crate::shell::Shell;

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
fn sixteen_processes_wait_for_a_builder_that_is_killed() {
    let (shell, (expected, addresses)) = (Shell::new(), recorded_text("mesh-clang-O2"));
    shell.0.write("addresses", addresses);
    let lookup = "exec symarc lookup binaries/mesh-clang-O2 --no-demangle <addresses";
    shell.ok(lookup);

    // The victim stands for a builder that has locked the entry, and has stored half of it.
    let lock_and_stop = "index=$(echo cache/*.symidx); rm cache/*.notes
        exec 3>${index%symidx}lock; flock 3; echo locked; exec sleep 600";
    let mut victim = shell.command(lock_and_stop).stdout(Stdio::piped()).spawn().unwrap();
    victim.stdout.take().unwrap().read_exact(&mut [0; 7]).unwrap();

    let mut survivors =
        [(); 16].map(|()| shell.command(lookup).stdout(Stdio::piped()).spawn().unwrap());
    thread::sleep(Duration::from_millis(500));
    let have_waited = survivors.iter_mut().all(|each| each.try_wait().unwrap().is_none())
        && !shell.0.names("cache").iter().any(|name| name.ends_with(".notes"));
    victim.kill().unwrap();
    victim.wait().unwrap();
    assert!(have_waited);

    for survivor in survivors {
        let output = survivor.wait_with_output().unwrap();
        assert!(output.status.success() && output.stdout == expected.as_bytes());
    }
    assert_eq!(shell.0.names("cache").len(), 2, "an index and its notes");
    shell.ok("symarc check cache/*.symidx");
}

#[test]
fn a_limit_on_file_sizes_costs_a_warning_and_leaves_no_litter() {
    let shell = Shell::new();
    let lookup = "ulimit -c 0 -f 1; symarc lookup binaries/ledger-gcc-O2 21f0";
    let ran = shell.fails(lookup, 0, "not cached: cache: File too large");
    assert!(ran.out.starts_with("ceil_to\n"));
    assert_eq!(shell.0.names("cache"), [""; 0]);
}
