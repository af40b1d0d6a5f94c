//! DWARF that lies in other files.

use rstest::rstest;
use symarc::{ExtractOptions, Loader, Source, WarningKind};
use symarc_conformance::{Scratch, frames_at};

use crate::llvm::{answers, assert_frames, index_and_warnings};

/// `whole` as it was linked, `app` stripped, `app.debug`, and `other.debug` of another build.
fn stripped(link_flags: &str) -> Scratch {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "gcc -g -O1 -rdynamic {link_flags} $SOURCES/ledger.c -o other
        gcc -g -O2 -rdynamic {link_flags} $SOURCES/ledger.c -o whole
        objcopy --only-keep-debug other other.debug
        objcopy --only-keep-debug whole app.debug
        strip whole -o app"
    ));
    scratch
}

fn kinds(scratch: &Scratch, options: ExtractOptions) -> Vec<WarningKind> {
    index_and_warnings(&scratch.path("app"), options).1.iter().map(|each| each.kind()).collect()
}

#[rstest]
#[ignore = "needs gcc and llvm-22"]
fn by_debuglink_and_a_wrong_one_is_passed_over(
    #[values("-Wl,--build-id", "-Wl,--build-id=none")] link_flags: &str,
    #[values(".", ".debug")] folder: &str,
) {
    let scratch = stripped(link_flags);
    scratch.shell(&format!(
        "mv app.debug linked; objcopy --add-gnu-debuglink=linked app
        mv linked held; mkdir -p {folder}; mv held {folder}/linked"
    ));
    assert_frames(&scratch.path("app"), ExtractOptions::default(), &scratch.path("whole"));

    scratch.shell(&format!("mv other.debug {folder}/linked"));
    assert_eq!(
        kinds(&scratch, ExtractOptions::default()),
        [WarningKind::MissingFile, WarningKind::NoDebugInfo]
    );
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn by_build_id_and_a_wrong_one_is_passed_over() {
    let scratch = stripped("-Wl,--build-id");
    let id = symarc::open(scratch.path("app")).unwrap().binary().build_id.to_string();
    let place = format!("debug/.build-id/{}/{}.debug", &id[..2], &id[2..]);
    let options = ExtractOptions::default().debug_dir(scratch.path("debug"));
    scratch.write(&place, scratch.read("other.debug"));
    assert_eq!(
        kinds(&scratch, options.clone()),
        [WarningKind::MissingFile, WarningKind::NoDebugInfo]
    );
    scratch.write(&place, scratch.read("app.debug"));
    assert_frames(&scratch.path("app"), options, &scratch.path("whole"));
}

#[rstest]
#[ignore = "needs gcc and llvm-22"]
fn given_by_name_or_alone(#[values("-Wl,--build-id", "-Wl,--build-id=none")] link_flags: &str) {
    let scratch = stripped(link_flags);
    let given = |name| ExtractOptions::default().debug_file(scratch.path(name));
    assert_frames(&scratch.path("app"), given("app.debug"), &scratch.path("whole"));
    assert_frames(&scratch.path("app.debug"), ExtractOptions::default(), &scratch.path("whole"));

    let loader = Loader::new().extract_options(given("other.debug"));
    let error = loader.index(Source::open(scratch.path("app")).unwrap()).unwrap_err();
    assert!(error.to_string().contains("other.debug belongs to another build"), "{error}");
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn a_stripped_file_gives_its_dynamic_names_and_says_how_to_get_lines() {
    let scratch = stripped("");
    let (index, warnings) = index_and_warnings(&scratch.path("app"), ExtractOptions::default());
    assert!(
        matches!(&warnings[..], [only] if only.to_string().contains("for lines, build with -g"))
    );
    symarc_conformance::assert_answers(&index, &answers(&scratch.path("app")), "stripped");
}

#[rstest]
#[ignore = "needs gcc, dwz and llvm-22"]
fn after_dwz_inlined_functions_keep_their_names(#[values("", "--dwarf-5")] flags: &str) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "g++ -g -O2 $SOURCES/mesh.cpp -o whole; g++ -g -O3 $SOURCES/mesh.cpp -o other
        cp whole app; dwz {flags} -m shared.debug app other"
    ));
    assert_frames(&scratch.path("app"), ExtractOptions::default(), &scratch.path("whole"));
    scratch.shell("rm shared.debug");
    assert_eq!(kinds(&scratch, ExtractOptions::default()), [WarningKind::MissingFile]);
}

#[rstest]
#[case("g++", 4, "dwp")]
#[case("g++", 5, "llvm-dwp-22")]
#[case("clang++-22", 4, "llvm-dwp-22")]
#[case("clang++-22", 5, "llvm-dwp-22")]
#[ignore = "needs gcc, clang-22 and llvm-22"]
fn split_dwarf_gives_the_frames_of_the_unsplit_build(
    #[case] compiler: &str,
    #[case] version: u8,
    #[case] packer: &str,
) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "build() {{
            {compiler} -O2 -gdwarf-{version} $2 -c $SOURCES/mesh.cpp -x c $SOURCES/plugin.c
            {compiler} plugin.o mesh.o -o $1
        }}
        build whole ''; build app -gsplit-dwarf"
    ));
    let (app, whole) = (scratch.path("app"), scratch.path("whole"));
    assert_frames(&app, ExtractOptions::default(), &whole);
    scratch.shell(&format!("{packer} plugin.dwo mesh.dwo -o app.dwp; rm *.dwo"));
    assert_frames(&app, ExtractOptions::default(), &whole);

    scratch.shell("rm app.dwp");
    let (index, warnings) = index_and_warnings(&app, ExtractOptions::default());
    assert!(
        matches!(&warnings[..], [only] if only.to_string().contains("2 split unit(s)")),
        "{warnings:?}"
    );
    for (address, expected) in answers(&whole) {
        assert_eq!(frames_at(index.lookup(address))[0].1, expected[0].1);
    }
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn the_cache_picks_up_a_dwo_file_that_comes_later() {
    let scratch = Scratch::default();
    scratch.shell(
        "gcc -O2 -g -gsplit-dwarf -c $SOURCES/ledger.c; gcc ledger.o -o app; mv ledger.dwo held",
    );
    let loader = Loader::new().cache(symarc::Cache::at(scratch.path("cache")));
    let has_inlines = || {
        let index = loader.index(Source::open(scratch.path("app")).unwrap()).unwrap();
        !index.find_function("floor_to").is_empty()
    };
    assert!(!has_inlines());
    scratch.shell("mv held ledger.dwo");
    assert!(has_inlines());
}

#[test]
#[ignore = "needs binutils"]
fn a_stripped_binary_is_checked_by_what_it_exports() {
    let scratch = Scratch::default();
    let check = |saved: &str, binary: &str| {
        scratch.shell(&format!("strip $SOURCES/../{binary} -o app"));
        let saved = symarc_conformance::table_of(
            format!("binaries/expected/{saved}.json"),
            symarc::Convention::Rocprof,
        );
        Loader::new()
            .check(&saved, &Source::open(scratch.path("app")).unwrap())
            .map(|verdict| verdict.is_stale)
            .ok()
    };
    assert_eq!(check("plugin.so", "plugin.so"), Some(false));
    assert_eq!(check("plugin.so", "plugin-shifted.so"), Some(true));
    assert_eq!(check("ledger-gcc-O2", "ledger-gcc-O2"), None);
}
