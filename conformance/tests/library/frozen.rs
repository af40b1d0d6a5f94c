//! What a release stored opens in every later one. These files never change.

use std::path::PathBuf;

use rstest::rstest;
use symarc::{
    AddressKind, AddressRange, Addressing, Binding, Convention, Format, Index, InlineCall,
    InlinedSymbol, LineRow, Loader, Output, Section, Source, Symbol, SymbolKind, SymbolTable,
    Symbolizer, Visibility,
};
use symarc_conformance::{
    assert_answers, assert_same_bytes, bytes_of, frames_at, index_of, read, recorded,
    recorded_answers, sealed_bincode, sealed_msgpack, write,
};

fn range(low: u64, high: u64) -> AddressRange {
    AddressRange { low, high }
}

/// Every field has a value of its own, so that none can take another's place.
fn table() -> SymbolTable {
    let mut call = InlineCall::new(range(4104, 4120), 0, "/src/solver.cpp", 13);
    call.column = 14;
    let mut step = InlinedSymbol::new("step", "/src/step.h", 12);
    step.calls.push(call);
    let mut row = LineRow::new(range(4096, 4104), "/src/solver.cpp", 15);
    (row.column, row.discriminator, row.vliw_op_index, row.isa) = (16, 17, 18, 19);
    (row.begin_statement, row.prologue_end) = (true, true);
    let mut gap = LineRow::new(AddressRange::at(4200), "/src/gap.s", 21);
    (gap.column, gap.end_sequence, gap.line_block, gap.epilogue_begin) = (-1, true, true, true);

    let mut symbol = Symbol::new("solve@V1", range(4096, 4160));
    (symbol.function, symbol.file, symbol.line) =
        ("_Z5solvePdi".into(), "/src/solver.cpp".into(), 11);
    (symbol.binding, symbol.visibility, symbol.kind) =
        (Binding::Weak, Visibility::Protected, SymbolKind::Function);
    (symbol.load_address, symbol.section) = (65536, Section::new(".text", range(4000, 5000)));
    (symbol.breakpoints, symbol.inlines) = (vec![4100], vec![step]);
    symbol.rows = vec![row, LineRow::new(range(4104, 4120), "/src/step.h", 20)];

    let mut table = SymbolTable::new(Convention::Symarc, vec![symbol]);
    (table.binary.path, table.binary.build_id) = ("/bin/solver".into(), "00ff".into());
    (table.binary.architecture, table.unattached_rows) = ("x86_64".into(), vec![gap]);
    table
}

#[rstest]
fn tables(
    #[files("frozen/*/table.*")]
    #[exclude("symidx")]
    path: PathBuf,
) {
    assert_eq!(read(bytes_of(path)), table().into());
}

/// That table, for a binary of which more is known.
fn module() -> SymbolTable {
    let mut table = table();
    let binary = &mut table.binary;
    (binary.name, binary.system) = ("solver.pdb".into(), "windows".into());
    binary.build_id = "0123456789abcdef00112233445566772".into();
    binary.debug_id = "0123456789ABCDEF00112233445566772".into();
    (binary.code_id, binary.base_address) = ("5F001122A000 solver.exe".into(), Some(0x800));
    table
}

#[rstest]
fn modules(#[files("frozen/*/module.*")] path: PathBuf) {
    let (index, expected) = (index_of(&path), module().binary);
    assert_eq!(index.binary().module_id(), expected.module_id());
    assert_eq!(index.binary().build_id, expected.build_id);
    assert_eq!(index.binary().base_address, expected.base_address);
    assert_eq!(index.symbol_at(4110).unwrap().address, range(4096, 4160));

    let mut ours = Vec::new();
    Output::from_path(&path).unwrap().write(&path, &mut ours, &module().into()).unwrap();
    assert_same_bytes(&ours, &bytes_of(&path), &path);
}

/// The others were made of `relative.sym`, which has no base address and no build id.
#[rstest]
fn relative_addresses(#[files("frozen/*/relative.*")] path: PathBuf) {
    let binary = index_of(&path).binary().clone();
    assert_eq!((binary.addressing, binary.base_address), (Addressing::Relative, None));
    assert!(binary.build_id.is_empty());
    assert_eq!(binary.module_id().debug_id, "20AD60B0B4C68177552708AA192E77390");

    let based = Loader::new().base_address(0x400000).index(Source::open(path).unwrap()).unwrap();
    assert_eq!(based.find_function("main")[0].address, range(0x401000, 0x401020));
}

/// Its second binary has no build id. The id that stands in for that was computed with Python's xxhash.
#[rstest]
fn saved_maps(#[files("frozen/*/process.maps")] path: PathBuf) {
    let symbolizer = Symbolizer::new(Loader::new().sysroot(recorded("binaries")));
    symbolizer.set_maps_file(path).unwrap();
    for (address, name) in [(0x121f0, "reserve"), (0x21800, "_Z5saxpyfPKfPfi")] {
        let stack = symbolizer.lookup(address, AddressKind::Instruction);
        assert_eq!(stack.frames().last().unwrap().function, name.as_bytes());
    }
}

#[rstest]
fn indexes(#[files("frozen/*/table.symidx")] path: PathBuf) {
    let index = index_of(path);
    assert_eq!((index.binary(), index.convention()), (&table().binary, Convention::Symarc));
    assert_eq!(
        format!("{:?}", frames_at(index.lookup(4110))),
        r#"[("step", "/src/step.h:20:0"), ("_Z5solvePdi", "/src/solver.cpp:13:14")]"#
    );
    assert_eq!(index.find_function("solve")[0].address, range(4096, 4160));
    assert_eq!(index.find_line("solver.cpp", 15)[0].address, range(4096, 4104));
    assert_eq!(index.symbol_at(4110).unwrap().address, range(4096, 4160));
}

#[rstest]
#[case(1, 0, [0, 0])]
#[case(2, 17, [12, 11])]
fn only_index_version_2_has_discriminators_and_start_lines(
    #[case] version: u32,
    #[case] discriminator: u32,
    #[case] start_lines: [u32; 2],
) {
    let index = index_of(format!("../frozen/{version}/table.symidx"));
    assert_eq!(index.version(), version);
    assert_eq!(index.lookup(4096).next().unwrap().discriminator, discriminator);
    assert_eq!(Vec::from_iter(index.lookup(4110).map(|frame| frame.start_line)), start_lines);
}

#[test]
fn the_versions_of_an_index_find_the_same_code() {
    let [old, new] = [1, 2].map(|version| index_of(format!("../frozen/{version}/mesh.symidx")));
    assert!(old.symbols().eq(new.symbols()));
    for symbol in old.symbols() {
        assert_eq!(old.find_function(symbol.function), new.find_function(symbol.function));
        assert_eq!(old.symbol_at(symbol.address.low), new.symbol_at(symbol.address.low));
    }
    for line in 1..50 {
        assert_eq!(old.find_line("mesh.cpp", line), new.find_line("mesh.cpp", line));
    }
    assert_answers(&Index::from_source(&old).unwrap(), &recorded_answers("mesh-gcc-O2"), "mesh");
}

/// The C++'s layout fixes what the JSON means, and no two of its numbers are equal.
#[rstest]
fn profiles(#[files("frozen/*/profile.*")] path: PathBuf) {
    let ours = write(&read(bytes_of(&path)), Format::Json);
    assert_same_bytes(&ours, &bytes_of("../frozen/1/profile.json"), path);
}

#[rstest]
fn edge_values(#[files("frozen/*/edge-values.*")] path: PathBuf) {
    let ours = write(&read(bytes_of(&path)), Format::Json);
    assert_same_bytes(&ours, &bytes_of("archives/edge-values.json"), path);
}

#[rstest]
fn a_real_binarys_symbols(#[files("frozen/*/mesh.*")] path: PathBuf) {
    assert_answers(&index_of(path), &recorded_answers("mesh-gcc-O2"), "mesh");
}

/// Else the format has changed, and needs a new version and a new folder.
#[rstest]
fn the_present_versions_are_written_as_they_were_frozen(
    #[files("frozen/*/table.*")]
    #[exclude("1/table.symidx")]
    path: PathBuf,
) {
    let ours = write(&table().into(), Format::from_path(&path).unwrap());
    assert_same_bytes(&ours, &bytes_of(&path), &path);
}

#[test]
fn the_bytes_of_docs_formats_are_read_and_written() {
    let mut symbol = Symbol::default();
    (symbol.function, symbol.address, symbol.line) = ("go".into(), range(16, 24), 7);
    symbol.rows.push(LineRow::new(range(16, 24), "g.c", 7));
    let bincode = [
        &b"\x03\x00\x02go\x03g.c"[..],
        b"\x00\x00\x00\x00\x00\x01",
        b"\x20\x08\x00\x07\x01\x00\x00",
        b"\x01\x40\x02\x00\x08\x07\x00",
        b"\x00\x03\x04\x02\x00\x21\x01\x00\x01",
        b"\x00",
    ];

    let table = SymbolTable::new(Convention::Rocprof, vec![symbol]);
    for (format, bytes, table) in [
        (Format::Bincode, sealed_bincode(&bincode.concat()), table),
        (
            Format::MessagePack,
            sealed_msgpack(b"\x81\xa7symbols\x90"),
            SymbolTable::new(Convention::Rocprof, vec![]),
        ),
    ] {
        assert_eq!(read(&bytes), table.clone().into());
        assert_same_bytes(&write(&table.into(), format), &bytes, format);
    }
}

#[test]
fn the_binary_of_bincode_version_2_is_as_docs_formats_has_it() {
    let mut table = SymbolTable::new(Convention::Symarc, vec![]);
    (table.binary.system, table.binary.addressing) = ("mac".into(), Addressing::Relative);
    let mut bytes =
        sealed_bincode(b"\x02\x00\x03mac\x00\x00\x00\x00\x00\x01\x00\x00\x00\x01\x01\x00\x00");
    bytes[8] = 2;
    assert_eq!(read(&bytes), table.clone().into());
    assert_same_bytes(&write(&table.into(), Format::Bincode), &bytes, "version 2");
}
