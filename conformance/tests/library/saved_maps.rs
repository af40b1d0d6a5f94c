//! Saved maps name only the binary that was mapped. The layouts and the build id are readelf's.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use rstest::rstest;
use symarc::AddressKind::Instruction;
use symarc::{
    Agent, Cache, ExtractOptions, Loader, MappingRecord, Position, Source, Stack, Symbolizer,
};
use symarc_conformance::{Scratch, bytes_of, recorded};

const LEDGER: &str = "binaries/ledger-gcc-O2";
const BUILD_ID: &str = "d9c651e96830c98f7bf7d0218c2c647b1b6f9bf7";
const ELSEWHERE: &str = "f0:02 41";

/// The ledger at 0x10000, with its code up to `code_end`. `id` is the device and the inode.
fn maps_of(path: &[u8], id: &str, code_end: u64) -> Vec<u8> {
    let line = |low: u64, high: u64, mode| {
        [
            format!("{:x}-{:x} {mode} {low:x} {id}   ", 0x10000 + low, 0x10000 + high).as_bytes(),
            path,
            b"\n",
        ]
        .concat()
    };
    [
        line(0, 0x1000, "r--p"),
        line(0x1000, code_end, "r-xp"),
        line(code_end, code_end + 0x1000, "r--p"),
    ]
    .concat()
}

fn id_of(path: &Path) -> String {
    let id = Scratch::default().shell(&format!("printf '%x:%x' $(stat -c '%Hd %Ld' {path:?})"));
    format!("{id} {}", path.metadata().unwrap().ino())
}

fn name_of(stack: &Stack) -> String {
    stack.frames().last().map_or_else(
        || stack.reason().unwrap().to_string(),
        |frame| frame.function.to_str_lossy().into(),
    )
}

fn name_by(loader: Loader, maps: &Path) -> String {
    let symbolizer = Symbolizer::new(loader);
    symbolizer.set_maps_file(maps).unwrap();
    name_of(&symbolizer.lookup(0x121f0, Instruction))
}

#[rstest]
#[case::untouched(true, false, 0, "reserve")]
#[case::replaced(true, true, 0, "it has another inode than in the maps")]
#[case::newer(true, false, 60, "it is newer than the maps")]
#[case::copied_from_another_device(false, true, 60, "reserve")]
fn identity_and_time_count_on_the_listed_device_and_under_no_sysroot(
    #[case] is_same_device: bool,
    #[case] is_replaced: bool,
    #[case] age: u64,
    #[case] expected: &str,
) {
    let scratch = Scratch::default();
    let app = scratch.write("app", bytes_of(LEDGER));
    let id = if is_same_device { id_of(&app) } else { ELSEWHERE.into() };
    if is_replaced {
        fs::rename(scratch.write("new", bytes_of(LEDGER)), &app).unwrap();
    }
    let maps = scratch.write("maps", maps_of(app.as_os_str().as_bytes(), &id, 0x3000));
    File::open(&maps).unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();

    let name = name_by(Loader::new(), &maps);
    assert!(name.contains(expected), "{name}");
    assert_eq!(name_by(Loader::new().sysroot("/"), &maps), "reserve");
}

#[rstest]
fn a_file_whose_code_has_grown_or_shrunk_gives_no_name(#[values(0x2000, 0x4000)] code_end: u64) {
    let (scratch, app) = (Scratch::default(), recorded(LEDGER));
    let maps = scratch.write("maps", maps_of(app.as_os_str().as_bytes(), ELSEWHERE, code_end));
    let name = name_by(Loader::new(), &maps);
    assert!(name.contains("its segments do not fit the maps"), "{name}");
}

#[test]
fn maps_records_and_uris_lead_under_the_sysroot() {
    let scratch = Scratch::default();
    scratch.write("root/opt/app-1.0", bytes_of(LEDGER));
    std::os::unix::fs::symlink("/opt/app-1.0", scratch.path("root/opt/app")).unwrap();
    let loader = Loader::new().sysroot(scratch.path("root"));
    assert_eq!(
        name_by(loader.clone(), &scratch.write("maps", maps_of(b"/opt/app", ELSEWHERE, 0x3000))),
        "reserve"
    );
    assert_eq!(
        loader.index(loader.open("file:///opt/app").unwrap()).unwrap().binary().build_id,
        BUILD_ID
    );

    let (agent, pid) = (Agent::new(loader, 1 << 20), 5 << 20);
    agent.add_mapping(pid, MappingRecord::new("/opt/app", 0x11000, 0x2000, 0x1000).inode(41));
    assert_eq!(name_of(&agent.lookup(pid, 0x121f0, Instruction)), "reserve");
}

#[test]
fn a_pinned_module_is_found_by_its_build_id_or_not_at_all() {
    let scratch = Scratch::default();
    let app = scratch.write("app", bytes_of(LEDGER));
    let mut maps = maps_of(app.as_os_str().as_bytes(), ELSEWHERE, 0x3000);
    maps.extend(format!("build-id 11000 10000 {BUILD_ID}\n").bytes());
    let (maps, cached) =
        (scratch.write("maps", maps), || Loader::new().cache(Cache::at(scratch.path("cache"))));
    assert_eq!(name_by(Loader::new(), &maps), "reserve");
    cached().index(Source::open(&app).unwrap()).unwrap();

    // Another build of the same layout.
    let rebuilt =
        bytes_of(LEDGER).replace("reserve", "deserve").replace([0xd9, 0xc6, 0x51, 0xe9], [1; 4]);
    scratch.write("app", rebuilt);
    let name = name_by(Loader::new(), &maps);
    assert!(name.contains("it is no longer the build that was mapped"), "{name}");
    assert_eq!(name_by(cached(), &maps), "reserve");
    scratch.write(&format!("debug/.build-id/d9/{}.debug", &BUILD_ID[2..]), bytes_of(LEDGER));
    let options = ExtractOptions::default().debug_dir(scratch.path("debug"));
    assert_eq!(name_by(Loader::new().extract_options(options), &maps), "reserve");
}

#[test]
fn a_running_process_is_saved_with_its_programs_build_id() {
    let (maps, live) =
        (symarc::maps_with_build_ids(std::process::id()).unwrap(), Symbolizer::new(Loader::new()));
    live.set_process(std::process::id()).unwrap();
    let location =
        live.locate(name_of as fn(&Stack) -> String as usize as u64, Instruction).unwrap();
    let (module, saved) = (location.module(), Symbolizer::new(Loader::new()));
    assert!(maps.contains_str(format!(
        " {:x} {}\n",
        module.load_address().unwrap(),
        module.build_id().unwrap()
    )));
    saved.set_maps("maps", &maps[..]).unwrap();
    let address = location.binary_address().unwrap() + module.load_address().unwrap();
    assert_eq!(saved.locate(address, Instruction).unwrap().file_offset(), location.file_offset());
}

/// proc_pid_maps(5): a newline is printed as `\012`, and nothing else is escaped.
#[rstest]
fn an_odd_path_is_found(
    #[values(&b"two  words"[..], b"line\nend", b"latin\xe9", b"space ", b"x (deleted)", b"back\\012slash", b"a\rb\r c", b"cr\r")]
    name: &[u8],
) {
    let scratch = Scratch::default();
    let app = scratch.folder().join(OsStr::from_bytes(name));
    fs::write(&app, bytes_of(LEDGER)).unwrap();
    let maps = maps_of(&app.as_os_str().as_bytes().replace("\n", "\\012"), ELSEWHERE, 0x3000);
    assert_eq!(name_by(Loader::new(), &scratch.write("maps", maps)), "reserve");
}

#[rstest]
fn a_bad_line_among_lone_carriage_returns_is_no_part_of_a_path(
    #[values("", "2000-3000 r-xp 0 0:0 1 /b\n")] rest: &str,
) {
    let maps = format!("1000-2000 r-xp 0 0:0 1 /a\rnonsense\r{rest}");
    let error = Symbolizer::new(Loader::new()).set_maps("maps", maps.as_bytes()).unwrap_err();
    assert!(matches!(error.position(), Some(Position::Text { line: 2, .. })), "{error}");
}
