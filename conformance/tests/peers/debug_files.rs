//! DWARF that lies in other files.

use std::os::fd::AsRawFd;

use rstest::rstest;
use symarc::{ExtractOptions, Loader, Source, WarningKind};
use symarc_conformance::{Scratch, assert_answers, frames_at};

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
    assert_answers(&index, &answers(&scratch.path("app")), "stripped");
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
#[case::wide_string_offsets("clang++-22", 5, "llvm-dwp-22 --dwarf64-str-offsets-promotion=always")]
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

/// `store/app` with a debuglink, behind the links `view/app` and `hop/app`. Its debug file is `held`.
fn behind_links() -> Scratch {
    let scratch = stripped("-Wl,--build-id");
    scratch.shell(
        "objcopy --add-gnu-debuglink=app.debug app; mv app.debug held
        mkdir store hop view; mv app store; ln -s ../store/app hop; ln -s $PWD/hop/app view",
    );
    scratch
}

#[rstest]
#[ignore = "needs gcc and llvm-22"]
fn beside_each_link_on_the_way_to_the_binary(
    #[values("view", "hop", "store")] folder: &str,
    #[values("", "file://")] scheme: &str,
) {
    let scratch = behind_links();
    scratch.shell(&format!("mv held {folder}/app.debug"));
    let name = format!("{scheme}{}", scratch.path("view/app").display());
    assert_frames(name.as_ref(), ExtractOptions::default(), &scratch.path("whole"));
}

#[rstest]
#[ignore = "needs gcc and llvm-22"]
fn beside_a_file_that_is_open(#[values(false, true)] is_deleted: bool) {
    let scratch = behind_links();
    scratch.shell("mv held store/app.debug");
    let file = std::fs::File::open(scratch.path("view/app")).unwrap();
    if is_deleted {
        scratch.shell("rm store/app");
    }
    let by_descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
    assert_frames(by_descriptor.as_ref(), ExtractOptions::default(), &scratch.path("whole"));
    let index = Loader::new().index(Source::from_file("any name", file).unwrap()).unwrap();
    assert_answers(&index, &answers(&scratch.path("whole")), "from_file");
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn a_file_without_dwarf_does_not_hide_one_with_it() {
    let scratch = behind_links();
    scratch.shell("strip -g whole -o view/app.debug; mv held store/app.debug");
    assert_frames(&scratch.path("view/app"), ExtractOptions::default(), &scratch.path("whole"));
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn a_loop_of_links_is_passed_over() {
    let scratch = behind_links();
    scratch.shell("ln -s app.debug view/app.debug; mv held store/app.debug");
    let (index, warnings) =
        index_and_warnings(&scratch.path("view/app"), ExtractOptions::default());
    assert!(matches!(&warnings[..], [only] if only.to_string().contains("Too many levels")));
    assert_answers(&index, &answers(&scratch.path("whole")), "past the loop");
}

#[test]
#[ignore = "needs gcc and dwz"]
fn a_stripped_binary_does_not_miss_the_shared_file() {
    let scratch = Scratch::default();
    scratch.shell(
        "g++ -g -O2 $SOURCES/mesh.cpp -o app; cp app other; dwz -m shared.debug app other
        strip app; rm shared.debug; readelf -S app 2>&1 | grep gnu_debugaltlink",
    );
    assert_eq!(kinds(&scratch, ExtractOptions::default()), [WarningKind::NoDebugInfo]);
}

/// `whole`, and `app` whose entries are in `ledger.dwo`. It is DWARF 4, which binutils' dwp packs.
fn split() -> Scratch {
    let scratch = Scratch::default();
    scratch.shell(
        "gcc -O2 -gdwarf-4 $SOURCES/ledger.c -o whole
        gcc -O2 -gdwarf-4 -gsplit-dwarf -c $SOURCES/ledger.c; gcc ledger.o -o app",
    );
    scratch
}

#[rstest]
#[ignore = "needs gcc and llvm-22"]
fn a_package_is_named_after_the_binary_or_its_debug_file(
    #[values("app", "app.debug")] opened: &str,
    #[values("app.dwp", "app.debug.dwp")] package: &str,
) {
    let scratch = split();
    scratch.shell(&format!(
        "dwp ledger.dwo -o {package}; rm ledger.dwo
        objcopy --only-keep-debug app app.debug; objcopy -S --add-gnu-debuglink=app.debug app"
    ));
    assert_frames(&scratch.path(opened), ExtractOptions::default(), &scratch.path("whole"));
}

#[rstest]
#[case("gcc -gdwarf-4", "dwp")]
#[case("clang-22 -gdwarf-5", "llvm-dwp-22")]
#[ignore = "needs gcc, clang-22 and llvm-22"]
fn an_earlier_builds_package_does_not_hide_this_ones(#[case] compiler: &str, #[case] packer: &str) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "{compiler} -O2 $SOURCES/{{plugin,ledger}}.c -o whole
        build() {{
            {compiler} -O2 -gsplit-dwarf -c $SOURCES/plugin.c
            {compiler} $1 -gsplit-dwarf -c $SOURCES/ledger.c
            {compiler} plugin.o ledger.o -o app; {packer} plugin.dwo ledger.dwo -o $2; rm *.dwo
        }}
        mkdir away; build -O0 app.dwp; build -O2 away/app.dwp"
    ));
    let options = ExtractOptions::default().debug_dir(scratch.path("away"));
    assert_frames(&scratch.path("app"), options, &scratch.path("whole"));
}

/// Whether the index of `app` has a function of this name, through `loader`'s memory and through its
/// cache alike.
fn finds(scratch: &Scratch, loader: &Loader, function: &str) -> bool {
    let [in_memory, on_disk] = [loader.clone(), loader.clone().memory_budget(0)].map(|loader| {
        let index = loader.index(Source::open(scratch.path("app")).unwrap()).unwrap();
        !index.find_function(function).is_empty()
    });
    assert_eq!(in_memory, on_disk);
    in_memory
}

#[test]
#[ignore = "needs gcc"]
fn the_cache_picks_up_a_dwo_file_in_a_folder_that_is_named_later() {
    let scratch = split();
    scratch.shell("mkdir away; mv ledger.dwo away");
    let loader = Loader::new().cache(symarc::Cache::at(scratch.path("cache")));
    assert!(!finds(&scratch, &loader, "floor_to"));
    let wider = ExtractOptions::default().debug_dir(scratch.path("away"));
    assert!(finds(&scratch, &loader.extract_options(wider), "floor_to"));
}

#[rstest]
#[case("ledger.dwo", "")]
#[case("app.dwp", "dwp ledger.dwo -o app.dwp; rm ledger.dwo")]
#[ignore = "needs gcc"]
fn the_cache_notices_a_split_file_that_changes_but_keeps_its_size_and_time(
    #[case] file: &str,
    #[case] pack: &str,
) {
    let scratch = split();
    scratch.shell(pack);
    let loader = Loader::new().cache(symarc::Cache::at(scratch.path("cache")));
    assert!(finds(&scratch, &loader, "floor_to"));
    scratch.shell(&format!(
        "sed s/floor_to/round_to/ {file} >new; touch -r {file} new; cp -p new {file}"
    ));
    assert!(finds(&scratch, &loader, "round_to"));
}

#[test]
#[ignore = "needs gcc"]
fn the_cache_notices_where_a_source_path_leads_in_the_cpps_convention() {
    let scratch = Scratch::default();
    scratch.shell("mkdir a b; cp $SOURCES/plugin.c a; cp a/* b; ln -s a src");
    scratch.shell("gcc -g -shared -fPIC $PWD/src/plugin.c -o app");
    let options = ExtractOptions::default().convention(symarc::Convention::Rocprof);
    for folder in ["a", "b"] {
        scratch.shell(&format!("ln -sfn {folder} src"));
        let loader = Loader::new().cache(symarc::Cache::at(scratch.path("cache")));
        let source = Source::open(scratch.path("app")).unwrap();
        let index = loader.extract_options(options.clone()).index(source).unwrap();
        let file = index.find_function("plugin_attach")[0].file;
        assert!(file.ends_with(format!("/{folder}/plugin.c").as_bytes()));
    }
}
