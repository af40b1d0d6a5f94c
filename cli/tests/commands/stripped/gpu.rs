//! GPU code objects: their URIs, searching all of them, and writing one out.

use rstest::rstest;
use symarc_conformance::bytes_of;

use crate::shell::Shell;

#[test]
fn a_uri_leads_back_to_its_code_object() {
    let shell = Shell::new();
    let library = shell.0.write("a b#1%.so", bytes_of("gpu/libsaxpy.so"));
    let source = symarc::Source::open(library).unwrap();
    let objects = source.code_objects().unwrap();
    assert_eq!(objects.len(), 2);
    for object in objects {
        let (uri, target) = (source.code_object_uri(&object).unwrap(), object.target());
        assert!(uri.starts_with("file:///") && uri.contains("/a%20b%231%25.so#offset="), "{uri}");
        shell.ok(&format!(
            "symarc unbundle '{uri}' by-uri; symarc unbundle a*.so - --gpu {target} | cmp - by-uri"
        ));
    }
}

#[test]
fn what_lies_in_no_file_as_it_is_has_no_uri() {
    let compressed =
        symarc::Source::open(symarc_conformance::recorded("gpu/libsaxpy-compressed.so"));
    let name = symarc_conformance::recorded("gpu/libsaxpy.so");
    for source in [compressed.unwrap(), symarc::Source::from_bytes(&name, bytes_of(&name))] {
        assert_eq!(source.code_object_uri(&source.code_objects().unwrap()[0]), None);
    }
}

#[rstest]
fn find_searches_every_code_object(#[values("libsaxpy.so", "libsaxpy-compressed.so")] name: &str) {
    let shell = Shell::new();
    let find = |flags: &str| shell.run(&format!("symarc find gpu/{name} blend {flags}"));
    let mut expected = String::new();
    for target in ["gfx1030", "gfx90a"] {
        for line in find(&format!("--gpu {target}")).out.lines() {
            expected += &format!("{line} (gpu {target})\n");
        }
    }
    let all = find("");
    assert_eq!((all.status, all.out), (0, expected));
    let described: serde_json::Value = serde_json::from_str(&find("--json").out).unwrap();
    assert_eq!(described[0]["gpu"], "gfx1030");
}

#[test]
fn unbundle_refuses_what_it_cannot_do() {
    let shell = Shell::new();
    shell.0.write("lib.so", bytes_of("gpu/libsaxpy.so"));
    shell.fails("symarc unbundle lib.so out", 1, "pick a code object with --gpu: gfx1030, gfx90a");
    shell.fails("symarc unbundle binaries/plugin.so out", 1, "it embeds no code objects");
    shell.fails("symarc unbundle lib.so ./lib.so --gpu gfx90a", 1, "would lose a binary");
    assert_eq!(shell.0.read("lib.so"), bytes_of("gpu/libsaxpy.so"));
    assert!(!shell.0.path("out").exists());
}

#[test]
#[ignore = "needs llvm-22 and clang-tools-22"]
fn a_code_object_is_written_as_clangs_own_tool_writes_it() {
    let listing = Shell::new().ok(
        "llvm-objcopy-22 --dump-section .hip_fatbin=bundle gpu/libsaxpy-compressed.so rest
        target=$(clang-offload-bundler-22 --list --type=o --input=bundle | grep gfx90a)
        clang-offload-bundler-22 --unbundle --type=o --input=bundle --targets=$target --output=theirs
        symarc unbundle gpu/libsaxpy-compressed.so ours --gpu gfx90a
        cmp ours theirs; llvm-objdump-22 -d ours",
    );
    assert!(listing.contains("s_endpgm"));
}
