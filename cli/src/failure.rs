use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use symarc::{ErrorKind, Remedy};

use crate::terminal;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    Usage(String),
    Failed(String),
    /// The answer is no, and has been printed.
    No,
    /// Standard output could not be written.
    Output(io::Error),
}

impl Failure {
    pub(crate) fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    pub(crate) fn report(self) -> ExitCode {
        terminal::clear_progress();
        let status = if matches!(self, Self::Usage(_)) { 2 } else { 1 };
        match self {
            Self::Usage(message) | Self::Failed(message) => terminal::say("error", message),
            Self::No => {}
            // The reader has what it wanted, as with `| head`.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            Self::Output(error) => terminal::say("error", format_args!("standard output: {error}")),
        }
        ExitCode::from(status)
    }
}

impl From<symarc::Error> for Failure {
    fn from(error: symarc::Error) -> Self {
        if let ErrorKind::Io(kind @ io::ErrorKind::BrokenPipe) = error.kind() {
            return Self::Output(kind.into());
        }
        Self::Failed(with_advice(&error))
    }
}

/// The library knows no flags, so the advice about them is added here.
pub(crate) fn with_advice(error: &symarc::Error) -> String {
    match error.remedy() {
        Some(Remedy::PickCodeObject) => format!("{error} (give --gpu)"),
        Some(Remedy::PickBinary) => format!("{error} (give --binary-scope)"),
        Some(Remedy::Force) => format!("{error} (--force writes it all the same)"),
        Some(Remedy::Symbolize) => format!("{error} (`symarc symbolize` names them)"),
        _ => error.to_string(),
    }
}

/// Every other file goes through the library, whose errors name it.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
