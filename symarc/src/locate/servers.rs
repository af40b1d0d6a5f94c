//! Asks the debuginfod servers, which are the last place to look for a file.
//!
//! The client keeps each download in a cache of its own, and remembers there for some minutes that
//! a file was not found. Here nothing is remembered but the latest failure.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};
use std::{fs, io};

use symarc_extract::Identity;
use symarc_model::printable;

use crate::error::path_bytes;
use crate::listener::Listener;
use crate::source::Bytes;
use crate::warning::{Warning, WarningKind};

/// After a time-out the servers are left alone for this long. Otherwise each of a process's hundred
/// libraries would wait as long again.
const PAUSE_AFTER_TIME_OUT: Duration = Duration::from_secs(60);

/// The two files that a server may have for one build id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Binary,
    DebugFile,
}

/// Downloads the binary or else the debug file, and gives its path. The error is `NotFound` if the servers lack it.
type Download = fn(bool, &[u8]) -> io::Result<PathBuf>;

/// The servers that may be asked for debug files. The default is none.
#[derive(Clone, Default)]
pub(crate) struct Servers {
    download: Option<Download>,
    outage: Arc<Mutex<Outage>>,
}

/// What has gone wrong since the servers last delivered a file.
#[derive(Default)]
struct Outage {
    /// The user hears of a failure once, and not for each binary.
    reported: Option<String>,
    timed_out: Option<Instant>,
}

impl Servers {
    #[cfg(feature = "debuginfod")]
    pub(crate) fn of_the_environment() -> Self {
        let urls = std::env::var_os("DEBUGINFOD_URLS").unwrap_or_default();
        if urls.as_encoded_bytes().trim_ascii().is_empty() {
            return Self::default();
        }
        Self { download: Some(super::debuginfod::download), outage: Arc::default() }
    }

    pub(crate) fn exist(&self) -> bool {
        self.download.is_some()
    }

    /// The path and the bytes of the file with this build id. `listener` hears of a failure, as one that
    /// is about the binary `name`.
    pub(crate) fn fetch(
        &self,
        wanted: Wanted,
        build_id: &[u8],
        name: &Path,
        listener: &Listener,
    ) -> Option<(PathBuf, Bytes)> {
        let download = self.download?;
        let timed_out = self.outage().and_then(|outage| outage.timed_out);
        if timed_out.is_some_and(|time| time.elapsed() < PAUSE_AFTER_TIME_OUT) {
            return None;
        }
        let failure = match download(wanted == Wanted::Binary, build_id)
            .and_then(|path| verified(path, wanted, build_id))
        {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
            Err(error) => error,
            Ok(file) => {
                if let Some(mut outage) = self.outage() {
                    *outage = Outage::default();
                }
                return Some(file);
            }
        };
        if self.is_news(&failure) {
            listener.warn(&Warning::new(
                WarningKind::Server,
                name,
                format_args!("debuginfod: {failure}"),
            ));
        }
        None
    }

    /// Notes a failure, and says whether the user has yet to hear of it.
    fn is_news(&self, failure: &io::Error) -> bool {
        let Some(mut outage) = self.outage() else { return true };
        if failure.kind() == io::ErrorKind::TimedOut {
            outage.timed_out = Some(Instant::now());
        }
        let message = Some(failure.to_string());
        std::mem::replace(&mut outage.reported, message.clone()) != message
    }

    /// It never waits, since in a forked child the lock's holder may not exist. Going without costs
    /// one more request or warning.
    fn outage(&self) -> Option<MutexGuard<'_, Outage>> {
        match self.outage.try_lock() {
            Ok(outage) => Some(outage),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }
}

/// The client takes whatever a server sends, even a proxy's login page.
fn verified(path: PathBuf, wanted: Wanted, build_id: &[u8]) -> io::Result<(PathBuf, Bytes)> {
    let bytes = Bytes::open(&path)?;
    let fault = match Identity::read(bytes.clone()) {
        Ok(found) if found.build_id.as_deref() == Some(build_id) => {
            // A debug file that lacks DWARF serves for now, but a server may get a better one.
            if wanted == Wanted::DebugFile && !found.has_dwarf {
                let _ = fs::remove_file(&path);
            }
            return Ok((path, bytes));
        }
        Ok(_) => "belongs to another build".to_owned(),
        Err(error) => format!("is {error}"),
    };
    // While the file is in its cache, the client would not ask again.
    let _ = fs::remove_file(&path);
    let path = printable(path_bytes(&path));
    Err(io::Error::other(format!("discarded the download {path}, which {fault}")))
}
