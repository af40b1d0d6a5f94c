//! Waits for a child that leads its own process group, and leaves none of that group running.

use std::io::{self, Read};
use std::mem;
use std::process::{Child, ExitStatus};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

/// Many times the largest document of the kit.
const OUTPUT_KEPT: usize = 32 << 20;
const ERRORS_KEPT: usize = 16 << 10;
/// How long a pipe may stay open once the group is gone. Only a process that left the group holds it.
const PIPE_GRACE: Duration = Duration::from_secs(2);

pub(super) struct Ended {
    pub(super) status: ExitStatus,
    /// The end of its standard output, which is all of it unless it is huge.
    pub(super) output: Vec<u8>,
    /// The end of its standard error.
    pub(super) errors: Vec<u8>,
}

/// How the child ended, or `None` if its time ran out.
pub(super) fn watch(mut child: Child, timeout: Duration) -> io::Result<Option<Ended>> {
    let output = child.stdout.take().map(|pipe| Capture::start(pipe, OUTPUT_KEPT));
    let errors = child.stderr.take().map(|pipe| Capture::start(pipe, ERRORS_KEPT));

    let leader = Pid::from_child(&child);
    let (exit_sender, exit) = mpsc::channel::<()>();
    let waiter = thread::spawn(move || {
        // The child is not reaped yet, so that no other process can get the group's id.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = retry_on_intr(|| waitid(WaitId::Pid(leader), options));
        let _ = exit_sender.send(());
    });
    let is_in_time = exit.recv_timeout(timeout).is_ok();

    // Either fails only where there is nothing left to kill. The child may have left its group.
    let _ = kill_process_group(leader, Signal::KILL);
    let _ = child.kill();
    let _ = waiter.join();
    let status = child.wait()?;

    let [output, errors] = [output, errors].map(|it| it.map(Capture::finish).unwrap_or_default());
    Ok(is_in_time.then_some(Ended { status, output, errors }))
}

/// Drains a pipe on a thread of its own, so that the child never blocks on it.
struct Capture {
    kept: Arc<Mutex<Vec<u8>>>,
    closed: mpsc::Receiver<()>,
}

impl Capture {
    /// It keeps the last `limit` bytes at least, and twice as many at most.
    fn start(mut pipe: impl Read + Send + 'static, limit: usize) -> Self {
        let kept = Arc::new(Mutex::new(Vec::new()));
        let (close_sender, closed) = mpsc::channel();
        let shared = Arc::clone(&kept);
        thread::spawn(move || {
            let mut chunk = [0; 16 << 10];
            loop {
                let length = match pipe.read(&mut chunk) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => break,
                    Ok(length) => length,
                };
                let mut kept = shared.lock().unwrap_or_else(PoisonError::into_inner);
                if kept.len() + length > 2 * limit {
                    let excess = kept.len() - limit;
                    kept.drain(..excess);
                }
                kept.extend_from_slice(&chunk[..length]);
            }
            let _ = close_sender.send(());
        });
        Self { kept, closed }
    }

    fn finish(self) -> Vec<u8> {
        let _ = self.closed.recv_timeout(PIPE_GRACE);
        mem::take(&mut self.kept.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
