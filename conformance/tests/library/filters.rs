//! Scoping whole tables, and filters under strain.

use rstest::rstest;
use symarc::FilterMode::{Exclude, Include};
use symarc::{
    AddressRange, Convention, FilterMode, Format, Frame, Index, InlineCall, InlinedSymbol, LineRow,
    Loader, Scope, ScopeFilter, Source, Symbol, SymbolTable,
};
use symarc_conformance::interop::converted;
use symarc_conformance::{assert_same_bytes, bytes_of, recorded, table_of, write};

fn scoped(
    table: SymbolTable,
    filters: &[(FilterMode, Scope, &str)],
    by: Convention,
) -> SymbolTable {
    let filters =
        filters.iter().map(|&(mode, scope, text)| ScopeFilter::new(mode, scope, text).unwrap());
    table.scoped(&Vec::from_iter(filters), by).unwrap()
}

fn mesh() -> SymbolTable {
    table_of("archives/mesh.json", Convention::Rocprof)
}

#[rstest]
#[case("project-sources", &[(Include, Scope::SOURCE, "^/project/")])]
#[case("no-library-functions", &[(Exclude, Scope::FUNCTION, "^(std|__gnu_cxx)::"), (Exclude, Scope::FUNCTION, "^_")])]
#[case("one-line", &[(Include, Scope::SOURCE, r"mesh\.cpp:28$")])]
#[case("anchored-exclude", &[(Exclude, Scope::SOURCE, r"stl_vector\.h$")])]
fn scoping_gives_the_recording(#[case] name: &str, #[case] filters: &[(FilterMode, Scope, &str)]) {
    let ours = write(&scoped(mesh(), filters, Convention::Rocprof).into(), Format::Json);
    assert_same_bytes(&ours, &bytes_of(format!("scoped/{name}.json")), name);
}

#[rstest]
#[case(r"stl_vector\.h$", "stl_vector.h", None)]
#[case(r"mesh\.cpp:28$", "mesh.cpp", Some(28))]
fn by_default_an_anchored_exclude_excludes(
    #[case] pattern: &str,
    #[case] file: &str,
    #[case] line: Option<u32>,
) {
    let [before, after] =
        [mesh(), scoped(mesh(), &[(Exclude, Scope::SOURCE, pattern)], Convention::Symarc)]
            .map(|table| Vec::from_iter(table.symbols.into_iter().flat_map(|symbol| symbol.rows)));
    let mut expected = before.clone();
    expected.retain(|row| {
        !(row.file.ends_with(file.as_bytes()) && line.is_none_or(|line| line == row.line))
    });
    assert!(expected.len() < before.len());
    assert_eq!(after, expected);
}

#[rstest]
#[case(Convention::Symarc, "^f$", "^float$")]
#[case(Convention::Rocprof, "^float$", "^f$")]
fn a_c_function_f_is_float_only_to_the_cpp(
    #[case] by: Convention,
    #[case] finds: &str,
    #[case] misses: &str,
) {
    let table = SymbolTable::new(by, vec![Symbol::new("f", AddressRange::at(1))]);
    let kept =
        |pattern| scoped(table.clone(), &[(Include, Scope::FUNCTION, pattern)], by).symbols.len();
    assert_eq!((kept(finds), kept(misses)), (1, 0));
}

#[test]
fn alternatives_keep_their_own_back_references() {
    let filter = ScopeFilter::any_of(Include, Scope::FUNCTION, [r"(a)\1", r"(b)\1"]).unwrap();
    let passes = ["aa", "bb", "ba"].map(|text| filter.passes(text.as_bytes()).unwrap());
    assert_eq!(passes, [true, true, false]);
}

#[test]
fn a_name_of_50_000_characters_gets_an_answer_or_an_error() {
    let name = "a".repeat(50_000);
    let passes = |pattern| {
        ScopeFilter::new(Include, Scope::FUNCTION, pattern).unwrap().passes(name.as_bytes())
    };
    assert_eq!(passes("^(a|b)*$"), Ok(true));
    assert_eq!(passes("(a*)*b"), Ok(false));
    let error = passes(r"^(a*)*\1b").unwrap_err().to_string();
    assert!(error.starts_with(r"filter `^(a*)*\1b`: "), "{error}");
}

#[test]
fn a_pattern_nested_too_deep_names_the_limit() {
    let error = ScopeFilter::new(Include, Scope::FUNCTION, "(".repeat(200_000)).unwrap_err();
    assert!(error.to_string().ends_with("groups are nested past the limit of 48"));
}

#[test]
fn a_name_that_doubles_with_each_group_stays_mangled() {
    let groups = "0123456789ABCDEFGHIJKLMN".chars().map(|k| format!("S_IS{k}_S{k}_E"));
    let name = format!("_Z1f1AIiiE{}", String::from_iter(groups));
    assert_eq!(symarc::Text::from(name.as_str()).demangled(), name.as_bytes());
    assert_eq!(symarc::readable_name(name.as_bytes()), name.as_bytes());
    assert_eq!(
        &*symarc::readable_name(b"_Z1f1AIiiES_IS0_S0_E"),
        b"f(A<int, int>, A<A<int, int>, A<int, int> >)"
    );
}

#[test]
fn by_default_a_symbol_of_the_cpps_is_judged_by_its_own_name_and_keeps_it() {
    let ledger = table_of("binaries/expected/ledger-gcc-O2.json", Convention::Rocprof);
    let reserve =
        ledger.symbols.iter().find(|symbol| symbol.function == "ceil_to").unwrap().clone();
    let kept = |pattern| {
        scoped(ledger.clone(), &[(Include, Scope::FUNCTION, pattern)], Convention::Symarc).symbols
    };
    assert_eq!(kept("^reserve$"), std::slice::from_ref(&reserve));
    assert_eq!((&kept("^slack$")[0].inlines, kept("^slack$")[0].rows.len()), (&reserve.inlines, 0));
}

#[test]
fn a_loader_scopes_a_document_that_is_in_memory() {
    let filter = ScopeFilter::new(Include, Scope::SOURCE, "^/project/").unwrap();
    let loader = symarc::Loader::new().filters(vec![filter], Convention::Rocprof);
    let ours = write(&loader.scoped("mesh", mesh().into()).unwrap(), Format::Json);
    assert_same_bytes(&ours, &bytes_of("scoped/project-sources.json"), "project-sources");
}

/// The frames are compared with those of the whole binary, which the recordings vouch for.
#[rstest]
#[case(Exclude, Scope::FUNCTION, "^(std|__gnu_cxx)::|ceil_to")]
#[case(Exclude, Scope::FUNCTION, "operator|slack")]
#[case(Include, Scope::FUNCTION, "^(main|reserve)$")]
#[case(Include, Scope::FUNCTION, "operator|ceil_to")]
#[case(Include, Scope::SOURCE, r"\.(c|cpp)$")]
#[case(Include, Scope::SOURCE, r"\.h(pp)?$")]
#[case(Exclude, Scope::SOURCE, r"\.h(pp)?$")]
#[case(Include, Scope::SOURCE, r":\d*[13579]$")]
fn a_filtered_table_gives_only_frames_that_its_binary_has(
    #[values("mesh-gcc-O2", "mesh-clang-O2", "ledger-gcc-O2")] binary: &str,
    #[values("json", "sym")] by_way_of: &str,
    #[case] mode: FilterMode,
    #[case] scope: Scope,
    #[case] pattern: &str,
) {
    let source = Source::open(recorded("binaries").join(binary)).unwrap();
    let saved = Source::from_bytes("saved", converted(source, by_way_of));
    let table = Loader::new().table(saved).unwrap();
    let whole = Index::build(&table).unwrap();
    let filtered = scoped(table, &[(mode, scope, pattern)], Convention::Symarc);
    let filtered = Index::build(&filtered).unwrap();

    let mut line_count = 0;
    for address in 0x1000..0x3000 {
        for frame in filtered.lookup(address).filter(|frame| frame.line != 0) {
            let is_it = |own: Frame<'_>| {
                let is_alias = !own.is_inlined && !frame.is_inlined;
                (own.file, own.line) == (frame.file, frame.line)
                    && (own.function == frame.function || is_alias)
            };
            assert!(whole.lookup(address).any(is_it), "{address:#x}: {frame:?}");
            line_count += 1;
        }
    }
    assert!(line_count > 0);
}

/// `square` is inlined at 0x10..0x15, and one row runs on past its end.
fn area() -> SymbolTable {
    let mut square = InlinedSymbol::new("square", "math.h", 1);
    square.calls.push(InlineCall::new((0x10..0x15).into(), 0, "area.c", 3));
    let mut area = Symbol::new("area", (0x10..0x18).into());
    area.inlines.push(square);
    area.rows.push(LineRow::new(area.address, "math.h", 2));
    SymbolTable::from_iter([area])
}

#[rstest]
#[case(Exclude, Scope::FUNCTION, "square", 0, 0x15..0x18)]
#[case(Include, Scope::FUNCTION, "square", 1, 0x10..0x15)]
#[case(Include, Scope::SOURCE, "math.h:2", 1, 0x10..0x18)]
fn a_row_and_the_function_that_it_is_in_stay_together(
    #[case] mode: FilterMode,
    #[case] scope: Scope,
    #[case] pattern: &str,
    #[case] inline_count: usize,
    #[case] row: std::ops::Range<u64>,
) {
    let symbol = &scoped(area(), &[(mode, scope, pattern)], Convention::Symarc).symbols[0];
    assert_eq!(symbol.inlines.len(), inline_count);
    assert_eq!(symbol.rows, [LineRow::new(row.into(), "math.h", 2)]);
}

#[rstest]
fn the_parts_that_a_filter_and_its_opposite_keep_merge_to_the_same_frames(
    #[values("mesh-gcc-O2", "mesh-clang-O2", "ledger-gcc-O2")] binary: &str,
    #[values((Scope::FUNCTION, "^std::|ceil_to"), (Scope::SOURCE, r"\.h"))] filter: (Scope, &str),
) {
    let source = Source::open(recorded("binaries").join(binary)).unwrap();
    let table = Loader::new().table(source).unwrap();
    let [mut merged, rest] = [Include, Exclude]
        .map(|mode| scoped(table.clone(), &[(mode, filter.0, filter.1)], Convention::Symarc));
    merged.merge(&rest).unwrap();
    merged.join_pieces();
    let [merged, whole] = [merged, table].map(|table| Index::build(&table).unwrap());
    for address in 0x1000..0x3000 {
        assert!(merged.lookup(address).eq(whole.lookup(address)), "{address:#x}");
    }
}
