//! Samples a program with perf, and reads what `perf script` prints.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use symarc::MappingRecord;
use symarc_conformance::Scratch;

/// A program that has done its work under perf, and now waits.
pub(super) struct Sampled {
    shell: Child,
    pub(super) pid: u32,
    pub(super) records: Vec<MappingRecord>,
}

/// One sample, and what perf makes of it.
#[derive(Debug)]
pub(super) struct Sample {
    pub(super) address: u64,
    pub(super) module: String,
    /// `None` if perf has no name.
    pub(super) function: Option<String>,
}

impl Sampled {
    /// `command` prints a line when its work is done, and ends when its input does. The process that
    /// counts is the one that becomes the program `name`.
    pub(super) fn start(scratch: &Scratch, command: &str, name: &str) -> Self {
        // perf ends with the shell that it starts, and the program stays. `cat` ends with the program.
        scratch
            .write("sampled", format!("exec 3<&0; {command} <&3 >finished & read line <finished"));
        let script = "mkfifo finished
            perf record -q -N -B -e cpu-clock -F 4000 -o perf.data sh sampled 4>&1 >&2 && echo sampled";
        let mut shell = Command::new("bash");
        shell.args(["-c", &format!("{{ {script}; }} | cat")]).current_dir(scratch.folder());
        let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(shell.stdout.as_mut().unwrap()).lines().next();
        assert!(said.is_some(), "perf could not sample {command}");

        let events = scratch.shell("perf script --show-mmap-events --show-task-events -F pid,ip");
        let (pid, lines) = after_exec(&events, name);
        let records =
            lines.filter_map(|line| parse_record(line.strip_prefix("PERF_RECORD_MMAP2")?));
        Self { shell, pid, records: records.collect() }
    }

    /// Lets the program end, and waits for that.
    pub(super) fn end(mut self) {
        assert!(self.shell.wait().unwrap().success());
    }
}

/// The samples of the program `name`, as perf names them from the files that lie there now.
pub(super) fn samples(scratch: &Scratch, name: &str) -> Vec<Sample> {
    let events = scratch.shell("perf script --show-task-events --no-demangle -F pid,ip,sym,dso");
    let lines = after_exec(&events, name).1.filter(|line| !line.starts_with("PERF_RECORD"));
    let parse = |line: &str| {
        let (address, rest) = line.split_once(' ').unwrap();
        let (function, module) = rest.rsplit_once(" (").unwrap();
        Sample {
            address: hex(address),
            module: module.trim_end_matches(')').to_owned(),
            function: (function != "[unknown]").then(|| function.to_owned()),
        }
    };
    lines.map(parse).collect()
}

/// The id of the process that became the program `name`, and its lines from then on, without the id.
fn after_exec<'a>(events: &'a str, name: &str) -> (u32, impl Iterator<Item = &'a str> + use<'a>) {
    let mut lines = events.lines().filter_map(|line| line.trim().split_once(' '));
    let exec = format!("PERF_RECORD_COMM exec: {name}:");
    let (pid, _) = lines.find(|(_, rest)| rest.contains(&exec)).unwrap();
    let own = lines.filter(move |(other, _)| *other == pid).map(|(_, rest)| rest.trim());
    (pid.parse().unwrap(), own)
}

/// ` 7/7: [0x7000(0x2000) @ 0x1000 fe:00 41 0]: r-xp /lib/libm.so`
fn parse_record(line: &str) -> Option<MappingRecord> {
    let (numbers, rest) = line.split_once('[')?.1.split_once("]: ")?;
    let numbers =
        Vec::from_iter(numbers.split(['(', ')', ' ', '@']).filter(|word| !word.is_empty()));
    let [start, length, offset, _device, inode, _] = numbers[..] else { panic!("{line}") };
    let record = MappingRecord::new(rest.split_once(' ')?.1, hex(start), hex(length), hex(offset));
    Some(record.inode(inode.parse().unwrap()))
}

fn hex(digits: &str) -> u64 {
    u64::from_str_radix(digits.trim_start_matches("0x"), 16).unwrap()
}
