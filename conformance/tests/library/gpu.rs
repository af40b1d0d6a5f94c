//! AMDGPU code objects, wherever they lie.

use rstest::rstest;
use symarc::{AddressKind, AddressRange, ErrorKind, Loader, Module, Source, Symbolizer};
use symarc_conformance::{
    Scratch, assert_answers, bytes_of, frames_at, index_of, plain_bundle, recorded,
    recorded_answers, section_range,
};

const OBJECT: &str = "saxpy-gfx90a.hsaco";

fn fatbin(library: &str) -> Vec<u8> {
    let bytes = bytes_of(format!("gpu/{library}"));
    bytes[section_range(&bytes, ".hip_fatbin")].to_vec()
}

fn assert_saxpy(source: Source, recording: &str) {
    assert_answers(&Loader::new().index(source).unwrap(), &recorded_answers(recording), recording);
}

#[rstest]
fn embedded_code_has_llvms_frames(
    #[values("libsaxpy.so", "libsaxpy-compressed.so")] library: &str,
    #[values("gfx90a", "gfx1030")] target: &str,
) {
    let source = Source::open(recorded("gpu").join(library)).unwrap();
    let objects = source.code_objects().unwrap();
    let listed = objects.iter().map(|object| (object.target(), object.is_compressed()));
    let is_compressed = library.contains("compressed");
    assert_eq!(Vec::from_iter(listed), [("gfx1030", is_compressed), ("gfx90a", is_compressed)]);
    assert_saxpy(source.code_object(target).unwrap(), &format!("{library}.{target}"));
}

#[test]
fn several_bundles_of_either_kind_lie_one_after_another() {
    let third = plain_bundle(&[("gfx90a:xnack+", bytes_of(format!("binaries/{OBJECT}")))]);
    let bundles =
        [fatbin("libsaxpy-compressed.so"), fatbin("libsaxpy.so"), third].join(&[0; 100][..]);
    let source = Source::from_bytes("fat", bundles);
    assert_eq!(source.code_objects().unwrap().len(), 5);
    assert_saxpy(source.code_object("gfx1030@1").unwrap(), "libsaxpy-compressed.so.gfx1030");
    assert_saxpy(source.code_object("gfx90a@2").unwrap(), "libsaxpy.so.gfx90a");
    assert_saxpy(source.code_object("gfx90a:xnack+").unwrap(), OBJECT);

    for (selector, message) in [
        ("gfx90a", "fat: 2 code objects match gfx90a; pick one, gfx90a@1 to gfx90a@2"),
        ("gfx90a@3", "fat: no gfx90a@3; there are gfx90a@1 to gfx90a@2"),
        ("gfx942", "fat: no GPU code for gfx942; it has gfx1030, gfx90a, gfx90a:xnack+"),
    ] {
        assert_eq!(source.code_object(selector).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_damaged_compressed_bundle_never_gives_other_code() {
    let bundle = fatbin("libsaxpy-compressed.so");
    let read = |bundle: &[u8]| symarc::extract::code_objects(bundle)?[1].read(bundle);
    let expected = read(&bundle).unwrap();
    for at in (0..bundle.len()).step_by(23) {
        let mut flipped = bundle.clone();
        flipped[at] ^= 0x10;
        assert!(read(&flipped).ok().is_none_or(|object| object == expected), "byte {at}");
        assert!(read(&bundle[..at]).is_err());
    }
}

#[test]
fn a_code_object_opens_by_its_uri() {
    let (scratch, object) = (Scratch::default(), bytes_of(format!("binaries/{OBJECT}")));
    scratch.write("a b#.so", [&[7; 4096][..], &object, &[7; 9]].concat());
    let (folder, size) = (scratch.folder().display(), object.len());
    for uri in [
        format!("file://{folder}/a%20b%23.so#offset=4096&size={size}"),
        format!("file://{folder}/a%20b%23.so?offset=0x1000&size={size:#x}"),
        format!("file://{}", recorded("binaries").join(OBJECT).display()),
        format!("memory://{}#offset={:p}&size={size}", std::process::id(), object.as_ptr()),
    ] {
        assert_saxpy(Source::open(uri).unwrap(), OBJECT);
    }

    for (range, kind) in
        [("offset=4096&size=99999", ErrorKind::Truncated), ("offset=x", ErrorKind::Malformed)]
    {
        assert_eq!(
            Source::open(format!("file://{folder}/a%20b%23.so#{range}")).unwrap_err().kind(),
            kind
        );
    }
}

#[test]
fn a_code_object_in_memory_is_a_module() {
    const DELTA: u64 = 0x7f00_0000_0000;
    let symbolizer = Symbolizer::new(Loader::new());
    let (bytes, address) =
        (bytes_of(format!("binaries/{OBJECT}")), AddressRange { low: DELTA, high: DELTA + 0x4000 });
    symbolizer.add_module(Module::from_bytes("kernels", bytes, address, DELTA));
    for (address, expected) in recorded_answers(OBJECT) {
        assert_eq!(
            frames_at(symbolizer.lookup(DELTA + address, AddressKind::Instruction).frames()),
            expected
        );
    }
    // An instruction has four bytes or more.
    assert_eq!(
        symbolizer.lookup(DELTA + 0x1808, AddressKind::Return).binary_address(),
        Some(0x1804)
    );
}

#[test]
fn code_after_the_last_line_sequence_has_no_line() {
    let path = format!("binaries/{OBJECT}");
    let (index, (last, _)) = (index_of(&path), recorded_answers(OBJECT).pop().unwrap());
    assert_ne!(index.lookup(last).next().unwrap().line, 0);
    // The compiler pads `.text` with `s_nop` for far more than this.
    assert!(
        (last + 1..last + 64)
            .flat_map(|address| index.lookup(address))
            .all(|frame| frame.line == 0)
    );
}

#[test]
fn a_target_of_any_name_is_listed_without_its_triple() {
    for target in ["gfx10-3-generic", "future"] {
        let bundle = plain_bundle(&[(target, bytes_of(format!("binaries/{OBJECT}")))]);
        assert_eq!(symarc::extract::code_objects(&bundle).unwrap()[0].target(), target);
    }
}
