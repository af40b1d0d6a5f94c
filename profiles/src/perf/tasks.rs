//! The threads and the processes at one moment of a recording.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashMap;
use rangemap::RangeMap;

use super::jit::Jit;
use super::owner::Task;

/// A thread still gets samples in the kernel after its exit is reported. So it is forgotten only once
/// so many others have ended.
const ENDED_THREADS_KEPT: usize = 4096;

/// What a process has at some of its addresses.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Code {
    /// One of the recording's parts, which was mapped from `start` on.
    Part { part: usize, start: u64 },
    /// Executable memory that has no file.
    Anonymous,
}

#[derive(Default)]
pub(super) struct Process {
    /// A child shares its parent's until one of them changes.
    code: Rc<RangeMap<u64, Code>>,
    /// The last program's code, until the new one runs. Samples in `execve` still lead back into it.
    code_before_exec: Option<Rc<RangeMap<u64, Code>>>,
    pub(super) jit: Jit,
    threads: usize,
}

pub(super) struct Thread {
    pid: u32,
    pub(super) name: Option<Rc<[u8]>>,
    /// The number of its set of labels, once it has a sample under this name.
    pub(super) labels: Option<usize>,
    has_ended: bool,
}

#[derive(Default)]
pub(super) struct Tasks {
    processes: HashMap<u32, Process>,
    threads: HashMap<u32, Thread>,
    ended: VecDeque<u32>,
}

impl Process {
    pub(super) fn code_at(&self, address: u64) -> Option<Code> {
        self.code.get(&address).or_else(|| self.code_before_exec.as_ref()?.get(&address)).copied()
    }

    /// Puts `code` in the place of whatever lay there. `None` stands for data.
    pub(super) fn map(&mut self, start: u64, length: u64, code: Option<Code>) {
        let addresses = start..start.saturating_add(length);
        match code {
            _ if addresses.is_empty() => {}
            Some(code) => Rc::make_mut(&mut self.code).insert(addresses, code),
            None => Rc::make_mut(&mut self.code).remove(addresses),
        }
    }

    /// Says that it was seen to run its own code.
    pub(super) fn end_exec(&mut self) {
        self.code_before_exec = None;
    }
}

impl Tasks {
    /// A task is known from its first record on.
    pub(super) fn get(&mut self, Task { pid, tid }: Task) -> (&mut Process, &mut Thread) {
        if self.threads.get(&tid).is_some_and(|thread| thread.pid != pid) {
            self.forget(tid);
        }
        let process = self.processes.entry(pid).or_default();
        let thread = self.threads.entry(tid).or_insert_with(|| {
            process.threads += 1;
            Thread { pid, name: None, labels: None, has_ended: false }
        });
        (process, thread)
    }

    pub(super) fn rename(&mut self, task: Task, name: &[u8], is_exec: bool) {
        let (process, thread) = self.get(task);
        (thread.name, thread.labels, thread.has_ended) = (Some(name.into()), None, false);
        if is_exec {
            process.code_before_exec = Some(std::mem::take(&mut process.code));
            process.jit = Jit::default();
        }
    }

    /// A new process has its parent's code, for which there are no records.
    pub(super) fn fork(&mut self, child: Task, parent: Task, is_new: bool) {
        let name = self.threads.get(&parent.tid).and_then(|thread| thread.name.clone());
        let code = self.processes.get(&parent.pid).map(|process| Rc::clone(&process.code));
        let (process, thread) = self.get(child);
        (thread.name, thread.labels, thread.has_ended) = (name, None, false);
        if child.pid != parent.pid && is_new {
            *process = Process {
                code: code.unwrap_or_default(),
                threads: process.threads,
                ..Process::default()
            };
        }
    }

    pub(super) fn exit(&mut self, task: Task) {
        self.get(task).1.has_ended = true;
        self.ended.push_back(task.tid);
        if self.ended.len() > ENDED_THREADS_KEPT
            && let Some(tid) = self.ended.pop_front()
            && self.threads.get(&tid).is_some_and(|thread| thread.has_ended)
        {
            self.forget(tid);
        }
    }

    fn forget(&mut self, tid: u32) {
        if let Some(thread) = self.threads.remove(&tid)
            && let Some(process) = self.processes.get_mut(&thread.pid)
        {
            process.threads -= 1;
            if process.threads == 0 {
                self.processes.remove(&thread.pid);
            }
        }
    }
}
