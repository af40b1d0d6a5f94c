//! AMDGPU code objects, wherever they lie.

use rstest::rstest;
use symarc::{AddressKind, AddressRange, ErrorKind, Loader, Module, Source, Symbolizer};
use symarc_conformance::invariants::code_objects;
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
    let read = |bundle: &[u8]| code_objects(bundle)?[1].read(bundle.to_vec());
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
        assert_eq!(code_objects(&bundle).unwrap()[0].target(), target);
    }
}

/// A bundle whose every code object is an ELF magic and then its own target id.
fn bundle_for(targets: &[&str]) -> Vec<u8> {
    let objects = targets.iter().map(|&target| (target, format!("\x7fELF{target}").into_bytes()));
    plain_bundle(&Vec::from_iter(objects))
}

fn listed(bundles: &[u8]) -> Vec<String> {
    let objects = code_objects(bundles).unwrap();
    objects.iter().map(|object| object.target().to_owned()).collect()
}

/// The expected values follow "Target ID" and "AMDGPU Generic Processors" in LLVM's AMDGPUUsage.
#[rstest]
#[case("gfx90a:sramecc+:xnack-", "gfx90a", true)]
#[case("gfx90a:sramecc+:xnack-", "gfx90a:xnack-", true)]
#[case("gfx90a:xnack-:sramecc+", "gfx90a:sramecc+:xnack-", true)]
#[case("amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", "gfx90a:sramecc+", true)]
#[case("gfx90a:sramecc+:xnack-", "gfx90a:xnack+", false)]
#[case("gfx90a:xnack-", "gfx90a:sramecc+:xnack-", false)]
#[case("gfx90a:sramecc+:xnack-", "gfx908", false)]
#[case("gfx90a:xnack", "gfx90a", false)]
#[case("gfx90a:xnack+:xnack-", "gfx90a", false)]
#[case("gfx1031", "gfx10-3-generic", true)]
#[case("gfx942:sramecc+:xnack-", "gfx9-4-generic:xnack-", true)]
#[case("gfx942:sramecc+:xnack-", "gfx9-4-generic:xnack+", false)]
#[case("gfx90a", "gfx9-generic", false)]
#[case("gfx908", "gfx9-generic", false)]
#[case("gfx90c", "gfx9-generic", true)]
#[case("gfx950", "gfx9-4-generic", true)]
#[case("gfx950", "gfx9-generic", false)]
#[case("gfx1013", "gfx10-1-generic", true)]
#[case("gfx1013", "gfx10-3-generic", false)]
#[case("gfx1030", "gfx10-1-generic", false)]
#[case("gfx1154", "gfx11-generic", true)]
#[case("gfx1154", "gfx11-7-generic", false)]
#[case("gfx1170", "gfx11-7-generic", true)]
#[case("gfx1170", "gfx11-generic", false)]
#[case("gfx1200", "gfx11-7-generic", false)]
#[case("gfx1250", "gfx12-5-generic", true)]
#[case("gfx1250", "gfx12-generic", false)]
#[case("gfx1310", "gfx13-generic", true)]
#[case("gfxé1", "gfx1-generic", false)]
#[case("gfx10-3-generic", "gfx1030", false)]
fn a_device_finds_only_code_that_it_can_run(
    #[case] device: &str,
    #[case] code: &str,
    #[case] can_run: bool,
) {
    let found = Source::from_bytes("fat", bundle_for(&[code])).code_object(device);
    assert_eq!(found.is_ok(), can_run, "{found:?}");
}

#[rstest]
#[case("gfx1400", "gfx14-generic")]
#[case("gfx1431", "gfx14-generic")]
#[case("gfx1440", "gfx14-4-generic")]
#[case("gfx1452", "gfx14-4-generic")]
fn a_future_device_gets_the_last_family_that_starts_before_it(
    #[case] device: &str,
    #[case] family: &str,
) {
    let (object, other) = (bytes_of(format!("binaries/{OBJECT}")), b"\x7fELF".to_vec());
    let objects = ["gfx13-generic", "gfx14-generic", "gfx14-4-generic", "gfx14-8-generic"]
        .map(|target| (target, if target == family { object.clone() } else { other.clone() }));
    let source = Source::from_bytes("fat", plain_bundle(&objects));
    assert_saxpy(source.code_object(device).unwrap(), OBJECT);
}

#[test]
fn a_device_prefers_its_own_processor_to_its_family() {
    let object = bytes_of(format!("binaries/{OBJECT}"));
    let other = b"\x7fELF".to_vec();
    let bundle = plain_bundle(&[
        ("gfx9-generic", other.clone()),
        ("gfx906:xnack+", other),
        ("gfx906:xnack-", object),
    ]);
    let source = Source::from_bytes("fat", bundle);
    assert_saxpy(source.code_object("gfx906:sramecc+:xnack-").unwrap(), OBJECT);
}

#[rstest]
#[case("hip-amdgcn-amd-amdhsa-gfx90a", true)]
#[case("hipv4-amdgpu-amd-amdhsa--gfx90a", true)]
#[case("hipv4-amdgpu9.0a-amd-amdhsa--gfx90a", true)]
#[case("openmp-amdgpu9.0a-amd-amdhsa-unknown-gfx90a", true)]
#[case("hip-spirv64-amd-amdhsa--amdgcnspirv", false)]
#[case("host-x86_64-unknown-linux-gnu-", false)]
fn every_spelling_of_the_triple_is_known(#[case] id: &str, #[case] is_amd_gpu: bool) {
    let table = words(&[1, 56 + id.len(), 4, id.len()]);
    let bundle = [b"__CLANG_OFFLOAD_BUNDLE__", &table[..], id.as_bytes(), b"\x7fELF"].concat();
    assert_eq!(listed(&bundle), if is_amd_gpu { vec!["gfx90a"] } else { vec![] });
}

fn words(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()).collect()
}

/// LLVM 22 writes only version 1, so this one is laid out from `llvm/Object/OffloadBinary.h`.
#[test]
fn version_2_of_offload_binaries_holds_several_files() {
    let object = bytes_of(format!("binaries/{OBJECT}"));
    let strings = b"triple\0arch\0amdgpu-amd-amdhsanvptx64gfx90a\0\0\0\0\0\0";
    let (maps_at, strings_at) = (32 + 2 * 40, 32 + 2 * 40 + 3 * 24);
    let object_at = strings_at + strings.len();
    let binary = [
        b"\x10\xff\x10\xad\x02\0\0\0".to_vec(),
        words(&[object_at + object.len(), 32, 2]),
        words(&[0x1_0001, maps_at, 1, object_at, 4]),
        words(&[0x1_0001, maps_at + 24, 2, object_at, object.len()]),
        words(&[strings_at, strings_at + 29, 7]),
        words(&[strings_at, strings_at + 12, 17]),
        words(&[strings_at + 7, strings_at + 36, 6]),
        strings.to_vec(),
        object,
    ]
    .concat();
    assert_eq!(listed(&binary), ["gfx90a"]);
    for length in 4..object_at + 4 {
        assert!(code_objects(&binary[..length]).is_err(), "{length}");
    }
    for (name, name_at) in [("a triple", strings_at + 12), ("a target id", strings_at + 36)] {
        let mut flipped = binary.clone();
        flipped[name_at] ^= 0x80;
        let error = code_objects(&flipped).unwrap_err().to_string();
        assert!(error.contains(&format!("{name} has the byte")), "{error}");
    }
    assert_saxpy(Source::from_bytes("fat", binary).code_object("gfx90a").unwrap(), OBJECT);
}

#[rstest]
#[case::unknown_version("libsaxpy-compressed.so", 4, "version 131 of compressed bundles")]
#[case::false_size("libsaxpy-compressed.so", 23, "past the limit of 2048 times")]
#[case::false_hash("libsaxpy-compressed.so", 24, "its hash does not match")]
#[case::false_magic("libsaxpy.so", 0, "it does not start as one")]
#[case::false_count("libsaxpy.so", 31, "files, past the limit of 1024")]
#[case::false_offset("libsaxpy.so", 39, "it ends too soon")]
fn a_bad_bundle_does_not_hide_its_neighbours(
    #[case] library: &str,
    #[case] flipped_byte: usize,
    #[case] cause: &str,
) {
    let mut bad = fatbin(library);
    bad[flipped_byte] ^= 0x80;
    let first = bundle_for(&["gfx908"]);
    let place = format!("the offload bundle at {:#x}: ", first.len());
    let source = Source::from_bytes("fat", [first, bad, fatbin("libsaxpy.so")].concat());

    let code = source.embedded_code().unwrap();
    let targets = code.objects.iter().map(|object| object.target());
    assert_eq!(Vec::from_iter(targets), ["gfx908", "gfx1030", "gfx90a"]);
    assert_eq!(code.errors.len(), 1);
    assert_saxpy(source.code_object("gfx90a").unwrap(), "libsaxpy.so.gfx90a");
    let missed = source.code_object("gfx90a@2").unwrap_err().to_string();
    assert!(missed.contains(&place) && missed.contains(cause), "{missed}");

    let (sender, warnings) = std::sync::mpsc::channel();
    let loader = Loader::new().on_warning(move |warning| sender.send(warning.to_string()).unwrap());
    loader.index(source.code_object("gfx90a").unwrap()).unwrap();
    assert!(matches!(&Vec::from_iter(warnings.try_iter())[..], [only] if only.contains(cause)));
}

/// An id that is too long takes in the next entry of the table, whose file would then be lost.
#[rstest]
#[case("host-x86_64-unknown-linux-gnu-")]
#[case("hipv4-amdgcn-amd-amdhsa--gfx1030")]
#[case("hipv4-amdgcn-amd-amdhsa--gfx90a")]
fn an_id_that_runs_past_its_end_is_refused(#[case] id: &str) {
    let mut bundle = fatbin("libsaxpy.so");
    let id_at = bundle.windows(id.len()).position(|bytes| bytes == id.as_bytes()).unwrap();
    for false_length in id.len() + 1..=256 {
        bundle[id_at - 8..id_at].copy_from_slice(&words(&[false_length]));
        let error = code_objects(&bundle).unwrap_err().to_string();
        let cause = "a file's id has the byte 0x00, which is not printable ASCII";
        assert!(error.contains(cause), "{false_length}: {error}");
    }
}

#[test]
fn endless_bad_bundles_name_the_limit() {
    let code = symarc::extract::embedded_code(b"CCOB".repeat(100_000)).unwrap();
    assert_eq!(code.errors.len(), 2);
    assert!(code.errors[1].to_string().ends_with("past the limit of 256 bad bundles"));
}
