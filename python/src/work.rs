//! Runs the library so that other threads go on, and Ctrl-C ends the call at once.
//!
//! Python handles a signal only when its main thread asks for that, which a thread cannot do while it
//! parses a binary or waits for a pipe. So a *worker* thread does the work, and the *caller* waits and
//! asks. After an exception, the caller requests the library's [`Stop`] and waits a moment longer. A worker
//! that has not ended by then is left to end by itself, and writes no further file.

use std::cell::RefCell;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{panic, thread};

use pyo3::prelude::*;
use symarc::Stop;

use crate::error::Failure;
use crate::warning;

/// How often the caller asks for signals.
const POLL: Duration = Duration::from_millis(50);
/// How long it waits for a worker that was stopped.
const GRACE: Duration = Duration::from_millis(300);
/// That of a main thread.
const STACK_SIZE: usize = 8 << 20;

thread_local! {
    /// A worker's way to its caller. It closes when the worker ends, and so wakes the caller.
    static CALLER: RefCell<Option<Sender<Errand>>> = const { RefCell::new(None) };
}

type PythonCall = dyn FnOnce(Python<'_>) -> PyResult<()> + Send;

/// Python code that a worker has its caller run. The worker waits until `done` is dropped.
struct Errand {
    call: Box<PythonCall>,
    done: Sender<()>,
}

/// Does `work`, issues the warnings that it has left, and raises its error.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    let (stop, (caller, mut errands)) = (Stop::new(), mpsc::channel());
    let watched = stop.clone();
    let worker = thread::Builder::new().name("symarc".into()).stack_size(STACK_SIZE);
    let worker = worker.spawn(move || {
        CALLER.set(Some(caller));
        choose_demangler();
        (watched.watch(work), warning::take_all())
    })?;

    if let Err(exception) = serve(py, &mut errands, &stop) {
        stop.request();
        py.detach(move || while errands.recv_timeout(GRACE).is_ok() {});
        return Err(exception);
    }
    let (outcome, warnings) = worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
    let warned = warning::issue(py, warnings);
    // The error comes first, so that a warning which is turned into an exception cannot hide it.
    let result = outcome.map_err(|failure| failure.into_exception(py))?;
    warned.map(|()| result)
}

/// For work that reads nothing large, and so takes less time than a worker needs to start.
pub(crate) fn briefly<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let result = py.detach(work);
    warning::issue(py, warning::take_all()).map(|()| result)
}

/// Returns when the worker has ended, or with the exception of an errand or of a signal's handler.
fn serve(py: Python<'_>, errands: &mut Receiver<Errand>, stop: &Stop) -> PyResult<()> {
    loop {
        let errands = &mut *errands;
        match py.detach(move || errands.recv_timeout(POLL)) {
            Ok(Errand { call, done }) => {
                // The worker must see the stop as soon as it goes on.
                call(py).inspect_err(|_| stop.request())?;
                drop(done);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        py.check_signals()?;
    }
}

/// From within [`run`]'s work, has its caller run Python code. An exception of that ends the work.
pub(crate) fn ask_caller(call: impl FnOnce(Python<'_>) -> PyResult<()> + Send + 'static) {
    let (done, finished) = mpsc::channel();
    let errand = Errand { call: Box::new(call), done };
    // A caller that has left takes no errand, and then nothing is waited for.
    CALLER.with_borrow(|caller| caller.as_ref().map(|caller| caller.send(errand).is_ok()));
    _ = finished.recv();
}

/// Has names spelled as the command and the profiler spell them. Doing it at import would settle which
/// libstdc++ the process gets, before other packages have had their say.
pub(crate) fn choose_demangler() {
    symarc::use_libstdcxx_demangler();
}
