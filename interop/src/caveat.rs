//! What a reader or a writer has to say when it can go on.

use std::fmt;

/// Something that did not stop a file from being read or written, but that its user should know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caveat {
    /// Every address of a list is 0, so it gives no symbols. The kernel does that to kallsyms.
    HiddenAddresses,
    /// `nm` listed several files, such as an archive's members. Each has addresses of its own.
    SeveralFiles,
    /// A list has no sizes and no local symbols, so a name also covers the local code after it.
    OnlyExported,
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
                "it has no sizes and no local symbols, so local code gets the name before it; \
                 `nm -S` gives sizes",
            ),
        }
    }
}
