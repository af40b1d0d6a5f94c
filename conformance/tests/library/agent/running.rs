//! An agent and processes that really run.

use std::fs;

use symarc::AddressKind::Instruction;
use symarc::{Agent, ExtractOptions, Loader, Reason};

use super::{Idle, new_agent};

#[inline(never)]
fn sampled() -> u64 {
    std::hint::black_box(sampled as fn() -> u64) as usize as u64
}

/// By the ELF specification, a loaded byte is the file's byte at that offset.
#[test]
fn a_location_leads_to_the_same_bytes_in_the_file() {
    use std::os::unix::fs::FileExt;

    let (agent, pid) = (new_agent(), std::process::id());
    agent.set_process(pid).unwrap();
    let location = agent.locate(pid, sampled(), Instruction).unwrap();
    let read = |path: &std::path::Path, offset| {
        let mut bytes = [0; 64];
        fs::File::open(path).unwrap().read_exact_at(&mut bytes, offset).unwrap();
        bytes
    };
    let in_file = read(location.module().path(), location.file_offset().unwrap());
    assert_eq!(in_file, read("/proc/self/mem".as_ref(), sampled()));
    assert_eq!(agent.counters().bytes_held, 0);
}

#[test]
fn what_is_left_of_a_module_does_not_answer_for_a_part_that_was_unmapped() {
    let (agent, pid) = (new_agent(), std::process::id());
    agent.set_process(pid).unwrap();
    agent.remove_range(pid, symarc::AddressRange { low: sampled(), high: sampled() + 1 });
    assert!(matches!(agent.locate(pid, sampled(), Instruction), Err(Reason::NoModule)));
    assert!(agent.locate(pid, sampled() + 1, Instruction).is_ok());
}

#[test]
fn every_module_can_be_read_after_its_process_has_ended() {
    let names_only = ExtractOptions::default().lines(false).inlines(false);
    let agent = Agent::new(Loader::new().extract_options(names_only), 64 << 20);
    let process = Idle::start();
    let pid = process.pid();
    agent.set_process(pid).unwrap();
    drop(process);
    agent.set_process(pid).unwrap_err();

    let modules = agent.modules(pid);
    for module in &modules {
        let stack = agent.lookup(pid, module.address().low, Instruction);
        assert!(matches!(stack.reason(), None | Some(Reason::NoSymbol)), "{stack:?}");
    }
    // Each architecture's vdso has this function, with a prefix of its own: see vdso(7).
    let vdso = modules.iter().find(|module| module.path() == "[vdso]").unwrap().address();
    let stacks = agent.lookup_all(pid, (vdso.low..vdso.high).map(|at| (at, Instruction)));
    let mut frames = stacks.iter().flat_map(|stack| stack.frames());
    assert!(frames.any(|frame| bstr::ByteSlice::contains_str(frame.function, "clock_gettime")));
}
