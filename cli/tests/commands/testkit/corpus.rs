//! `fuzz corpus`, and the small commands beside it.

use rstest::rstest;
use serde_json::Value;
use symarc_conformance::read;

use crate::shell::Shell;

#[test]
fn the_manifest_tells_the_truth_about_each_file() {
    let shell = Shell::new();
    shell.ok("symarc fuzz corpus a --count 45 --seed 9; symarc fuzz corpus b --count 20 --seed 9");
    let manifest = shell.ok("cat a/manifest.jsonl");
    assert_eq!(manifest.lines().count(), 45);
    for line in manifest.lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        let saved = |key: &str| shell.0.read(&format!("a/{}", entry[key].as_str().unwrap()));
        match symarc::formats::from_slice(&saved("file")) {
            Ok(archive) => {
                assert_eq!(entry["verdict"], "accept");
                assert_eq!(entry["format"], archive.format.extension());
                assert_eq!(archive.document, read(saved("expected")));
            }
            Err(_) => assert!(entry["verdict"] == "refuse" && entry["expected"].is_null()),
        }
    }
    // A file does not depend on how many there are.
    shell.ok("for file in b/0*; do cmp $file a/${file#b/}; done");
}

#[test]
fn flags_narrow_the_corpus() {
    let shell = Shell::new();
    shell.ok("symarc fuzz corpus a --count 40 --format xml --kind edge --layout rocprofsys \
              --class-version 0 --utf8 --xml-root cereal --without nul,control");
    for number in 0..40 {
        let text = String::from_utf8(shell.0.read(&format!("a/{number:06}.xml"))).unwrap();
        assert!(!text.contains("timemory_xml") && text.contains("<rocprofsys"), "{text}");
        assert!(!text.contains("&#0;") && !text.contains("<isa"), "{text}");
        assert_eq!(symarc::formats::from_slice(text.as_bytes()).unwrap().version, 0);
    }
}

#[rstest]
fn a_changed_file_is_read_once_it_is_resealed(#[values("bincode", "msgpack")] format: &str) {
    let shell = Shell::new();
    shell.ok(&format!("LC_ALL=C sed s/solver/server/g conformance/frozen/1/table.{format} >a"));
    shell.fails("symarc convert a -", 1, "checksum");
    shell.ok("symarc fuzz reseal - <a >b; symarc fuzz reseal a; cmp a b");
    assert!(shell.ok("symarc convert a -").contains("/src/server.cpp"));
}

#[test]
fn a_dictionary_and_the_schema_are_printed() {
    let shell = Shell::new();
    assert!(shell.ok("symarc fuzz dictionary --format msgpack").contains("\"\\xa7symbols\"\n"));
    assert_eq!(shell.json("symarc fuzz schema")["$defs"]["table"]["required"][0], "symbols");
}

#[rstest]
#[case("corpus archives/mesh.json/a", 1, "archives/mesh.json/a: Not a directory")]
#[case("corpus a --without null-byte", 2, "invalid value 'null-byte'")]
#[case("corpus a --format symidx", 2, "invalid value 'symidx'")]
#[case("reseal missing", 1, "missing: No such file")]
#[case("reseal - <archives/mesh.json", 1, "<stdin>: it lacks the header")]
#[case("reader --out a", 2, "COMMAND")]
#[case("reader --out a -- ./missing {}", 1, "./missing: No such file")]
#[case("reader --out a --timeout 0 -- true", 2, "seconds above 0")]
fn a_mistake_is_named(#[case] command: &str, #[case] status: i32, #[case] message: &str) {
    Shell::new().fails(&format!("symarc fuzz {command}"), status, message);
}
