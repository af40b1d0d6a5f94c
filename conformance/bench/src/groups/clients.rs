//! A real client's whole run, with symarc in the place of the tool that it starts, and with that tool.
//! symarc's cache is empty each time.

use anyhow::Result;

use crate::bench::Bench;
use crate::measure::{medians, printed_by, process};
use crate::prebuilt::WRITE_SYMCACHE;
use crate::report::{Report, Row};

/// Makes two folders of tools, a profile of this program at work, and a program with a fault. Its
/// arguments are the folder to work in, symarc, and the command to profile.
const PREPARE: &str = r#"peers=$PWD/conformance/peers; mkdir -p "$0"/{ours,real}; cd "$0"
    ln -s "$1" ours/addr2line; ln -s "$1" ours/llvm-symbolizer
    ln -s "$(command -v addr2line)" real; ln -s "$(command -v llvm-symbolizer-22)" real/llvm-symbolizer
    perf record -q -N -B -e cpu-clock:u -F 2000 -o perf.data "${@:2}"
    clang++-22 -g -O1 -fsanitize=address "$peers/sanitized/faulty.cpp" -o faulty"#;

struct Client {
    work: &'static str,
    tool: &'static str,
    /// `$tools` is the folder of tools. It fails unless the client printed source lines.
    script: &'static str,
}

const CLIENTS: [Client; 2] = [
    Client {
        work: "`perf report -s srcline` on a profile of a Rust program",
        tool: "addr2line",
        script: r"PATH=$tools:$PATH perf report -i perf.data --stdio -s srcline | grep -c '\.rs:'",
    },
    Client {
        work: "an AddressSanitizer report of a small program",
        tool: "llvm-symbolizer",
        script: "ASAN_SYMBOLIZER_PATH=$tools/llvm-symbolizer ./faulty freed 2>&1 | grep -c faulty.cpp:",
    },
];

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (folder, program) = (bench.file("clients", "d"), std::env::current_exe()?);
    let (symarc, workload) = (bench.symarc.canonicalize()?, bench.binary("libc").canonicalize()?);
    let out = "out.symcache";
    printed_by(&[
        &"bash",
        &"-ec",
        &PREPARE,
        &folder,
        &symarc,
        &program,
        &WRITE_SYMCACHE,
        &workload,
        &out,
    ])?;

    for Client { work, tool, script } in CLIENTS {
        let script = format!(
            r#"cd "$0"; tools=$PWD/$1; rm -rf cache; export SYMARC_CACHE_DIR=$PWD/cache DEBUGINFOD_URLS=
            {script}"#
        );
        let with = |tools: &'static str| {
            let (script, folder) = (&script, &folder);
            move || process(&[&"bash", &"-ec", script, folder, &tools], None)
        };
        let [ours, peer] = medians(bench.slow_rounds(), [&mut with("ours"), &mut with("real")])?;
        report.add(Row::seconds(work, ours.wall_seconds).peer(tool, peer.wall_seconds));
    }
    Ok(())
}
