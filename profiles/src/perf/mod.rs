//! Reads what `perf record` writes, in one pass.
//!
//! A recording is a header and *records*. Those are samples, and the changes to each process that give
//! a sample's addresses their meaning. A record passes through these files in turn:
//!
//! | file | its job |
//! |---|---|
//! | `header`, `event` | Know the events, the machine and the build ids |
//! | `stream`, `intake`, `queue`, `round_buffer` | Cut the bytes into records, and put them in order of time |
//! | `record`, `sample`, `owner`, `fields` | Parse one |
//! | `recording`, `tasks` | Follow the processes, and count each sample under its stack |
//! | `unwind` | Finds the callers in a copy of the stack |
//! | `places`, `parts`, `jit`, `machine`, `clock` | Turn a process's address into a location that can be named |

mod clock;
mod event;
mod fields;
mod header;
mod intake;
mod jit;
mod machine;
mod owner;
mod parts;
mod places;
mod queue;
mod record;
mod recording;
mod round_buffer;
mod sample;
mod stream;
mod tasks;
mod unwind;

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::thread;
use std::time::SystemTime;

use symarc::extract::spawn_without_signals;
use symarc::interop::recording::{PERF_MAGIC, PERF_MAGIC_BIG_ENDIAN};
use symarc::{AddressKind, Agent};

use crate::error::{Error, Result};
use crate::input::Input;
use crate::naming;
use crate::options::Options;
use crate::profile::Draft;
use fields::Fields;
use header::{Header, PIPE_HEADER_SIZE};
use intake::Intake;
use places::Places;
use recording::Recording;

pub(crate) fn read(mut input: Input, options: &Options) -> Result<Draft> {
    let mut start = Vec::new();
    (&mut input.bytes).take(PIPE_HEADER_SIZE).read_to_end(&mut start)?;
    if start.starts_with(PERF_MAGIC_BIG_ENDIAN) {
        return Err(Error::unsupported("it was recorded on a big-endian machine"));
    }
    if Fields(&start[PERF_MAGIC.len()..]).u64().is_ok_and(|size| size == PIPE_HEADER_SIZE) {
        return read_pipe(input, options);
    }
    if let Some(file) = input.file {
        return read_file(&file, input.modified, None, options);
    }
    // The build ids come last, and are needed first.
    let mut file = tempfile::tempfile()?;
    let copied =
        io::copy(&mut options.watch(Cursor::new(start).chain(input.bytes), None), &mut file);
    let damage = options.forgive(copied.map(drop).map_err(Error::from))?;
    read_file(&file, input.modified, damage, options)
}

fn read_pipe(input: Input, options: &Options) -> Result<Draft> {
    let bytes = options.watch(input.bytes, input.size);
    follow(Header::default(), input.file.as_ref(), input.modified, options, |intake| {
        options.forgive(stream::for_each_record(bytes, (PIPE_HEADER_SIZE, None), |header, body| {
            intake.receive(header, body)
        }))
    })
}

/// `damage` is what was found on the way to the file.
fn read_file(
    mut file: &File,
    saved_at: Option<SystemTime>,
    damage: Option<Error>,
    options: &Options,
) -> Result<Draft> {
    let (mut header, layout) = Header::of_file(file)?;
    let (size, records) = (file.metadata()?.len(), &layout.records);
    // perf fills in the size as it ends.
    let (end, features) = if records.is_empty() {
        let message = "`perf record` is still running or was killed, so it has no build ids";
        (size, Err(Error::truncated(message).at_byte(size)))
    } else if records.end > size {
        let message = format_args!("the file ends here, and its records at byte {}", records.end);
        (size, Err(Error::truncated(message).at_byte(size)))
    } else {
        (records.end, header.read_features(file, &layout))
    };
    let damage = damage.or(options.forgive(features)?);

    let length = end.saturating_sub(file.seek(SeekFrom::Start(records.start.min(size)))?);
    let bytes = options.watch(file.take(length), Some(length));
    follow(header, Some(file), saved_at, options, |intake| {
        let read = stream::for_each_record(bytes, (records.start, Some(end)), |header, body| {
            intake.receive(header, body)
        });
        Ok(options.forgive(read)?.or(damage))
    })
}

/// `feed` passes on the records, and returns the damage that has ended them.
fn follow(
    header: Header,
    file: Option<&File>,
    saved_at: Option<SystemTime>,
    options: &Options,
    feed: impl FnOnce(&mut Intake<'_>) -> Result<Option<Error>>,
) -> Result<Draft> {
    let of_home = || Some(std::env::home_dir()?.join(".debug"));
    let store = std::env::var_os("PERF_BUILDID_DIR").map(PathBuf::from).or_else(of_home);
    let loader = store.into_iter().fold(options.loader.clone(), symarc::Loader::debug_dir);
    let agent = &naming::agent(loader, options)?;
    thread::scope(|scope| {
        // That takes as long as all else of a short recording. Without the thread, a lookup does it.
        let read_kernel_list = |address| {
            let read = move || drop(agent.locate(Agent::KERNEL, address, AddressKind::Instruction));
            let _ = spawn_without_signals(thread::Builder::new(), scope, read);
        };
        let mut places = Places::new(header, agent, &read_kernel_list, saved_at, options);
        places.started_at = file.and_then(|file| file.metadata().and_then(|it| it.created()).ok());
        let mut intake = Intake::new(Recording::new(places))?;
        let damage = feed(&mut intake)?;
        intake.finish(damage)
    })
}
