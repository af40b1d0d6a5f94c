//! `lookup --pid` on real processes in awkward states. The expected names are the sources' own.

use rstest::rstest;

use crate::shell::Shell;

/// The functions that the scripts below are written in.
const PRELUDE: &str = r#"
set -euo pipefail
# host NAME FLAG...: builds the host as NAME, with a function of that name.
host() { gcc -g -pthread -DNAME="$1" conformance/peers/awkward_host.c -o "$@"; }
# plugin NAME FLAG...: builds NAME.so, whose `entry` points to a function of that name.
plugin() {
    echo "static void $1(void) {} void* entry = $1;" | gcc -g -shared -fPIC -xc - -o "$1.so" "${@:2}"
}
# start COMMAND...: starts a host, which ends when descriptor 3 is closed. It prints to descriptor 4.
start() {
    mkfifo to-host from-host
    "$@" <to-host >from-host & pid=$!
    exec 3>to-host 4<from-host
}
# name: prints the function at the host's next address.
name() { read -r address <&4; symarc lookup --pid $pid "$address" | sed -n 1p; }
# follow: starts one lookup for many addresses. Each `ask` gives it the next, and prints the name.
follow() {
    mkfifo questions answers
    timeout 60 symarc lookup --pid $pid <questions >answers 3>&- &
    exec 5>questions 6<answers
}
ask() { echo "$1" >&5; read -r function <&6; read -r <&6; read -r <&6; echo "$function"; }
"#;

/// The command that runs a script in a user namespace. There it may mount, but may not follow the
/// links in `/proc/PID/map_files`, just as an ordinary user may not.
fn unprivileged(shell: &Shell, script: &str) -> &'static str {
    shell.0.write("script", [PRELUDE, script].concat());
    "unshare --map-root-user --mount bash script"
}

fn printed_by(script: &str) -> String {
    let shell = Shell::new();
    shell.ok(unprivileged(&shell, script))
}

#[rstest]
#[case::its_main_thread_has_ended("main-ended", "sampled\n")]
#[case::its_code_is_in_anonymous_memory("moved-code", "sampled\n")]
#[case::its_data_is_in_anonymous_memory("bss", "zeroed\n")]
#[case::its_library_is_a_memfd("memfd", "plugin\n")]
#[ignore = "needs gcc, lld and user namespaces"]
fn a_process_is_answered_when(
    #[case] state: &str,
    #[case] expected: &str,
    #[values("-Wl,--build-id", "-Wl,--build-id=none -fuse-ld=lld")] flags: &str,
) {
    let script =
        format!("host sampled {flags}; plugin plugin {flags}; start ./sampled {state}; name");
    assert_eq!(printed_by(&script), expected);
}

#[rstest]
#[case::written_over("cp NEW.so plugin.so")]
#[case::with_its_old_time("cp NEW.so plugin.so; touch -d @1 plugin.so")]
#[case::made_anew("rm -f plugin.so; cp NEW.so plugin.so")]
#[ignore = "needs gcc and user namespaces"]
fn a_reloaded_plugin_has_its_new_names(
    #[case] rebuild: &str,
    #[values("sha1", "none")] build_id: &str,
) {
    let script = format!(
        r#"host app; for each in one two six; do plugin $each -Wl,--build-id={build_id}; done
        start ./app reload
        for each in one two six; do
            echo '{rebuild}' | sed s/NEW/$each/ >&3; read -r address <&4
            [ $each != one ] || follow
            ask $address
        done"#
    );
    assert_eq!(printed_by(&script), "one\ntwo\nsix\n");
}

/// Two fresh tmpfs mounts give their first files the same inode.
#[rstest]
#[ignore = "needs gcc and user namespaces"]
fn a_containers_binary_is_not_taken_for_the_hosts(#[values("sha1", "none")] build_id: &str) {
    let script = format!(
        "for each in inside outside; do host $each -Wl,--build-id={build_id}; done
        mkdir bin; mount -t tmpfs host bin; cp outside bin/app
        start unshare --mount sh -c 'mount -t tmpfs guest bin && cp inside bin/app && exec bin/app'
        name"
    );
    assert_eq!(printed_by(&script), "inside\n");
}

#[rstest]
#[case::beside_it("app/sampled.debug")]
#[case::in_its_debug_folder("usr/lib/debug/app/sampled.debug")]
#[ignore = "needs gcc, a static libc and user namespaces"]
fn a_debug_file_is_found_under_the_root_of_the_process(
    #[case] debug_file: &str,
    #[values("exec chroot . /app/sampled", "pivot_root . . && exec /app/sampled")] enter: &str,
) {
    let script = format!(
        "host sampled -static 2>linker-warnings
        mkdir -p image/app image/usr/lib/debug/app root
        objcopy --only-keep-debug sampled image/{debug_file}
        objcopy --strip-all --add-gnu-debuglink=image/{debug_file} sampled image/app/sampled
        PATH=$PATH:/usr/sbin
        start unshare --mount sh -c 'mount -t tmpfs x root && cp -r image/* root && cd root && {enter}'
        name"
    );
    assert_eq!(printed_by(&script), "sampled\n");
}

/// With layers on two file systems, `stat` gives a device that the maps do not list.
#[test]
#[ignore = "needs gcc, user namespaces and overlayfs"]
fn a_binary_on_overlayfs_is_recognized_without_a_build_id() {
    let script = "mkdir lower top merged; mount -t tmpfs lower lower; mount -t tmpfs top top
        host sampled -Wl,--build-id=none; mv sampled lower; mkdir top/upper top/work
        mount -t overlay -o lowerdir=lower,upperdir=top/upper,workdir=top/work,xino=off image merged
        start merged/sampled; name";
    assert_eq!(printed_by(script), "sampled\n");
}

#[test]
#[ignore = "needs gcc and user namespaces"]
fn a_program_that_was_rebuilt_after_its_process_ended_gives_no_names() {
    let script = "host first; host other; start ./first; read -r address <&4
        follow; ask 1; exec 3>&-; wait $pid
        cp other first; ask $address";
    let shell = Shell::new();
    let ran = shell.fails(unprivileged(&shell, script), 0, "it was rewritten while it was in use");
    assert_eq!(ran.out, "??\n??\n");
}

/// lld gives `.ltext` a segment of its own, on the same page of the file as the start of `.text`.
#[rstest]
#[ignore = "needs clang-22, lld-22 and user namespaces"]
fn two_code_segments_on_one_page_are_told_apart(
    #[values("small", "large")] function: &str,
    #[values(1, 20_000)] padding: u32,
) {
    let script = format!(
        r#"echo 'int large(int x) {{ return x * 7; }}' >large.c
        echo 'int large(int), printf(const char*, ...), fflush(void*), getchar(void);
            int small(int x) {{ return x * 5; }}
            int main(void) {{ printf("%p\n", {function}); fflush(0); getchar(); }}
            __asm__(".text; .skip {padding}");' >small.c
        clang-22 -g -fPIC -mcmodel=large -c large.c
        clang-22 -g -fPIE -pie -fuse-ld=lld-22 small.c large.o -o app
        readelf -lW app | grep -c 'LOAD.*R E'
        start ./app; name"#
    );
    assert_eq!(printed_by(&script), format!("2\n{function}\n"));
}

#[test]
#[ignore = "needs gcc and user namespaces"]
fn a_program_keeps_its_names_when_a_stripped_copy_replaces_it() {
    let script = "host sampled -Wl,--build-id; start ./sampled moved-code; read -r address <&4
        strip sampled -o stripped; mv stripped sampled
        symarc lookup --pid $pid $address | sed -n 1p";
    assert_eq!(printed_by(script), "sampled\n");
}
