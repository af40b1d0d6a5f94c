//! Tries a reader that is written in Python.
//!
//! The test kit calls a reader on threads of its own. A Python reader need not be safe for that, it
//! may need a larger stack, and Ctrl-C reaches only the main thread. So the kit's threads send their
//! files to the calling thread, which runs the reader on one after another.

use std::sync::mpsc::{self, Receiver, Sender};
use std::{io, panic, thread};

use pyo3::prelude::*;
use symarc_testkit::{Format, Generator, Reader, Reply, Report};

struct Request {
    file: Vec<u8>,
    format: Format,
    reply_to: Sender<Reply>,
}

/// The reader that the kit sees.
struct Forwarder(Sender<Request>);

impl Reader for Forwarder {
    fn read(&self, file: &[u8], format: Format) -> io::Result<Reply> {
        let (reply_to, reply) = mpsc::channel();
        // If nobody serves requests any more, this one is dropped, and waiting for its reply fails.
        _ = self.0.send(Request { file: file.to_vec(), format, reply_to });
        reply.recv().map_err(io::Error::other)
    }
}

/// `reply` is the function of that name in `testkit.py`. An exception of it ends the trial.
pub(crate) fn run(generator: &Generator, reply: &Bound<'_, PyAny>, count: u64) -> PyResult<Report> {
    let (py, reply) = (reply.py(), reply.as_unbound());
    py.detach(|| {
        thread::scope(|scope| {
            let (sender, requests) = mpsc::channel();
            let try_reader = move || generator.try_reader(&Forwarder(sender), count);
            let trial = thread::Builder::new().spawn_scoped(scope, try_reader)?;
            serve(requests, reply)?;
            Ok(trial.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?)
        })
    })
}

fn serve(requests: Receiver<Request>, reply: &Py<PyAny>) -> PyResult<()> {
    for Request { file, format, reply_to } in requests {
        let (outcome, content): (String, Vec<u8>) =
            Python::attach(|py| reply.call1(py, (file, format.extension()))?.extract(py))?;
        _ = reply_to.send(match outcome.as_str() {
            "accepted" => Reply::Accepted(content),
            "refused" => Reply::Refused(String::from_utf8_lossy(&content).into_owned()),
            _ => Reply::Crashed(String::from_utf8_lossy(&content).into_owned()),
        });
    }
    Ok(())
}
