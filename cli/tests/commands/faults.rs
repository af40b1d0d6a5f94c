//! When the machine fails, or the input is hostile.

use rstest::rstest;
use symarc::{AddressRange, Convention, Format, LineRow, Symbol, SymbolTable};
use symarc_conformance::{sealed_bincode, sealed_index, sealed_msgpack, write};

use crate::shell::Shell;

fn with_old_output(extension: &str) -> Shell {
    let shell = Shell::new();
    shell.0.write(&format!("out/a.{extension}"), "old");
    shell
}

#[track_caller]
fn assert_untouched(shell: &Shell, extension: &str) {
    assert_eq!(shell.0.names("out"), [format!("a.{extension}")]);
    assert_eq!(shell.0.read(&format!("out/a.{extension}")), b"old");
}

/// Past the limit on file sizes a write fails as on a full disk; or, if the signal is not ignored,
/// the process is killed in it.
#[rstest]
fn a_write_that_fails_or_is_killed_leaves_the_old_output_and_no_litter(
    #[values("json", "xml", "bincode", "msgpack", "symidx")] extension: &str,
) {
    let shell = with_old_output(extension);
    let convert =
        format!("ulimit -c 0 -f 1; symarc convert archives/mesh.json out/a.{extension}; exit $?");
    shell.fails(
        &format!("trap '' XFSZ; {convert}"),
        1,
        &format!("error: out/a.{extension}: File too large"),
    );
    assert_untouched(&shell, extension);
    shell.fails(&convert, 128 + 25, "");
    assert_untouched(&shell, extension);
}

#[test]
fn a_full_device_is_an_error() {
    let shell = Shell::new();
    shell.fails(
        "symarc convert scoped/one-line.json - >/dev/full",
        1,
        "standard output: No space left",
    );
    shell.fails("symarc info archives/empty.json >/dev/full", 1, "standard output: No space left");
}

#[test]
fn a_read_only_folder_keeps_the_old_output() {
    let shell = with_old_output("json");
    // Modes do not bind root, unless it gives up the right to override them.
    let unprivileged =
        "$([ $UID = 0 ] && echo setpriv --bounding-set=-dac_override --inh-caps=-all)";
    shell.ok("chmod 555 out");
    shell.fails(
        &format!("{unprivileged} symarc convert archives/mesh.json out/a.json"),
        1,
        "out/a.json: Permission denied",
    );
    let lookup =
        format!("{unprivileged} symarc lookup binaries/ledger-gcc-O2 21f0 --cache-dir out");
    assert!(
        shell.fails(&lookup, 0, "not cached: out: Permission denied").out.starts_with("ceil_to\n")
    );
    shell.ok("chmod 755 out");
    assert_untouched(&shell, "json");
}

#[rstest]
fn a_closed_pipe_ends_the_command_quietly(
    #[values(
        "convert archives/mesh.json -",
        "list archives/mesh.json",
        "completions bash",
        "lookup archives/mesh.json 10e0"
    )]
    command: &str,
) {
    let shell = Shell::new();
    let closed = std::io::pipe().unwrap().1;
    let output = shell.command(&format!("exec symarc {command}")).stdout(closed).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}

#[test]
fn control_characters_in_names_reach_no_output() {
    let shell = Shell::new();
    let hostile = "a\x1b[2J\nforged\r\u{9b}\u{202e}\x07";
    let mut symbol = Symbol::new(hostile, AddressRange { low: 16, high: 32 });
    (symbol.file, symbol.line) = (hostile.into(), 1);
    symbol.rows.push(LineRow::new(symbol.address, hostile, 1));
    let mut table = SymbolTable::new(Convention::Symarc, vec![symbol]);
    table.binary.path = hostile.into();
    shell.0.write("a", write(&table.into(), Format::Bincode));
    shell
        .0
        .write("key", r#"{"\u001b[2J\nforged": 1, "symbols": [], "binary": "\u001b[2J\nforged"}"#);
    shell.0.write("name", hostile);

    let commands = [
        "list a",
        "list a --rocprof",
        "info a",
        "lookup a 10",
        "find a \"$(<name)\"",
        "diff a archives/empty.json",
        "info key",
        "info \"$(<name)\"",
    ];
    for command in commands {
        for flags in ["", "--json"] {
            let printed = shell.run(&format!("symarc {command} {flags} 2>&1")).out;
            assert!(printed.contains("forged"), "{command}: {printed}");
            let is_plain = printed.chars().all(|each| each == '\n' || (' '..='~').contains(&each));
            assert!(is_plain && !printed.contains("\nforged"), "{command}: {printed:?}");
        }
    }
}

#[test]
fn refusals_fit_in_a_second_of_cpu_and_2_gb_of_addresses() {
    let shell = Shell::new();
    let huge_index = [&[0xff; 4][..], &[32; 8]].concat().repeat(12);
    let bundle = [&b"CCOB\x03\0\x01\0\x28\0\0\0\0\0\0\0"[..], &[0x7f; 24]].concat();
    for (bytes, message) in [
        ([&br#"{"a":"#[..], &b"[".repeat(200_000)].concat(), "past the limit of 64 levels"),
        ([&b"<cereal>"[..], &b"<a>".repeat(200_000)].concat(), "past the limit of 64 levels"),
        (
            sealed_msgpack(&[&b"\x81\xa1a"[..], &[0x91; 200_000]].concat()),
            "past the limit of 64 levels",
        ),
        (
            sealed_msgpack(b"\x81\xa7symbols\xdd\xff\xff\xff\xff"),
            "symbols[0]: the document ends too soon",
        ),
        (sealed_bincode(b"\xfd\xff\xff\xff\xff\xff\xff\xff\x0f"), "more than the file holds"),
        (sealed_index(1, &huge_index), "runs past the end of the file"),
        (bundle, "past the limit of 2048 times its compressed size"),
    ] {
        shell.0.write("input", bytes);
        shell.fails("ulimit -v 2000000 -t 1; symarc info input", 1, message);
        shell.fails("ulimit -v 2000000 -t 1; cat input | symarc info -", 1, message);
    }
}

#[test]
#[ignore = "needs script, from bsdutils"]
fn an_archive_on_a_terminal_cannot_drive_it() {
    let shell = Shell::new();
    shell.ok(r"sed 's/step/\\u001b[2J/' conformance/frozen/1/table.json >a.json");
    let shown = shell.ok("script -qec 'symarc convert a.json - --format xml' /dev/null");
    assert!(shown.contains("\t<func>\\u{1b}[2J</func>") && !shown.contains('\x1b'), "{shown}");
}
