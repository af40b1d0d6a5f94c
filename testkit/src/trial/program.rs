//! Runs someone's command on a file, with bounds on its time and on what is kept of its output.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use bstr::ByteSlice;
use rustix::process::{self, Resource, Rlimit, Signal};
use symarc_formats::Format;

use super::watch::{Ended, watch};
use super::{Reader, Reply};

/// In an argument, it stands for the file's path.
const PLACEHOLDER: &str = "{}";
/// The signals of a program's own faults.
const FAULTS: [(Signal, &str); 5] = [
    (Signal::SEGV, "SIGSEGV"),
    (Signal::ABORT, "SIGABRT"),
    (Signal::BUS, "SIGBUS"),
    (Signal::FPE, "SIGFPE"),
    (Signal::ILL, "SIGILL"),
];

/// A command that reads one file in each run.
///
/// Each `{}` in its arguments becomes the file's path; with none, the file is its standard input.
/// It accepts the file by exiting with 0, and may then print the document as cereal JSON. It refuses
/// the file by any other status. A signal is a crash, also where a shell reports it as a status.
///
/// ```
/// use symarc_testkit::{Generator, Kind, Problem, Program};
///
/// let takes_anything = Program::new("test", ["-f", "{}"]);
/// let report = Generator::new(1).kinds(&[Kind::Broken]).try_reader(&takes_anything, 1)?;
/// assert_eq!(report.findings[0].problem, Problem::Accepted);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Program {
    program: OsString,
    arguments: Vec<OsString>,
    timeout: Duration,
    ignores_output: bool,
}

impl Program {
    /// A command with a time-out of five seconds.
    pub fn new(
        program: impl AsRef<OsStr>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        Self {
            program: program.as_ref().into(),
            arguments: arguments.into_iter().map(|argument| argument.as_ref().into()).collect(),
            timeout: Duration::from_secs(5),
            ignores_output: false,
        }
    }

    /// How long one run may take. Then it is killed, with the processes that it started.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// For a command that prints something other than the document.
    #[must_use]
    pub fn ignore_output(self, ignores_output: bool) -> Self {
        Self { ignores_output, ..self }
    }

    fn start(&self, path: &Path) -> io::Result<Child> {
        let mut command = Command::new(&self.program);
        command.stdin(File::open(path)?);
        for argument in self.arguments.iter().map(|argument| argument.as_bytes()) {
            if argument.contains_str(PLACEHOLDER) {
                command.stdin(Stdio::null());
            }
            command.arg(OsString::from_vec(
                argument.replace(PLACEHOLDER, path.as_os_str().as_bytes()),
            ));
        }
        command.stdout(if self.ignores_output { Stdio::null() } else { Stdio::piped() });
        command.stderr(Stdio::piped()).process_group(0);
        // SAFETY: the function makes two system calls, and neither allocates nor takes a lock.
        #[expect(unsafe_code, reason = "system calls between fork and exec")]
        unsafe {
            command.pre_exec(prepare_child)
        };
        command.spawn().map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", self.program.display()))
        })
    }
}

/// Ctrl-C does not reach another process group, so the child asks to end with its parent. It also
/// turns core dumps off, since minimizing makes it crash again and again.
fn prepare_child() -> io::Result<()> {
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    Ok(process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

impl Reader for Program {
    fn read(&self, file: &[u8], format: Format) -> io::Result<Reply> {
        // Many readers tell the format by the extension.
        let suffix = format!(".{format}");
        let mut saved = tempfile::Builder::new().prefix("symarc-").suffix(&suffix).tempfile()?;
        saved.write_all(file)?;

        let Some(Ended { status, output, errors }) =
            watch(self.start(saved.path())?, self.timeout)?
        else {
            return Ok(Reply::Hung);
        };
        if status.success() {
            return Ok(Reply::Accepted(output));
        }
        let errors = errors.replace(saved.path().as_os_str().as_bytes(), PLACEHOLDER);
        let with_message = |ending: String| match last_message(&errors) {
            Some(message) => format!("{ending}: {}", message.as_bstr()),
            None => ending,
        };
        Ok(match signal_name(status) {
            Some(signal) => Reply::Crashed(with_message(signal)),
            None => Reply::Refused(with_message(format!("status {}", status.code().unwrap_or(1)))),
        })
    }
}

/// The signal that ended a command, if one did.
fn signal_name(status: ExitStatus) -> Option<String> {
    for (signal, name) in FAULTS {
        // A shell exits with 128 more than the signal that ended its last command.
        if status.signal() == Some(signal.as_raw()) || status.code() == Some(128 + signal.as_raw())
        {
            return Some(name.to_owned());
        }
    }
    status.signal().map(|number| format!("signal {number}"))
}

/// The line most likely to say what went wrong. Rust ends a panic's message with a note.
fn last_message(errors: &[u8]) -> Option<&[u8]> {
    let mut lines = errors.lines().map(<[u8]>::trim_ascii);
    lines.rfind(|line| !line.is_empty() && !line.starts_with(b"note: "))
}
