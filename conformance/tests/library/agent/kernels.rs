//! The kernel of a recording. The addresses are those of `recorded/kernel/System.map` and of readelf.

use rstest::rstest;
use symarc::AddressKind::{Instruction, Return};
use symarc::{Agent, Cache, Loader, MappingRecord, Source};
use symarc_conformance::{Scratch, bytes_of, frames_at, recorded};

use super::recordings::put_in_perfs_store;
use super::{ENDED, name_at, name_of};

const KERNEL: &str = "[kernel.kallsyms]";
const IMAGE_ID: [u8; 20] = [0xaa; 20];
const MODULE_ID: [u8; 20] = [0xbb; 20];
/// Where KASLR put `_text` in the recorded boot, and where the module lay.
const TEXT: u64 = 0xffff_ffff_9a20_0000;
const MODULE: u64 = 0xffff_ffff_c040_0000;
const SCHEDULE: u64 = TEXT + 0x100;
const TRANSMIT: u64 = MODULE + 0x20;

fn kallsyms(text: u64, module: u64) -> String {
    let map = String::from_utf8(bytes_of("kernel/System.map")).unwrap();
    let image = map.lines().map(|line| {
        let linked = u64::from_str_radix(&line[..16], 16).unwrap();
        format!("{:x}{}\n", linked - 0xffff_ffff_8100_0000 + text, &line[16..])
    });
    let own = [(0, "receive"), (0x20, "transmit"), (0x40, "recover")];
    let own = own.map(|(at, name)| format!("{:x} t {name}\t[net_card]\n", module + at));
    image.chain(own).chain([format!("{:x} t bpf_prog_1\t[bpf]\n", module + 0x3000)]).collect()
}

/// perf takes a module's size from `/proc/modules`, where it counts the module's data too.
fn recording(loader: Loader, reference: &str) -> Agent {
    let agent = Agent::for_recording(loader, 64 << 20);
    let start = if reference == "_text" { TEXT } else { SCHEDULE };
    let image = MappingRecord::new(format!("{KERNEL}{reference}"), start, 0x144, start);
    agent.add_mapping(Agent::KERNEL, image.build_id(&IMAGE_ID));
    let module = MappingRecord::new("/lib/modules/6.1/net-card.ko.xz", MODULE, 0x4000, 0);
    agent.add_mapping(Agent::KERNEL, module.build_id(&MODULE_ID));
    agent
}

fn provide(agent: &Agent, list: String) {
    agent.provide(KERNEL, Source::from_bytes("kallsyms", list)).unwrap();
}

/// Each frame's function and place, without the column.
fn frames(agent: &Agent, address: u64) -> String {
    let frames = frames_at(agent.lookup(ENDED, address, Instruction).frames()).into_iter();
    let spelled =
        frames.map(|(name, place)| format!("{name} {}", place.rsplit_once(':').unwrap().0));
    Vec::from_iter(spelled).join(", ").replace("/project/src/", "")
}

#[rstest]
fn the_binaries_give_lines_wherever_kaslr_put_them(
    #[values(
        [".build-id/aa/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.debug", ".build-id/bb/bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.debug"],
        ["boot/vmlinux-6.1", "lib/modules/6.1/net-card.ko"],
        ["lib/modules/6.1/vmlinux", "lib/modules/6.1/net-card.ko.debug"]
    )]
    paths: [&str; 2],
    #[values("_text", "_stext")] reference: &str,
    #[values(false, true)] has_list: bool,
) {
    let scratch = Scratch::default();
    scratch.write(paths[0], bytes_of("kernel/vmlinux"));
    scratch.write(paths[1], bytes_of("kernel/net-card.ko"));
    let agent = recording(Loader::new().debug_dir(scratch.folder()), reference);
    if has_list {
        provide(&agent, kallsyms(TEXT, MODULE));
    }
    assert_eq!(frames(&agent, SCHEDULE + 1), "tick image.c:5, schedule image.c:11");
    assert_eq!(frames(&agent, TRANSMIT + 1), "bump module.c:6, transmit module.c:14");
    assert_eq!(frames(&agent, MODULE + 0x41), "bump module.c:6, recover module.c:17");
    // The file has `probe` here, but the kernel loads that elsewhere.
    assert_eq!(frames(&agent, MODULE + 0x61), if has_list { "recover [net_card]:0" } else { "" });
}

#[test]
fn a_binary_that_the_list_contradicts_gives_way_to_it() {
    let scratch = Scratch::default();
    scratch.write("lib/modules/6.1/net-card.ko", bytes_of("kernel/net-card.ko"));
    let agent = recording(Loader::new().debug_dir(scratch.folder()), "_text");
    provide(&agent, kallsyms(TEXT, MODULE + 0x10));
    assert_eq!(frames(&agent, TRANSMIT + 1), "receive [net_card]:0");
}

/// On AArch64 a module's `.plt` may come first, and the kernel gives it a size of its own choice.
#[test]
fn only_a_list_tells_where_code_lies_after_the_kernels_stubs() {
    // The first section, which holds the build id, becomes such a one.
    let (scratch, mut module) = (Scratch::default(), bytes_of("kernel/net-card.ko"));
    let name = module.windows(9).position(|text| text == b".note.gnu").unwrap();
    module[name..][..5].copy_from_slice(b".plt\0");
    let first_header = 64 + usize::from_le_bytes(module[0x28..0x30].try_into().unwrap());
    // `SHF_EXECINSTR`.
    module[first_header + 8] |= 4;
    scratch.write("lib/modules/6.1/net-card.ko", module);

    let agent = recording(Loader::new().debug_dir(scratch.folder()), "_text");
    assert!(name_at(&agent, ENDED, TRANSMIT).ends_with("it is not known where it was loaded"));
    provide(&agent, kallsyms(TEXT, MODULE + 0x90));
    assert_eq!(frames(&agent, TRANSMIT + 0x91), "bump module.c:6, transmit module.c:14");
}

/// perf keeps the list of the first boot that it sees of each kernel.
#[rstest]
#[case(MODULE, "transmit [net_card]:0")]
#[case(MODULE - 0x20, "")]
fn a_list_of_another_boot_is_moved_and_names_only_modules_that_lay_alike(
    #[case] listed_module: u64,
    #[case] expected: &str,
) {
    let (scratch, list) = (Scratch::default(), kallsyms(0xffff_ffff_8500_0000, listed_module));
    put_in_perfs_store(&scratch, &"aa".repeat(20), "kallsyms", list.as_bytes());
    let agent = recording(Loader::new().debug_dir(scratch.path("store")), "_text");
    assert_eq!(frames(&agent, SCHEDULE + 0x21), "uptime ??:0");
    let symbol = agent.lookup(ENDED, SCHEDULE + 0x21, Instruction).symbol().unwrap();
    assert_eq!(symbol.low, SCHEDULE + 0x20);
    assert_eq!(frames(&agent, TRANSMIT + 1), expected);
    assert_eq!(frames(&agent, listed_module + 0x3000), "");
}

#[test]
fn a_given_list_needs_no_record_and_added_names_override_it() {
    let agent = Agent::for_recording(Loader::new(), 1 << 20);
    provide(&agent, kallsyms(TEXT, MODULE));
    agent.provide(KERNEL, Source::open(recorded("kernel/vmlinux")).unwrap()).unwrap();
    assert_eq!(frames(&agent, SCHEDULE + 1), "tick image.c:5, schedule image.c:11");
    let program = (MODULE + 0x3000..MODULE + 0x3010).into();
    agent.add_name(Agent::KERNEL, program, "bpf_prog_2");
    assert_eq!(name_at(&agent, ENDED, MODULE + 0x3000), "bpf_prog_2");
    agent.remove_range(Agent::KERNEL, program);
    assert_eq!(name_at(&agent, ENDED, MODULE + 0x3000), "bpf_prog_1");
}

#[test]
fn a_function_that_was_interrupted_at_its_start_is_not_taken_for_its_padding() {
    let agent = Agent::for_recording(Loader::new(), 1 << 20);
    provide(&agent, kallsyms(TEXT, MODULE) + &format!("{:x} t __pfx_uptime\n", SCHEDULE + 0x10));
    assert_eq!(name_of(&agent.lookup(ENDED, SCHEDULE + 0x20, Return)), "uptime");
    assert_eq!(name_at(&agent, ENDED, SCHEDULE + 0x1f), "uptime");
    assert_eq!(name_at(&agent, ENDED, SCHEDULE + 0x16), "__pfx_uptime");
}

#[test]
fn a_vmlinux_of_another_build_is_passed_over_with_a_warning() {
    let (sender, warnings) = std::sync::mpsc::channel();
    let loader = Loader::new().on_warning(move |warning| sender.send(warning.to_string()).unwrap());
    let agent = recording(loader, "_text");
    provide(&agent, kallsyms(TEXT, MODULE));
    agent.provide(KERNEL, Source::open(recorded("binaries/ledger-gcc-O2")).unwrap()).unwrap();
    assert_eq!(frames(&agent, SCHEDULE + 1), "schedule ??:0");
    assert!(warnings.try_recv().unwrap().ends_with("is another build"));
}

#[rstest]
#[case(SCHEDULE + 0x22, "vmlinux", "uptime")]
#[case(TRANSMIT + 2, "net-card.ko", "transmit")]
fn what_is_located_without_any_binary_is_named_where_the_binary_is(
    #[case] address: u64,
    #[case] binary: &str,
    #[case] expected: &str,
) {
    let location = recording(Loader::new(), "_stext").locate(ENDED, address, Return).unwrap();
    let id = symarc::parse_build_id(&location.build_id().unwrap().to_string()).unwrap();

    let scratch = Scratch::default();
    let loader = || Loader::new().cache(Cache::at(scratch.folder()));
    loader().index(Source::from_bytes("gone", bytes_of(format!("kernel/{binary}")))).unwrap();
    let index = loader().index_by_build_id(&id).unwrap();
    let own = index.address_at_offset(location.file_offset().unwrap()).unwrap();
    let symbol = index.symbol_at(own).unwrap();
    assert_eq!((symbol.function, own - symbol.address.low), (expected.as_bytes(), 1));
}

#[test]
fn code_within_a_modules_range_that_is_not_its_own_gets_no_build_id() {
    let agent = recording(Loader::new(), "_text");
    provide(&agent, kallsyms(TEXT, MODULE));
    assert_eq!(agent.locate(ENDED, MODULE + 0x3000, Instruction).unwrap().build_id(), None);
}

#[test]
#[ignore = "needs root, to whom the kernel shows its addresses"]
fn the_running_kernel_names_a_recording_only_with_its_build_id() {
    let list = std::fs::read_to_string("/proc/kallsyms").unwrap();
    let [stext, schedule] = [" _stext", " schedule"].map(|name| {
        let line = list.lines().find(|line| line.ends_with(name)).unwrap();
        u64::from_str_radix(&line[..16], 16).unwrap()
    });
    let own_id = symarc::extract::build_id_in_notes(&std::fs::read("/sys/kernel/notes").unwrap());
    let is_named = |agent: Agent, id: Option<&[u8]>, shift: u64| {
        let image =
            MappingRecord::new(format!("{KERNEL}_stext"), stext + shift, 1 << 26, stext + shift);
        id.into_iter().for_each(|id| agent.add_mapping(Agent::KERNEL, image.clone().build_id(id)));
        name_at(&agent, ENDED, schedule + shift) == "schedule"
    };
    let offline = || Agent::for_recording(Loader::new(), 1 << 20);
    assert!(is_named(offline(), own_id.as_deref(), 2 << 20));
    assert!(!is_named(offline(), Some(&IMAGE_ID), 0));
    assert!(!is_named(offline(), Some(&[]), 0));
    assert!(!is_named(offline(), None, 0));
    assert!(is_named(super::new_agent(), None, 0));
    assert!(!is_named(super::new_agent(), Some(&IMAGE_ID), 0));
    assert!(!is_named(Agent::new(Loader::new().sysroot("/"), 1 << 20), None, 0));
}

/// It has aliases, labels, gaps, and symbols that hold others.
#[test]
fn a_long_list_gives_the_names_of_its_whole_index() {
    let (mut random, mut address) = (fastrand::Rng::with_seed(1), 0xffff_ffff_8100_0000_u64);
    let mut list = format!("{address:x} T _stext\n");
    for number in 0..2000 {
        address += 16 * random.u64(..4);
        let size = random.choice([0, 8, 16, 16, 32, 200]).unwrap();
        let kind = random.choice(['T', 't', 'D']).unwrap();
        list += &format!("{address:x} {size:016x} {kind} name_{number}\n");
    }
    let source = Source::from_bytes("list", list.clone());
    Agent::for_recording(Loader::new(), 1 << 20).provide(KERNEL, source).unwrap();
    symarc_conformance::invariants::kallsyms(list.as_bytes());
}
