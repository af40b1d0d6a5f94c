//! Each of perf's samples meets its process as that was at the sample's time.

use std::fs::File;
use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use symarc::{ErrorKind, Loader};
use symarc_conformance::profiles::{folded, named, options};
use symarc_conformance::{Scratch, bytes_of};
use symarc_profiles::{Input, KERNEL, Lack, Options, Profile, Progress, Supply, symbolize};

use super::perf_data::{KERNEL_MARK, PerfData, USER_MARK};
use super::{Function, function, gap};

const PAGE: u64 = 0x5500_0000_0000;

fn programs() -> [Function; 2] {
    [function("ledger-gcc-O0-dwarf4", "main"), function("plugin.so", "plugin_attach")]
}

fn profile_of(data: &PerfData) -> Profile {
    named(&data.0, &options()).unwrap()
}

#[test]
fn a_library_that_replaces_another_is_told_by_time_and_not_by_the_files_order() {
    let ([first, second], mut data) = (programs(), PerfData::new());
    // One processor's buffer comes first, with what happened later.
    let later = data.map(30, 7, PAGE, &second);
    data.sample(40, 7, later).end_round().name(5, 7, "host", true);
    let earlier = data.map(10, 7, PAGE, &first);
    data.sample(20, 7, earlier).sample(21, 7, earlier).end_round();
    assert_eq!(folded(&profile_of(&data)), "host;main 2\nhost;plugin_attach 1\n");
}

#[test]
fn fork_exec_exit_and_a_process_id_that_comes_back() {
    let ([first, second], mut data) = (programs(), PerfData::new());
    let main = data.name(1, 7, "shell", true).map(2, 7, PAGE, &first);
    data.fork(3, 7, 8).sample(4, 8, main);
    let attach = data.name(5, 8, "tool", true).map(6, 8, PAGE + 0x10000, &second);
    // The old program is gone, but not from the parent.
    data.sample(7, 8, attach).sample(8, 8, main).sample(9, 7, main);
    data.exit(10, 8).sample(11, 8, attach);
    data.fork(12, 7, 8).sample(13, 8, attach).sample(14, 8, main);

    let profile = profile_of(&data);
    let expected = "shell;[unknown] 1\nshell;main 3\ntool;[unknown] 1\ntool;plugin_attach 2\n";
    assert_eq!(folded(&profile), expected);
    assert_eq!((profile.summary().total, profile.summary().named), (7, 5));
    assert_eq!(
        (gap(&profile, Lack::Name).count, &*gap(&profile, Lack::Name).binary),
        (2, "[unknown]")
    );
}

#[test]
fn many_runs_of_one_program_make_one_stack() {
    let ([program, _], mut data) = (programs(), PerfData::new());
    for run in 1..6000 {
        let (time, pid) = (u64::from(run) * 10, run + 100);
        let main =
            data.name(time, pid, "app", true).map(time + 1, pid, PAGE + (time << 12), &program);
        data.sample(time + 2, pid, main).exit(time + 3, pid).end_round();
    }
    let profile = profile_of(&data);
    assert_eq!((profile.samples().len(), folded(&profile)), (1, "app;main 5999\n".to_owned()));
}

#[test]
fn the_headers_build_id_is_only_that_of_the_last_file_at_its_path() {
    let ([program, _], mut data) = (programs(), PerfData::new());
    let scratch = Scratch::default();
    let path = scratch.write("app", bytes_of(&program.path[1..])).display().to_string();
    let (place, main) =
        ([PAGE, program.file_offset & !0xfff], PAGE + (program.file_offset & 0xfff));
    data.build_id(&path, &program.build_id);
    data.name(1, 7, "old", true).map_inode((2, 7), place, &path, 1).sample(3, 7, main);
    data.name(4, 8, "new", true).map_inode((5, 8), place, &path, 2).sample(6, 8, main);
    let profile = named(&data.0, &Options::new(Loader::new())).unwrap();
    assert_eq!(folded(&profile), "new;main 1\nold;[app] 1\n");
    assert_eq!(gap(&profile, Lack::Name).supply, Some(Supply::Binary));
}

#[test]
fn another_machines_kernel_has_only_the_names_that_are_given() {
    let (mut data, scratch) = (PerfData::new(), Scratch::default());
    let (text, compiled) = (0xffff_ffff_8100_0000, 0xffff_ffff_c000_0000);
    // The return address is the first byte after `entry`.
    data.chain(1, 0, &[KERNEL_MARK, text + 0x210, text + 0x200], &[]);
    data.kernel_code(2, compiled, "bpf_first").chain(3, 0, &[KERNEL_MARK, compiled], &[]);
    data.kernel_code(4, compiled, "bpf_second").chain(5, 0, &[KERNEL_MARK, compiled], &[]);
    let of_bpf = "swapper;bpf_first 1\nswapper;bpf_second 1\n";

    let profile = profile_of(&data);
    assert_eq!(folded(&profile), format!("swapper;{KERNEL};{KERNEL} 1\n{of_bpf}"));
    assert_eq!(
        (&*gap(&profile, Lack::Name).binary, gap(&profile, Lack::Name).supply),
        (KERNEL, Some(Supply::Kallsyms))
    );

    let symbols = [(0, "_stext"), (0x100, "entry"), (0x200, "schedule"), (0x300, "_etext")];
    let list = symbols.map(|(offset, name)| format!("{:x} T {name}\n", text + offset)).concat();
    let options = options().provide(KERNEL, scratch.write("kallsyms", list));
    assert_eq!(
        folded(&named(&data.0, &options).unwrap()),
        format!("{of_bpf}swapper;entry;schedule 1\n")
    );
}

/// A jitdump that loads each of these names at `PAGE`, at its time.
fn jitdump(loads: &[(u64, &str)]) -> Vec<u8> {
    let mut bytes = Vec::from_iter(
        [0x4A69_5444_u32, 1, 40, 62, 0, 7, 1, 0, 0, 0].iter().flat_map(|it| it.to_le_bytes()),
    );
    for (number, (time, name)) in (0..).zip(loads) {
        let size = 56 + name.len() as u64 + 1 + 16;
        bytes.extend(
            [size << 32, *time, 7 << 32 | 7, PAGE, PAGE, 16, number]
                .iter()
                .flat_map(|it| it.to_le_bytes()),
        );
        bytes.extend([name.as_bytes(), &[0; 17]].concat());
    }
    bytes
}

#[test]
fn compiled_code_has_the_name_of_its_moment() {
    const USE_CLOCKID: u64 = 1 << 25;
    let mut data =
        PerfData::with_attr(|attr| (attr[5], attr[11]) = (attr[5] | USE_CLOCKID, 1 << 32));
    data.name(1, 7, "vm", true).map_inode((2, 7), [PAGE, 0], "//anon", 0);
    data.map_inode((3, 7), [PAGE + 0x1000, 0], "/elsewhere/jit-7.dump", 1);
    data.sample(15, 7, PAGE + 4).sample(25, 7, PAGE + 4).sample(26, 7, PAGE + 0x104);
    let scratch = Scratch::default();
    let path = scratch.write("perf.data", &data.0);
    let profile =
        || symbolize(Input::open(&path).unwrap(), &options().jit_dir(scratch.folder())).unwrap();
    assert_eq!(folded(&profile()), "vm;[jit] 3\n");
    assert_eq!(gap(&profile(), Lack::Name).supply, Some(Supply::JitNames));

    scratch.write("jit-7.dump", jitdump(&[(10, "first"), (20, "second")]));
    scratch.write("perf-7.map", format!("{:x} 10 listed\n", PAGE + 0x100));
    assert_eq!(folded(&profile()), "vm;first 1\nvm;listed 1\nvm;second 1\n");
}

#[test]
fn without_a_common_clock_an_address_that_has_held_different_code_has_no_name() {
    let mut data = PerfData::new();
    data.name(1, 7, "vm", true).map_inode((2, 7), [PAGE, 0], "//anon", 0);
    data.map_inode((3, 7), [PAGE + 0x1000, 0], "/elsewhere/jit-7.dump", 1);
    let [unlisted, in_dump, in_map, listed_once] = [0x300, 0, 0x100, 0x200].map(|it| PAGE + it);
    data.sample(15, 7, unlisted).sample(16, 7, in_dump);
    data.sample(17, 7, in_map).sample(18, 7, listed_once);
    let scratch = Scratch::default();
    scratch.write("jit-7.dump", jitdump(&[(10, "first"), (20, "second")]));
    let map = format!("{in_map:x} 10 old\n{listed_once:x} 10 kept\n{in_map:x} 10 new\n");
    scratch.write("perf-7.map", map);

    let profile = named(&data.0, &options().jit_dir(scratch.folder())).unwrap();
    assert_eq!(folded(&profile), "vm;[jit] 3\nvm;kept 1\n");
    let gaps = profile.summary().gaps.iter().filter(|gap| gap.lack == Lack::Name);
    assert_eq!(
        Vec::from_iter(gaps.map(|gap| (gap.count, gap.supply))),
        [(2, Some(Supply::JitTimes)), (1, None)]
    );
}

#[test]
fn a_perf_map_must_be_of_its_process() {
    // No process has such an id.
    let pid = (1 << 30) + std::process::id();
    let (mut data, scratch) = (PerfData::new(), Scratch::default());
    data.made_here().name(1, pid, "vm", true).map_inode((2, pid), [PAGE, 0], "//anon", 0);
    let path = scratch.write("perf.data", &data.sample(3, pid, PAGE).0);
    let stacks =
        |loader| folded(&symbolize(Input::open(&path).unwrap(), &Options::new(loader)).unwrap());
    let (map, year) = (format!("/tmp/perf-{pid}.map"), Duration::from_secs(365 * 86400));
    std::fs::write(&map, format!("{PAGE:x} 10 of_host\n")).unwrap();
    let sysroot = || Loader::new().sysroot(scratch.path("root"));
    let without_copy = stacks(sysroot());
    scratch.write(&format!("root{map}"), format!("{PAGE:x} 10 copied\n"));
    let with_copy = stacks(sysroot());
    let saved = path.metadata().unwrap().modified().unwrap();
    let by_time = [saved, saved + year, SystemTime::UNIX_EPOCH].map(|time| {
        File::open(&map).unwrap().set_modified(time).unwrap();
        stacks(Loader::new())
    });
    std::fs::remove_file(&map).unwrap();

    assert_eq!([without_copy, with_copy], ["vm;[jit] 1\n", "vm;copied 1\n"]);
    assert_eq!(by_time, ["vm;of_host 1\n", "vm;[jit] 1\n", "vm;[jit] 1\n"]);
}

#[test]
fn calls_that_the_processor_has_kept_take_the_place_of_frame_pointers() {
    let mut data = PerfData::with_attr(|attr| (attr[3], attr[9]) = (attr[3] | 1 << 11, 1 << 11));
    let [program, library] = programs();
    let (main, attach) = (data.map(1, 7, PAGE, &program), data.map(2, 7, PAGE + 0x1000, &library));
    data.chain(3, 7, &[USER_MARK, attach, 0xbad], &[1, main, attach, 0]);
    assert_eq!(folded(&profile_of(&data)), ":7;main;plugin_attach 1\n");
}

#[test]
fn what_perf_has_lost_is_told() {
    let mut data = PerfData::new();
    data.lost(1, 40).lost(2, 2);
    let profile = profile_of(&data);
    assert!(profile.summary().notes[0].starts_with("42 samples or other records were lost"));
}

#[test]
fn the_work_stops_when_it_is_told_to() {
    let mut data = PerfData::new();
    let main = data.map(1, 7, PAGE, &programs()[0]);
    data.sample(2, 7, main);
    for stops_reading in [true, false] {
        let options = options().salvage(true).on_progress(move |progress| {
            let is_reading = matches!(progress, Progress::Reading { .. });
            if is_reading == stops_reading {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let error = named(&data.0, &options).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io(std::io::ErrorKind::Interrupted));
    }
}
