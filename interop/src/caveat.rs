//! What a reader or a writer has to say when it can go on.

use std::fmt;

/// What [`Caveat::Dropped`] calls Breakpad's `STACK` records.
pub const UNWIND_RECORDS: &str = "unwind records";

/// Something that did not stop a file from being read or written, but that its user should know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caveat {
    /// Every address of a list is 0, so it gives no symbols. The kernel does that to kallsyms.
    HiddenAddresses,
    /// `nm` listed several files, such as an archive's members. Each has addresses of its own.
    SeveralFiles,
    /// A list has no sizes and no local symbols, so nothing tells where a function ends.
    OnlyExported,
    /// The input has these things, which the result has no place for. Their names are for people.
    Dropped(Vec<&'static str>),
    /// Breakpad counts from the binary's first segment, and the source does not say where that is.
    UnknownBase,
    /// Breakpad's tools find a file by its binary's id, and the source has none.
    NoBuildId,
    /// The last line has no ending. An editor may have saved it so, or the file may be cut off.
    NoLineEnding,
    /// The addresses count from a base that is not known, and the format passes them for the binary's own.
    RelativeAddresses,
    /// The file ends within a record, which is left out. Its writer may still run, or was killed.
    CutRecord {
        /// Where that record starts.
        offset: u64,
    },
    /// A listing has binaries' mappings, but lacks the maps that the profiler ends it with, or their end.
    CutListing,
    /// Lines of a text file were left out, whole or in part, because they cannot be used.
    OddLines {
        /// How many.
        count: u64,
        /// The place and the fault of the first, for people.
        first: String,
    },
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HiddenAddresses => f.write_str(
                "every address is 0; the kernel hides them unless kernel.kptr_restrict allows them",
            ),
            Self::SeveralFiles => {
                f.write_str("it lists several files, whose addresses a lookup does not tell apart")
            }
            Self::OnlyExported => f.write_str(
                "it has no sizes and no local symbols, so each name has only its first byte; \
                 `nm -S` gives sizes",
            ),
            Self::Dropped(things) => write!(f, "the conversion drops: {}", things.join("; ")),
            Self::UnknownBase => f.write_str(
                "the binary's base address is not known, so 0 is taken, \
                 which is wrong for a program that is not position-independent",
            ),
            Self::NoBuildId => {
                f.write_str("there is no build id, so the MODULE record's id is all zeros")
            }
            Self::NoLineEnding => f.write_str(
                "its last line has no ending, so the file may be cut off, and that line wrong",
            ),
            Self::RelativeAddresses => f.write_str(
                "its addresses count from the binary's base address, which is not known, but will be \
                 taken for the binary's own; that is right only for a position-independent ELF file",
            ),
            Self::CutRecord { offset } => {
                write!(f, "it ends within the record at byte {offset}, which is left out")
            }
            Self::CutListing => f.write_str(
                "it ends before the `[stack]` line of its process's maps, so it seems cut off, \
                 and may lack symbols and binaries",
            ),
            Self::OddLines { count: 1, first } => {
                write!(f, "left out what cannot be used of 1 line, at {first}")
            }
            Self::OddLines { count, first } => {
                write!(f, "left out what cannot be used of {count} lines, first at {first}")
            }
        }
    }
}

/// The things that have been dropped so far, each named once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Losses(Vec<&'static str>);

impl Losses {
    pub(crate) fn add(&mut self, thing: &'static str) {
        if !self.0.contains(&thing) {
            self.0.push(thing);
        }
    }

    pub(crate) fn add_if(&mut self, is_dropped: bool, thing: &'static str) {
        if is_dropped {
            self.add(thing);
        }
    }

    pub(crate) fn into_caveats(mut self) -> Vec<Caveat> {
        self.0.sort_unstable();
        if self.0.is_empty() { Vec::new() } else { vec![Caveat::Dropped(self.0)] }
    }
}
