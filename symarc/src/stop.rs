//! Lets one thread end the work of another, as Ctrl-C must.
//!
//! A stop belongs to a call, and not to a [`Loader`](crate::Loader), which many calls may share. So each
//! thread knows the stop that it *watches*, and hands that to the threads that work for it.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use symarc_formats::ErrorKind;

use crate::error::Error;

thread_local! {
    static WATCHED: RefCell<Option<Stop>> = const { RefCell::new(None) };
}

/// Ends long work early. Its clones are the same stop.
///
/// Work that [watches](Self::watch) it looks at it for each input of a job, each unit of DWARF, each
/// block of an archive or of an output, and each batch of a lookup by the column. Once it is requested,
/// the work fails with `ErrorKind::Io(Interrupted)` and puts no further file in place. No loader or agent
/// remembers that failure. A call that waits in the kernel, as for a pipe, is not woken.
///
/// ```
/// use symarc::{Loader, Source, Stop};
///
/// let stop = Stop::new();
/// stop.request(); // Usually on another thread.
/// let source = Source::open(std::env::current_exe()?)?;
/// assert!(stop.watch(|| Loader::new().index(source)).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// One that has not been requested.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the work to end, and does not wait for that. It cannot be taken back.
    pub fn request(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Does `work` on this thread. The library's calls in it end early once the stop is requested.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        struct PutBack(Option<Stop>);

        impl Drop for PutBack {
            fn drop(&mut self) {
                WATCHED.set(self.0.take());
            }
        }

        let _outer = PutBack(WATCHED.replace(Some(self.clone())));
        work()
    }

    /// An error if this thread watches a stop that has been requested. It is for your own long loops.
    pub fn check() -> Result<(), Error> {
        if Self::watched().is_some_and(|stop| stop.0.load(Ordering::SeqCst)) {
            return Err(Error::new(ErrorKind::Io(io::ErrorKind::Interrupted), "it was stopped"));
        }
        Ok(())
    }

    pub(crate) fn watched() -> Option<Self> {
        // A host may call from a destructor of a thread that is ending.
        WATCHED.try_with(|watched| watched.borrow().clone()).ok().flatten()
    }

    pub(crate) fn flag(&self) -> &AtomicBool {
        &self.0
    }
}

/// A reader or a writer that fails once [`Stop::check`] does.
pub(crate) struct Stoppable<T>(pub(crate) T);

/// The kind is not `Interrupted`, since the standard library's loops would try again for ever.
fn check_for_io() -> io::Result<()> {
    Stop::check().map_err(io::Error::other)
}

impl<R: Read> Read for Stoppable<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check_for_io()?;
        self.0.read(buffer)
    }
}

impl<W: Write> Write for Stoppable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check_for_io()?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
