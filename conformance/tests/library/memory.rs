//! What is allocated, and what is not.

use allocation_counter::measure;
use rstest::rstest;
use symarc::Format;
use symarc_conformance::{
    bytes_of, index_of, read, refusal, sealed_bincode, sealed_msgpack, write,
};

#[test]
fn a_lookup_allocates_nothing() {
    let index = index_of("binaries/mesh-gcc-O2");
    let mut frames = 0;
    let allocated =
        measure(|| frames = (0..0x3000).flat_map(|address| index.lookup(address)).count());
    assert!(frames > 1000);
    assert_eq!(allocated.count_total, 0);
}

#[rstest]
#[case::bincode_strings(sealed_bincode(b"\xfd\xff\xff\xff\xff\xff\xff\xff\x0f"))]
#[case::bincode_string(sealed_bincode(b"\x01\xfd\xff\xff\xff\xff\xff\xff\xff\x0f"))]
#[case::bincode_symbols(sealed_bincode(b"\x01\0\0\0\0\0\0\xfc\xff\xff\xff\x7f"))]
#[case::msgpack_list(sealed_msgpack(b"\x81\xa7symbols\xdd\xff\xff\xff\xff"))]
#[case::msgpack_map(sealed_msgpack(b"\xdf\xff\xff\xff\xff"))]
#[case::msgpack_key(sealed_msgpack(b"\x81\xdb\xff\xff\xff\xff"))]
#[case::msgpack_skipped_bytes(sealed_msgpack(b"\x81\xa1a\xc6\xff\xff\xff\xff"))]
#[case::msgpack_skipped_extension(sealed_msgpack(b"\x81\xa1a\xc9\xff\xff\xff\xff\x01"))]
#[case::header(b"\x89SYMARC\n\x01\0\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\0\0".to_vec())]
fn a_few_bytes_that_claim_much_cost_little(#[case] bytes: Vec<u8>) {
    let peak = measure(|| assert!(refusal(&bytes).position().is_some())).bytes_max;
    assert!(peak < 4096, "{peak} bytes");
}

#[test]
fn a_loaded_table_holds_each_path_once() {
    let document = read(bytes_of("archives/mesh.json"));
    for &format in Format::ARCHIVES {
        let table = read(write(&document, format)).into_table();
        let rows = table.symbols.iter().flat_map(|symbol| &symbol.rows);
        let own = rows.filter(|row| row.file == "/project/mesh.cpp");
        let places = Vec::from_iter(own.map(|row| row.file.as_ptr()));
        assert!(places.len() > 10 && places.iter().all(|place| *place == places[0]), "{format}");
    }
}
