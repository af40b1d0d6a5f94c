//! From a name or a line to addresses.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use rstest::rstest;
use symarc::{Convention, Index, Symbol, SymbolTable};
use symarc_conformance::{BINARIES, index_of, recorded_answers, table_of};

fn addresses<'a>(found: impl IntoIterator<Item = symarc::Found<'a>>) -> BTreeSet<u64> {
    found.into_iter().flat_map(|found| found.address.low..found.address.high).collect()
}

/// The addresses where llvm-symbolizer has a frame of that function.
fn by_llvm(binary: &str, function: &str) -> BTreeSet<u64> {
    let answers = recorded_answers(binary).into_iter();
    answers
        .filter(|(_, frames)| frames.iter().any(|(name, _)| name == function))
        .map(|(at, _)| at)
        .collect()
}

#[rstest]
#[case("plugin.so", "plugin_attach")]
#[case("plugin-shifted.so", "plugin_attach")]
#[case("ledger-gcc-O2", "floor_to")]
#[case("ledger-aarch64", "floor_to")]
#[case("ledger-gcc-O2", "f")]
#[case("saxpy-gfx90a.hsaco", "_Z5saxpyfPKfPfi")]
fn a_function_is_found_where_llvm_has_its_frames(#[case] binary: &str, #[case] name: &str) {
    let expected = by_llvm(binary, name);
    assert!(!expected.is_empty());
    assert_eq!(addresses(index_of(format!("binaries/{binary}")).find_function(name)), expected);
}

#[rstest]
#[case("_ZN4mesh4GridINS_4CellEE3addERKS1_", "_ZN4mesh4GridINS_4CellEE3addERKS1_")]
#[case("mesh::Grid<mesh::Cell>::add(mesh::Cell const&)", "_ZN4mesh4GridINS_4CellEE3addERKS1_")]
#[case("mesh::Grid<mesh::Cell>::add", "_ZN4mesh4GridINS_4CellEE3addERKS1_")]
#[case("Grid::add", "_ZN4mesh4GridINS_4CellEE3addERKS1_")]
#[case("Grid::operator[]", "_ZN4mesh4GridINS_4CellEEixEm")]
#[case("mesh::operator<", "_ZN4meshltERKNS_4CellES2_")]
#[case("heaviest", "_ZN4mesh8heaviestERKNS_4GridINS_4CellEEE")]
fn a_cpp_name_may_be_mangled_demangled_or_abridged(#[case] query: &str, #[case] mangled: &str) {
    let expected = by_llvm("mesh-clang-O2", mangled);
    assert!(!expected.is_empty());
    assert_eq!(addresses(index_of("binaries/mesh-clang-O2").find_function(query)), expected);
}

#[test]
fn a_name_finds_its_cold_part_and_no_other_function() {
    let index = index_of("binaries/mesh-gcc-O2");
    let names = |query: &str| {
        Vec::from_iter(index.find_function(query).iter().map(|each| each.function.as_bstr()))
    };
    assert_eq!(names("main"), ["main.cold", "main"]);
    for query in ["", "mai", "ain", "rid::add"] {
        assert_eq!(names(query), [""; 0], "{query}");
    }
}

#[test]
fn a_line_is_found_at_exactly_the_addresses_of_its_rows() {
    for binary in BINARIES {
        let table = table_of(format!("binaries/{binary}"), Convention::Symarc);
        let index = Index::build(&table).unwrap();
        let rows = Vec::from_iter(table.symbols.iter().flat_map(|symbol| &symbol.rows));
        for (file, line) in BTreeSet::from_iter(rows.iter().map(|row| (&row.file, row.line))) {
            let is_that_line = |other: &[u8], number| {
                (other.replace("/./", "/"), number) == (file.replace("/./", "/"), line)
            };
            let own_rows = rows.iter().filter(|row| is_that_line(&row.file, row.line));
            let expected =
                BTreeSet::from_iter(own_rows.flat_map(|row| row.address.low..row.address.high));
            assert_eq!(addresses(index.find_line(file, line)), expected, "{binary} {file}:{line}");
        }

        for (address, frames) in recorded_answers(binary).into_iter().step_by(7) {
            let [_, line, file] = frames[0].1.rsplitn(3, ':').collect::<Vec<_>>()[..] else {
                panic!()
            };
            let found = index.find_line(file, line.parse().unwrap());
            assert!(
                line == "0" || found.iter().any(|each| each.address.contains(address)),
                "{address:#x}"
            );
        }
    }
}

#[test]
fn a_file_may_be_given_by_the_end_of_its_path_in_whole_components() {
    let index = index_of("binaries/ledger-gcc-O2");
    let expected = index.find_line("/project/align.h", 5);
    assert!(expected.iter().any(|found| found.inlined_into == Some(b"reserve")));
    for file in ["align.h", "./align.h", "project/align.h"] {
        assert_eq!(index.find_line(file, 5), expected);
    }
    for file in ["lign.h", "/align.h", "other/align.h", ""] {
        assert_eq!(index.find_line(file, 5), []);
    }
}

#[test]
fn an_index_of_the_cpps_archive_respects_its_convention() {
    let index = index_of("binaries/expected/ledger-gcc-O2.json");
    let names =
        |address| Vec::from_iter(index.lookup(address).map(|frame| frame.function.as_bstr()));
    // The archive calls `reserve`, at 8688, `ceil_to`.
    assert_eq!(index.find_function("reserve")[0].address.low, 8688);
    assert_eq!(names(8688), ["ceil_to", "slack", "reserve"]);
    assert_eq!(names(8700), ["reserve"]);
    // `post` runs one byte into `audit`.
    assert_eq!((names(8799), names(8800)), (vec![b"post".as_bstr()], vec![b"audit".as_bstr()]));
}

#[test]
fn a_line_that_only_calls_an_inlined_function_is_found_where_llvm_has_that_call() {
    let table = table_of("binaries/mesh-clang-O2", Convention::Symarc);
    let index = Index::build(&table).unwrap();
    let rows = table.symbols.iter().flat_map(|symbol| &symbol.rows);
    let with_rows = BTreeSet::from_iter(rows.map(|row| format!("{}:{}", row.file, row.line)));

    let mut calls = BTreeMap::<String, BTreeSet<u64>>::new();
    for (address, frames) in recorded_answers("mesh-clang-O2") {
        for (_, call_site) in &frames[1..] {
            let (line, _column) = call_site.rsplit_once(':').unwrap();
            calls.entry(line.to_owned()).or_default().insert(address);
        }
    }
    calls.retain(|line, _| !with_rows.contains(line));
    assert!(calls.len() > 10);
    for (place, expected) in calls {
        let (file, line) = place.rsplit_once(':').unwrap();
        assert_eq!(addresses(index.find_line(file, line.parse().unwrap())), expected, "{place}");
    }
}

#[test]
fn a_query_is_a_name_or_a_line() {
    let index = index_of("binaries/ledger-gcc-O2");
    assert_eq!(addresses(index.find("floor_to")), by_llvm("ledger-gcc-O2", "floor_to"));
    let line = addresses(index.find_line("ledger.c", 10));
    assert!(!line.is_empty());
    for query in ["ledger.c:10", "ledger.c:10:1"] {
        assert_eq!(addresses(index.find(query)), line, "{query}");
    }
}

/// Symbols of 16 bytes each, by their addresses and names.
fn index_of_names(names: &[(u64, &str)]) -> Index {
    let symbols = names.iter().map(|&(low, name)| Symbol::new(name, (low..low + 16).into()));
    Index::build(&SymbolTable::from_iter(symbols)).unwrap()
}

#[rstest]
#[case::comparison_in_result("_Z4pickILi1EENSt9enable_ifIXltT_Li2EEvE4typeEv", "pick", "type")]
#[case::constraint("_ZN4SackIiE5weighEiQ5SmallIT_E", "Sack::weigh", "Small")]
#[case::constraint("_ZN4SackIiE5weighEiQ5SmallIT_E", "Sack<int>::weigh(int)", "weigh(char)")]
#[case::module("_ZNW4mill4Sack5weighEv", "Sack::weigh", "Sack")]
#[case::rust_inherent("_RNvMCs1_4meshNtB2_4Grid3add", "Grid::add", "mesh::add")]
#[case::rust_generic("_RINvMCs1_4meshINtB3_4GridlE3addhEB3_", "mesh::Grid::add", "i32::add")]
#[case::rust_function("_RINvCs1_4mesh6refinehEB2_", "mesh::refine", "u8")]
#[case::rust_type("_RNvXCs1_4meshNtB2_4GridNtB2_5Shape4area", "Grid::area", "Grid")]
#[case::rust_trait("_RNvXCs1_4meshNtB2_4GridNtB2_5Shape4area", "Shape::area", "hape::area")]
#[case::rust_legacy(
    "_ZN42_$LT$mesh..Grid$u20$as$u20$mesh..Shape$GT$4area17h0123456789abcdefE",
    "Grid::area",
    "mesh::area"
)]
#[case::rust_elsewhere(
    "_ZN2io28_$LT$impl$u20$mesh..Grid$GT$4save17h0123456789abcdefE",
    "Grid::save",
    "Cell::save"
)]
#[case::rust_legacy_generic("_ZN4mesh16refine$LT$u8$GT$17h0123456789abcdefE", "mesh::refine", "u8")]
#[case::rust_underscore("_RNvCs1_4mesh5__walk", "mesh::_walk", "walk")]
#[case::digit_before_length("_ZN2v13addEv", "v1::add", "v::add")]
#[case::abbreviated_scope("_ZNSs4swapERSs", "std::string::swap", "vector::swap")]
#[case::builtin_in_a_scope("_Z1fDF16b", "f(std::bfloat16_t)", "g(std::bfloat16_t)")]
#[case::operator("_ZN4GridixEi", "Grid::operator[]", "Grid::operator()")]
#[case::gfortran("__tides_MOD_ebb", "ebb", "tides")]
#[case::gfortran("__tides_MOD_ebb.constprop.0", "Tides::EBB", "waves::ebb")]
#[case::flang("_QMtidesPebb", "tides::ebb", "tides")]
#[case::intel("tides_mp_ebb_", "tides::ebb", "mp_ebb")]
#[case::external("flood_", "FLOOD", "tides::flood")]
fn a_name_is_found_as_people_type_it(#[case] name: &str, #[case] right: &str, #[case] wrong: &str) {
    let index = index_of_names(&[(16, name)]);
    assert_eq!([right, wrong].map(|query| index.find(query).len()), [1, 0]);
}

#[test]
fn a_name_in_c_is_not_taken_for_fortrans() {
    let mut symbol = Symbol::new("flood_", (16..32).into());
    (symbol.file, symbol.line) = ("tides.c".into(), 1);
    assert_eq!(Index::build(&SymbolTable::from_iter([symbol])).unwrap().find("flood"), []);
}

#[test]
fn the_default_version_comes_first() {
    let index = index_of_names(&[(16, "wait"), (16, "wait@V1"), (32, "wait"), (32, "wait@@V2")]);
    let found = Vec::from_iter(index.find("wait").iter().map(|it| (it.address.low, it.function)));
    assert_eq!(found, [(32, &b"wait"[..]), (16, b"wait@V1")]);
    let starts = |name| Vec::from_iter(index.symbols_named(name).iter().map(|it| it.address.low));
    assert_eq!((starts("wait"), starts("wait@V1")), (vec![32, 16], vec![16]));
}
