//! What the library has to say when it can go on.

use std::fmt;
use std::path::{Path, PathBuf};

use symarc_model::printable;

use crate::error::path_bytes;

/// Something that did not stop the work, but that its user should know.
///
/// ```
/// use symarc::{Loader, Source, WarningKind};
///
/// let (sender, kinds) = std::sync::mpsc::channel();
/// let loader = Loader::new().on_warning(move |warning| sender.send(warning.kind()).unwrap());
/// loader.load(Source::from_bytes("a.json", br#"{"symbols": [], "colour": "red"}"#))?;
/// assert_eq!(kinds.try_recv(), Ok(WarningKind::Skipped));
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub(crate) kind: WarningKind,
    pub(crate) path: PathBuf,
    pub(crate) message: String,
    /// The things that its message says a conversion drops, if it lists any.
    pub(crate) dropped: Vec<String>,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// An archive holds keys or class versions that this release does not know, or a text file has
    /// lines that cannot be used.
    Skipped,
    /// A binary has no debug information, so there are names but no lines.
    NoDebugInfo,
    /// A file that holds some of a binary's debug information is missing, or of another build.
    MissingFile,
    /// Some of a binary's debug information is damaged, or one of its offload bundles.
    Damaged,
    /// An index could not be stored in the cache.
    Cache,
    /// The memory budget is too small for an index, which is built again and again or kept on top of it.
    Budget,
    /// A process's module could not be opened, so its addresses have no frames.
    UnreadableModule,
    /// A file holds the symbols of several binaries, whose own addresses overlap.
    MixedModules,
    /// A filter matches nothing, or cannot do what it says on this source.
    Filter,
    /// Something that a later release of `symarc-extract` warns of, and this crate has no kind for.
    Other,
    /// A causal profile has sampled frames that its table, or its index, leaves out.
    SampledFrames,
    /// A conversion leaves out something that the other format cannot hold.
    Dropped,
    /// A file is cut off, and only its whole parts were taken.
    Salvaged,
    /// Causal profiles with different root keys were merged.
    MixedProfiles,
    /// The kernel hides its symbols' addresses, so its code has no names.
    HiddenKernel,
    /// A process's perf map is not its own, cannot be read, or has lines that are no entries. Or its
    /// jitdump is damaged.
    PerfMap,
    /// A debuginfod server cannot be asked, or has sent a wrong file.
    Server,
    /// A list of names has neither sizes nor local symbols, so each name has only its first byte.
    OnlyExported,
    /// A text file's last line has no ending, so it may be cut off.
    NoLineEnding,
    /// Addresses that count from a binary's base were taken for the binary's own.
    RelativeAddresses,
    /// Inputs repeat the experiments or samples of a run, or a module of a store, which count once.
    RepeatedInput,
    /// An output has replaced a different file inside an input folder.
    Replaced,
    /// Causal profiles have no experiments or no baseline, so they give no speed-ups.
    TooLittleData,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, path: &Path, message: impl fmt::Display) -> Self {
        Self { kind, path: path.to_owned(), message: message.to_string(), dropped: Vec::new() }
    }

    /// The lint refuses to let a warning that exists today end up as [`WarningKind::Other`].
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(crate) fn from_extraction(path: &Path, warning: &symarc_extract::Warning) -> Self {
        use symarc_extract::Warning::*;
        let kind = match warning {
            NoDebugInfo => WarningKind::NoDebugInfo,
            WrongDebugFile { .. } | MissingSharedFile(_) | MissingSplitUnits { .. } => {
                WarningKind::MissingFile
            }
            DamagedUnit { .. } | DamagedTable { .. } => WarningKind::Damaged,
            _ => WarningKind::Other,
        };
        Self::new(kind, path, warning)
    }

    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// The file or folder that it is about.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", printable(path_bytes(&self.path)), printable(self.message.as_bytes()))
    }
}
