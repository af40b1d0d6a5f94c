//! ROCm's kpack archives, built by hand as its packaging does.

use rstest::rstest;
use serde_json::{Value, json};
use symarc::{ErrorKind, Loader, Source};
use symarc_conformance::{
    Scratch, assert_answers, bytes_of, from_environment, invariants, recorded_answers,
    section_range,
};

const SAXPY: &str = "binaries/saxpy-gfx90a.hsaco";

/// Each code object is a key, a target and its bytes.
fn archive(is_compressed: bool, objects: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let mut table = json!({ "format_version": 1, "toc": {}, "compression_scheme": "none" });
    let (mut bytes, mut blobs) = (b"KPAK\x01".to_vec(), Vec::new());
    bytes.resize(64, 0);
    bytes.extend((objects.len() as u32).to_le_bytes().into_iter().filter(|_| is_compressed));
    for (ordinal, &(key, target, code)) in objects.iter().enumerate() {
        table["toc"][key][target] =
            json!({ "type": "hsaco", "ordinal": ordinal, "original_size": code.len() });
        blobs.push(json!({ "offset": bytes.len(), "size": code.len() }));
        let frame = zstd::encode_all(code, 1).unwrap();
        let framed = [&(frame.len() as u32).to_le_bytes()[..], &frame].concat();
        bytes.extend(if is_compressed { &framed } else { code });
    }
    if is_compressed {
        table["compression_scheme"] = "zstd-per-kernel".into();
        (table["zstd_offset"], table["zstd_size"]) = (64.into(), (bytes.len() - 64).into());
    } else {
        table["blobs"] = Value::Array(blobs);
    }
    let table_offset = bytes.len() as u64;
    bytes[8..16].copy_from_slice(&table_offset.to_le_bytes());
    [bytes, rmp_serde::to_vec(&table).unwrap()].concat()
}

/// A library whose section of bundles has become a reference to archives.
fn split_library() -> Vec<u8> {
    let paths = ["../.kpack/blas_@GFXARCH@.kpack"];
    let reference = json!({ "kernel_name": "lib/libsaxpy.so", "kpack_search_paths": paths });
    let (mut library, reference) = (bytes_of("gpu/libsaxpy.so"), rmp_serde::to_vec(&reference));
    let (bundles, reference) = (section_range(&library, ".hip_fatbin"), reference.unwrap());
    library[bundles.clone()].fill(0);
    library[bundles][..reference.len()].copy_from_slice(&reference);

    // The new name is longer, and takes the place of the next one too.
    let names = section_range(&library, ".shstrtab");
    let old = library[names.clone()].windows(12).position(|name| name == b".hip_fatbin\0");
    library[names.start + old.unwrap()..][..16].copy_from_slice(b".rocm_kpack_ref\0");
    library
}

fn install(scratch: &Scratch, is_compressed: bool) {
    let code = bytes_of(SAXPY);
    let objects = [
        ("lib/libother.so#0", "gfx90a", &b"another library's"[..]),
        ("lib/libsaxpy.so#10", "gfx90a", b"the eleventh"),
        ("lib/libsaxpy.so#2", "gfx90a", &code),
    ];
    scratch.write("rocm/.kpack/blas_gfx90a.kpack", archive(is_compressed, &objects));
    let generic = archive(is_compressed, &[("lib/libsaxpy.so#2", "gfx11-generic", &code)]);
    scratch.write("rocm/.kpack/blas_gfx11-generic.kpack", generic);
    scratch.write("rocm/lib/libsaxpy.so", split_library());
}

#[rstest]
fn a_librarys_code_is_found_in_its_archives(
    #[values(false, true)] is_compressed: bool,
    #[values("by a link", "under a sysroot")] how: &str,
    #[values("gfx90a:xnack-@1", "gfx1100")] selector: &str,
) {
    let scratch = Scratch::default();
    install(&scratch, is_compressed);
    scratch.shell("ln -s rocm/lib/libsaxpy.so link.so");
    let library = match how {
        "by a link" => Source::open(scratch.path("link.so")),
        _ => Loader::new().sysroot(scratch.folder()).open("file:///rocm/lib/libsaxpy.so"),
    };
    let library = library.unwrap();
    assert_eq!(library.code_objects().unwrap().len(), 3);
    let index = Loader::new().index(library.code_object(selector).unwrap()).unwrap();
    assert_answers(&index, &recorded_answers("saxpy-gfx90a.hsaco"), selector);
}

#[test]
fn a_uri_leads_into_an_archive_that_is_not_compressed() {
    let scratch = Scratch::default();
    install(&scratch, false);
    let library = Source::open(scratch.path("rocm/lib/libsaxpy.so")).unwrap();
    let uri = library.code_object_uri(&library.code_objects().unwrap()[0]).unwrap();
    assert!(uri.contains("/rocm/.kpack/blas_gfx11-generic.kpack#offset=64&size="), "{uri}");
    assert!(!symarc::open(uri).unwrap().find_function("saxpy").is_empty());
}

#[rstest]
#[case::missing("rm -r rocm/.kpack", "none has it; tried ")]
#[case::cut("truncate -s -9 rocm/.kpack/*90a*", "blas_gfx90a.kpack: its table of contents at 0x")]
fn an_archive_that_cannot_be_read_is_named(#[case] script: &str, #[case] message: &str) {
    let scratch = Scratch::default();
    install(&scratch, true);
    scratch.shell(script);
    let library = Source::open(scratch.path("rocm/lib/libsaxpy.so")).unwrap();
    let error = library.code_object("gfx90a").unwrap_err();
    assert!(error.to_string().contains(message), "{error}");
    assert_ne!(error.kind(), ErrorKind::Unsupported);
}

#[rstest]
fn a_changed_archive_is_refused_or_sound(#[values(false, true)] is_compressed: bool) {
    let whole = archive(is_compressed, &[("a#0", "gfx90a", &[7; 40]), ("a#1", "gfx942", b"code")]);
    let mut random = fastrand::Rng::with_seed(11);
    (0..whole.len()).for_each(|length| invariants::kpack(&whole[..length]));
    for _ in 0..3000 {
        let mut bytes = whole.clone();
        bytes[random.usize(..whole.len())] = random.u8(..);
        invariants::kpack(&bytes);
    }
}

/// Their code objects are filler that starts with a text. The sizes are by Python's msgpack.
#[rstest]
#[case("test_noop.kpack", "lib/libtest.so#0 gfx906", "KERNEL2_GFX906_DATA", 219)]
#[case("test_zstd.kpack", "lib/libhip.so#0 gfx1101", "HIP_KERNEL_GFX1101_X", 619)]
#[ignore = "needs rocm-kpack's sample archives in $SYMARC_PROFILES"]
fn rocms_own_archives_are_read(
    #[case] name: &str,
    #[case] last: &str,
    #[case] start: &str,
    #[case] size: usize,
) {
    let path = from_environment("SYMARC_PROFILES").join("kpack").join(name);
    let objects = Source::open(&path).unwrap().code_objects().unwrap();
    let [_, _, object] = &objects[..] else { panic!("{objects:?}") };
    assert_eq!(format!("{} {}", object.key().unwrap(), object.target()), last);
    let contents = object.read(bytes_of(path)).unwrap();
    assert!(contents.starts_with(start.as_bytes()) && contents.len() == size);
}
