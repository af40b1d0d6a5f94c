//! The cache, between processes.

use std::io::Read;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use rstest::rstest;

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
    // Addresses in so many places need the whole index. Nothing lies there.
    let expected = expected + &"??\n??:0:0\n\n".repeat(100);
    shell.0.write(
        "addresses",
        addresses + &String::from_iter((1..=100).map(|n| format!("{n}00000\n"))),
    );
    let lookup = "exec symarc lookup binaries/mesh-clang-O2 --no-demangle <addresses";
    shell.ok(lookup);

    // The victim stands for a builder that has locked the entry, and has stored half of it. It shows
    // that it is at work by writing to the lock.
    let lock_and_stop = "index=$(echo cache/*.symidx); rm cache/*.notes
        exec 3>${index%symidx}lock; flock 3; echo locked; while sleep 0.02; do echo >&3; done";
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

#[test]
fn the_users_folder_follows_the_xdg_rules() {
    let shell = Shell::new();
    let find = "symarc find binaries/plugin.so plugin_attach";
    shell.ok(&format!(
        "umask 022; {find}; unset SYMARC_CACHE_DIR; mkdir home
        HOME=$PWD/home XDG_CACHE_HOME=relative {find}; test ! -e relative"
    ));
    // A folder that was named may be meant for several users, so there the umask decides.
    assert_eq!(shell.ok("stat -c %a home/.cache home/.cache/symarc cache"), "700\n700\n755\n");
}

#[rstest]
fn an_index_that_is_rewritten_while_it_is_open_keeps_its_answers(
    #[values("a.symidx", "a.symidx --no-verify", "binaries/ledger-gcc-O2")] source: &str,
    #[values("cp b.symidx", "truncate -s 0")] rewrite: &str,
) {
    let shell = Shell::new();
    shell.ok("symarc lookup binaries/ledger-gcc-O2 21f0; cp cache/*.symidx a.symidx
        symarc extract binaries/mesh-gcc-O2 b.symidx; mkfifo questions answers");
    let printed = shell.ok(&format!(
        "symarc lookup {source} <questions >answers & exec 3>questions 4<answers
        echo 21f0 >&3; read -r first <&4; echo $first
        {rewrite} a.symidx; {rewrite} cache/*.symidx
        echo 21f0 >&3; exec 3>&-; cat <&4; wait $!"
    ));
    let (first, second) = printed.split_once("\n\n").unwrap();
    assert!(first.starts_with("ceil_to\n"), "{first}");
    assert_eq!(first, second.trim_end());
}

/// Runs a script as root, in which `as N COMMAND…` runs a command as the user N, and `look N` has
/// that user look up an address with the cache.
fn between_users(folder_mode: &str, script: &str) -> String {
    let shell = Shell::new();
    shell.0.write(
        "script",
        format!(
            "set -e; trap 'rm -rf cache' EXIT; chmod 755 .; mkdir -m {folder_mode} cache
            as() {{ setpriv --reuid 5432$1 --regid 5432$1 --clear-groups \"${{@:2}}\"; }}
            look() {{ as $1 ./symarc lookup app 21f0 --cache-dir cache | grep -x ceil_to >/dev/null; }}
            {script}"
        ),
    );
    shell.ok("cp binaries/ledger-gcc-O2 app; cp $(which symarc) .
        $([ $UID = 0 ] || echo sudo) bash script")
}

#[rstest]
#[ignore = "needs root or sudo"]
fn one_users_entry_serves_another_and_counts_as_used(#[values("777", "1777")] mode: &str) {
    let script = "look 1; touch -d '40 days ago' cache/*; look 2
        ./symarc cache prune --cache-dir cache >/dev/null; stat -c %u cache/*.symidx";
    assert_eq!(between_users(mode, script), "54321\n");
}

#[rstest]
#[case::stale_lock("rm cache/*; as 1 touch ${index%symidx}lock")]
#[case::damaged("truncate -s 100 $index")]
#[case::private("chmod 600 cache/*")]
#[ignore = "needs root or sudo"]
fn what_one_user_leaves_does_not_stop_another(
    #[values("777", "1777")] mode: &str,
    #[case] leave: &str,
) {
    let script = format!(
        "look 1; index=$(echo cache/*.symidx); {leave}
        look 2; find cache -uid 54322 -name '*.symidx' | wc -l
        as 2 ./symarc cache prune --all --cache-dir cache >/dev/null; find cache -uid 54322 | wc -l"
    );
    assert_eq!(between_users(mode, &script), "1\n0\n");
}

#[test]
#[ignore = "needs root or sudo"]
fn an_entry_that_may_not_be_read_is_not_pruned_as_damaged() {
    let script = "(umask 077; look 1); as 2 ./symarc cache prune --cache-dir cache";
    assert!(between_users("777", script).contains("removed: 0"));
}
