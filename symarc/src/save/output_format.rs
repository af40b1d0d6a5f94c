//! The formats that can be written.

use std::fmt;

use symarc_formats::Format;

/// One of our formats, or one of other tools' that we write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OutputFormat {
    /// An archive or an index.
    Own(Format),
    /// LLVM's GSYM.
    Gsym,
    /// A Breakpad `.sym` file.
    Breakpad,
    /// A causal profile as the profiler's `.coz` text.
    Coz,
}

impl OutputFormat {
    /// Its file extension, which is also its name: that of a [`Format`], `gsym`, `sym` or `coz`.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Own(format) => format.extension(),
            Self::Gsym => "gsym",
            Self::Breakpad => "sym",
            Self::Coz => "coz",
        }
    }

    /// The format with this extension, in upper or lower case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        let mut foreign = [Self::Gsym, Self::Breakpad, Self::Coz].into_iter();
        let foreign = foreign.find(|format| format.extension().eq_ignore_ascii_case(extension));
        foreign.or(Format::from_extension(extension).map(Self::Own))
    }
}

impl From<Format> for OutputFormat {
    fn from(format: Format) -> Self {
        Self::Own(format)
    }
}

impl fmt::Display for OutputFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.extension())
    }
}
