//! Files under gzip, zstd and xz.

use std::io::{self, Cursor, Read};

use rstest::rstest;
use symarc::{Compression, ErrorKind, Loader, Source, SourceKind};
use symarc_conformance::interop::converted;
use symarc_conformance::{bytes_of, read};

use super::{binary, index, patched, recording, refusal};

fn mesh(extension: &str) -> Vec<u8> {
    recording(&format!("mesh.min.json.{extension}"))
}

/// A zstd frame with this window descriptor, and blocks that repeat a space 128 Ki times each.
fn zstd_spaces(window: u8, block_count: usize) -> Vec<u8> {
    let header = [0x28, 0xb5, 0x2f, 0xfd, 0, window];
    [&header[..], &[2, 0, 0x10, b' '].repeat(block_count), &[1, 0, 0]].concat()
}

/// Gives one byte at a time, as a slow pipe may.
struct Trickle(Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(buffer)
    }
}

#[rstest]
fn each_programs_file_is_read_as_it_arrives(#[values("gz", "zst", "xz")] extension: &str) {
    let source = Source::from_reader("-", Trickle(Cursor::new(mesh(extension)))).unwrap();
    assert_eq!(source.compression(), Compression::from_extension(extension));
    assert_eq!(source.read_archive().unwrap().document, read(bytes_of("archives/mesh.min.json")));
}

#[rstest]
#[case("symidx.zst", SourceKind::Index)]
#[case("gsym.xz", SourceKind::Gsym)]
#[case("sym.gz", SourceKind::Breakpad)]
#[case("bincode.gz", SourceKind::Archive)]
fn any_output_can_be_compressed(#[case] extensions: &str, #[case] kind: SourceKind) {
    let plain = converted(binary("plugin.so"), extensions.split_once('.').unwrap().0);
    let packed = converted(binary("plugin.so"), extensions);
    let source = Source::from_bytes("input", packed.clone());
    let compression = Compression::from_path(extensions);
    assert_eq!((source.kind(), source.compression()), (kind, compression));
    assert_eq!(index(packed).as_bytes(), index(plain).as_bytes());
}

#[rstest]
fn a_stream_that_is_cut_off_says_so(#[values("gz", "zst", "xz")] extension: &str) {
    let whole = mesh(extension);
    let name = Compression::from_extension(extension).unwrap();
    for length in [7, 30, whole.len() / 2, whole.len() - 9, whole.len() - 1] {
        let error = refusal(&whole[..length]);
        let message = format!("input: the {name} stream is cut off after {length} bytes");
        assert_eq!((error.kind(), error.to_string()), (ErrorKind::Truncated, message));
    }
}

#[rstest]
fn a_changed_byte_is_blamed_on_the_stream(#[values("gz", "zst", "xz")] extension: &str) {
    let whole = mesh(extension);
    for offset in [whole.len() / 3, whole.len() / 2, whole.len() - 3] {
        let error = refusal(patched(whole.clone(), offset, &[!whole[offset]]));
        assert_eq!(error.kind(), ErrorKind::Checksum, "{error}");
    }
}

#[test]
fn a_cut_off_file_of_another_kind_is_an_error_too() {
    let packed = converted(binary("mesh-gcc-O2"), "sym.gz");
    assert_eq!(refusal(&packed[..packed.len() - 4]).kind(), ErrorKind::Truncated);
}

#[test]
fn a_small_file_may_not_expand_without_end() {
    let error = refusal(zstd_spaces(0x50, 1 << 15));
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("128 MiB and 1000 times its size"), "{error}");
}

#[test]
fn a_window_may_have_128_mib() {
    let [allowed, too_large] = [27, 28].map(|log: u8| refusal(zstd_spaces((log - 10) << 3, 1)));
    assert_eq!((allowed.kind(), too_large.kind()), (ErrorKind::Unrecognized, ErrorKind::Limit));

    // The block header of `xz -6` has the dictionary's size at byte 16, and then its checksum.
    let mut xz = patched(mesh("xz"), 16, &[32]);
    let checksum = crc32fast::hash(&xz[12..20]);
    xz = patched(xz, 20, &checksum.to_le_bytes());
    assert!(refusal(xz).to_string().contains("needs a window past the limit of 128 MiB"));
}

#[test]
fn an_error_of_the_input_is_not_blamed_on_the_stream() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::TimedOut.into())
        }
    }
    let input = Cursor::new(mesh("gz").repeat(8)).chain(Failing);
    let error = Loader::new().load(Source::from_reader("-", input).unwrap()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::TimedOut));
}
