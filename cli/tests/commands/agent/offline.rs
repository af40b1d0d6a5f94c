//! Naming addresses later or elsewhere: with perf's store, without build ids, and from saved lists.

use symarc_conformance::Jitdump;

use crate::shell::Shell;

const LEDGER_ID: &str = "d9c651e96830c98f7bf7d0218c2c647b1b6f9bf7";
const MAPS: &str = "echo '7000-8000 r-xp 0 00:00 0' >maps";

#[test]
#[ignore = "needs perf and binutils"]
fn perfs_store_is_a_debug_folder_for_a_build_and_for_a_stripped_copy() {
    let shell = Shell::new();
    shell.ok("cp binaries/ledger-gcc-O2 app; strip app -o stripped
        perf --buildid-dir $PWD/store buildid-cache --add app; rm app");
    for source in [&format!("buildid:{LEDGER_ID}"), "stripped"] {
        let frames =
            shell.ok(&format!("symarc lookup --no-cache --debug-dir store {source} 0x220e"));
        assert_eq!(frames, "reserve\n/project/ledger.c:10:1\n\n");
    }
}

#[test]
#[ignore = "needs Go and binutils"]
fn a_program_without_a_build_id_is_located_and_then_named_without_its_file() {
    let shell = Shell::new();
    shell.0.write(
        "main.go",
        r#"package main
        import ("fmt"; "os"; "runtime")
        func main() { pc, _, _, _ := runtime.Caller(0); fmt.Printf("%x\n", pc); os.Stdin.Read([]byte{0}) }"#,
    );
    let script = "GOCACHE=$PWD/go CGO_ENABLED=0 go build -o built main.go
        objcopy --remove-section .note.gnu.build-id built app 2>/dev/null
        coproc ./app; read -r address <&${COPROC[0]}; pid=$COPROC_PID
        symarc lookup --pid $pid --locate $address >located; symarc maps $pid >maps
        symarc lookup --pid $pid $address >live; echo >&${COPROC[1]}; wait $pid; rm app built
        symarc lookup --file-offset <located | cmp - live
        symarc lookup --maps maps $address | cmp - live; head -n 1 live";
    assert_eq!(shell.ok(script), "main.main\n");
}

#[test]
fn saved_maps_take_the_lists_that_were_saved_beside_them() {
    let shell = Shell::new();
    let dump =
        Jitdump::new(false, 0).lines(0x7000, &[(0x7000, 4, b"a.js")]).load(0x7000, 8, "dumped");
    shell.0.write("jit-1.dump", dump.bytes);
    let script = format!(
        "{MAPS}; echo '7100 8 mapped' >perf-1.map; kernel=conformance/recorded/kernel
        sed s/^ffffffff81/ffffffff9a/ $kernel/System.map >kallsyms
        symarc lookup --maps maps --jit jit-1.dump --jit perf-1.map --kallsyms kallsyms \
            --vmlinux $kernel/vmlinux 7001 7101 ffffffff9a000121 | cut -d : -f 1,2 | xargs"
    );
    assert_eq!(shell.ok(&script), "dumped a.js:4 mapped ??:0 uptime /project/src/image.c:14\n");
    shell.fails("symarc lookup --maps maps --vmlinux kallsyms 1", 2, "--kallsyms");
    shell.fails("symarc lookup --maps maps --vdso perf-1.map 1", 1, "perf-1.map: not an ELF file");
}

#[test]
fn saved_maps_name_the_vdso_by_its_build_id_or_from_a_copy() {
    let script = r#"symarc maps $$ >pinned; grep -v ^build-id pinned >plain
        IFS='- ' read -r low high _ < <(grep -F '[vdso]' plain)
        exec 3</proc/$$/mem; dd bs=4096 skip=$((0x$low / 4096)) count=$(((0x$high - 0x$low) / 4096)) <&3 >vdso 2>/dev/null
        own=$(symarc list vdso | awk '/clock_gettime/ && !seen++ { print $1 }')
        address=$(printf %x $((0x$low + own)))
        symarc lookup --maps pinned $address 2>/dev/null | grep -c clock_gettime
        symarc lookup --maps plain --vdso vdso $address 2>/dev/null | grep -c clock_gettime
        symarc lookup --maps plain $address || true"#;
    assert_eq!(Shell::new().run(script).out, "1\n1\n??\n??:0:0\n\n");
}

#[test]
fn a_kernels_binaries_are_found_by_build_id_where_distributions_put_them() {
    let script = format!(
        "kernel=conformance/recorded/kernel; install -D $kernel/vmlinux debug/boot/vmlinux-6.1
        install -D $kernel/net-card.ko debug/lib/modules/6.1/kernel/net/net-card.ko
        printf 'buildid:%s 0x21\\n' {} {} | symarc lookup --debug-dir debug --file-offset | grep -v / | xargs",
        "aa".repeat(20),
        "bb".repeat(20),
    );
    assert_eq!(Shell::new().ok(&script), "uptime bump transmit\n");
}

#[test]
fn a_folders_kernel_modules_count_among_its_binaries() {
    let script = "mkdir in; cp conformance/recorded/kernel/net-card.ko in
        symarc extract in --out-dir out --format symidx; symarc lookup out/net-card*.symidx 0x21 | sed -n 3p";
    assert_eq!(Shell::new().ok(script), "transmit\n");
}

#[test]
fn the_stand_in_reads_a_kernel_module() {
    let asked = "symarc addr2line -fis -e conformance/recorded/kernel/net-card.ko";
    let script = format!("{{ {asked} transmit+0x1; {asked} -j .init.text 0x1; }} | xargs");
    assert_eq!(
        Shell::new().ok(&script),
        "bump module.c:6 transmit module.c:14 bump module.c:6 probe module.c:11\n"
    );
}
