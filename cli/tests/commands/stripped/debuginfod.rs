//! debuginfod: elfutils' own server, and mocks of servers that fail.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use rstest::rstest;
use symarc::{ExtractOptions, Loader};

use crate::shell::Shell;

/// No proxy comes between, and the client's cache is the test's own, with no memory of misses.
const CLIENT: &str =
    "export no_proxy='*' DEBUGINFOD_CACHE_PATH=$PWD/downloads DEBUGINFOD_RETRY_LIMIT=0
    unset DEBUGINFOD_VERBOSE DEBUGINFOD_PROGRESS
    mkdir -p downloads; echo 0 >downloads/cache_miss_s";

/// Has `whole`, a stripped `app`, and `other` of another build. The file `addresses` has one in
/// inlined code, and `expected` has llvm-symbolizer's frames for it.
fn shell_with_binaries() -> Shell {
    let shell = Shell::new();
    shell.ok("gcc -g -O2 -fuse-ld=lld -Wl,--build-id binaries/src/ledger.c -o whole
        gcc -g -O3 -fuse-ld=lld -Wl,--build-id -rdynamic binaries/src/ledger.c -o other
        strip whole -o app
        symarc find --no-cache whole floor_to | sed -n '1s/-.*//p' >addresses
        llvm-symbolizer-22 --obj whole <addresses >expected; grep -q floor_to expected");
    shell
}

/// Runs `script` beside a server of the folder `served`. That server listens on every interface, so
/// both get a network namespace that has only loopback.
fn with_real_server(shell: &Shell, script: &str) {
    let script = format!(
        "set -eo pipefail; ip link set lo up
        {CLIENT}
        debuginfod -F -d :memory: -p 8002 -t 0 -g 0 -c 1 served >server.log 2>&1 &
        server=$!; trap 'kill -9 $server 2>/dev/null || true' EXIT
        export DEBUGINFOD_URLS=http://127.0.0.1:8002
        id_of() {{ readelf -n $1 | sed -n 's/.*Build ID: //p'; }}
        for file in served/*; do
            for try in $(seq 300); do
                DEBUGINFOD_CACHE_PATH=$PWD/probe debuginfod-find debuginfo $(id_of $file) && break
                rm -rf probe; sleep 0.1
            done >/dev/null 2>&1
        done
        {script}"
    );
    shell.0.write("script", script);
    let ran = shell.run("unshare --user --map-root-user --net bash -x script");
    assert_eq!(ran.status, 0, "{}\n{}", ran.out, ran.err);
}

#[test]
#[ignore = "needs gcc, lld, dwz, llvm-22, debuginfod, iproute2 and user namespaces"]
fn elfutils_server_gives_the_debug_file_and_dwzs_shared_file() {
    let shell = shell_with_binaries();
    shell.ok("mkdir served; objcopy --only-keep-debug whole served/app.debug; cp other other.dwz
        dwz -m served/shared.debug -M /nowhere/shared.debug served/app.debug other.dwz");
    with_real_server(
        &shell,
        "DEBUGINFOD_URLS= symarc lookup app <addresses >frames || true; grep -qx '??' frames
        symarc lookup app <addresses 2>warnings | cmp - expected
        test ! -s warnings; test -s downloads/$(id_of served/shared.debug)/debuginfo
        symarc lookup --no-cache buildid:$(id_of app) <addresses | cmp - expected
        printf '0-9000 r-xp 0 08:02 1 /gone\nbuild-id 0 0 %s\n' $(id_of app) >maps
        symarc lookup --no-cache --maps maps <addresses | cmp - expected
        rm -r cache; symarc list buildid:$(id_of app) >list; grep -q reserve list

        status=0; symarc list buildid:$(id_of other) 2>error || status=$?
        test $status = 1; grep -q 'tried .* the debuginfod servers$' error

        kill -9 $server; wait $server || true
        symarc lookup --no-cache app <addresses | cmp - expected
        rm -r downloads/*/
        symarc lookup --no-cache app <addresses >frames 2>warnings || true
        grep -qx '??' frames; grep -q 'debuginfod: Connection refused' warnings",
    );
}

/// What a mock does with a request.
#[derive(Clone)]
enum Reply {
    File(Vec<u8>),
    CutOff,
    Status(u16),
    Silence,
}

/// Serves the replies in turn on loopback. Gives its URL, and the paths that it is asked for.
fn mock(replies: Vec<Reply>) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        let mut waiting = Vec::new();
        let replies = replies.into_iter().chain(std::iter::repeat(Reply::Status(404)));
        for (reply, stream) in replies.zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let _ = sender.send(head[0].split(' ').nth(1).unwrap().to_owned());
            let (status, size, body) = match reply {
                Reply::File(bytes) => (200, bytes.len(), bytes),
                Reply::CutOff => (200, 1000, b"\x7fELF".to_vec()),
                Reply::Status(status) => (status, 0, Vec::new()),
                Reply::Silence => {
                    waiting.push(stream);
                    continue;
                }
            };
            let head = format!(
                "HTTP/1.1 {status} -\r\nContent-Length: {size}\r\nConnection: close\r\n\r\n"
            );
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    (url, requests)
}

#[rstest]
#[case::missing(|_: &Shell| Reply::Status(404), None)]
#[case::of_another_build(|shell: &Shell| Reply::File(shell.0.read("other")), Some("belongs to another build"))]
#[case::a_login_page(|_: &Shell| Reply::File(b"<html>".to_vec()), Some("is not an ELF file"))]
#[case::stripped(|shell: &Shell| Reply::File(shell.0.read("app")), None)]
#[case::cut_off(|_: &Shell| Reply::CutOff, None)]
#[case::broken(|_: &Shell| Reply::Status(500), None)]
#[case::slow(|_: &Shell| Reply::Silence, Some("timed out"))]
#[ignore = "needs gcc, lld, llvm-22 and libdebuginfod1"]
fn a_failure_gives_no_wrong_name_and_is_not_final(
    #[case] failure: fn(&Shell) -> Reply,
    #[case] warning: Option<&str>,
) {
    let shell = shell_with_binaries();
    let (url, _) = mock(vec![failure(&shell), Reply::File(shell.0.read("whole"))]);
    let lookup = |timeout| {
        format!(
            "{CLIENT}\nDEBUGINFOD_TIMEOUT={timeout} DEBUGINFOD_URLS={url} symarc lookup app <addresses"
        )
    };

    let first = shell.run(&lookup(if warning == Some("timed out") { 1 } else { 90 }));
    assert_eq!(first.out, "??\n??:0:0\n\n");
    let about_servers =
        Vec::from_iter(first.err.lines().filter(|line| line.contains("debuginfod:")));
    assert_eq!(about_servers.len(), usize::from(warning.is_some()), "{first:#?}");
    assert!(warning.is_none_or(|text| about_servers[0].contains(text)), "{first:#?}");

    // The client itself remembers a miss as an empty file, until the second is over.
    shell.ok("find downloads -name debuginfo -empty -delete");
    assert_eq!(shell.ok(&lookup(90)).as_bytes(), shell.0.read("expected"));
}

#[test]
#[ignore = "needs gcc, lld, llvm-22 and libdebuginfod1"]
fn after_a_time_out_the_next_binary_does_not_wait() {
    let shell = shell_with_binaries();
    let (url, requests) = mock(vec![Reply::Silence, Reply::Silence]);
    let ran = shell.run(&format!(
        "{CLIENT}\nDEBUGINFOD_TIMEOUT=1 DEBUGINFOD_URLS={url} symarc list buildid:0123456789abcdef"
    ));
    assert_eq!(ran.status, 1);
    assert_eq!(Vec::from_iter(requests.try_iter()), ["/buildid/0123456789abcdef/executable"]);
}

#[test]
#[ignore = "needs gcc, lld, llvm-22 and libdebuginfod1"]
fn no_server_is_asked_for_what_is_at_hand() {
    let shell = shell_with_binaries();
    let (url, requests) = mock(Vec::new());
    shell.ok(&format!(
        "{CLIENT}\nexport DEBUGINFOD_URLS={url}
        symarc lookup whole <addresses | cmp - expected
        objcopy --add-gnu-debuglink=whole app; symarc lookup app <addresses | cmp - expected"
    ));
    assert_eq!(requests.try_iter().count(), 0);
}

/// The client reads its environment, so the test runs itself again with one that names the mock.
#[test]
#[ignore = "needs gcc, lld and libdebuginfod1"]
fn the_library_asks_only_when_told_to_and_then_also_for_file_offsets() {
    if let Ok(hex) = std::env::var("SYMARC_TEST_BUILD_ID") {
        let build_id = symarc::parse_build_id(&hex).unwrap();
        let loader = Loader::new().extract_options(ExtractOptions::default().debug_file("debug"));
        assert_eq!(loader.index_by_build_id(&build_id).unwrap().segments(), []);
        let index = loader.debuginfod(true).index_by_build_id(&build_id).unwrap();
        assert_eq!(index.segments(), symarc::open("app").unwrap().segments());
        assert!(!index.find_function("floor_to").is_empty());
        return;
    }
    // The debug file cannot tell the offset of code that was placed by hand.
    let shell = Shell::new();
    let hex = shell.ok(
        "gcc -g -O2 -fuse-ld=lld -no-pie -Wl,--build-id,-Ttext=0x900000 binaries/src/ledger.c -o app
        objcopy --only-keep-debug app debug; strip app; readelf -n app | sed -n 's/.*Build ID: //p'",
    );
    let (url, requests) = mock(vec![Reply::File(shell.0.read("app"))]);
    let (hex, this) = (hex.trim(), std::env::current_exe().unwrap());
    let test = thread::current().name().unwrap().to_owned();
    shell.ok(&format!(
        "{CLIENT}\nDEBUGINFOD_URLS={url} SYMARC_TEST_BUILD_ID={hex} {this:?} --ignored --exact {test}"
    ));
    assert_eq!(Vec::from_iter(requests.try_iter()), [format!("/buildid/{hex}/executable")]);
}
