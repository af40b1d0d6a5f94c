//! Tells what some bytes are, by how they start.

use symarc_extract::{is_elf, is_offload_bundle};
use symarc_formats::Index;

use super::Compression;

/// How many of the first bytes are looked at. A list has no magic, and shows in its first lines.
pub(super) const HEAD_SIZE: usize = 4096;

/// What a [`Source`](crate::Source) holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SourceKind {
    /// A program, a library, a debug file or a GPU code object.
    Elf,
    /// A file of GPU code objects for several targets: bundles, or a kpack archive.
    OffloadBundle,
    /// A `.symidx` file.
    Index,
    /// Anything else, which reading will show to be an archive or not.
    Archive,
    /// LLVM's GSYM.
    Gsym,
    /// A Breakpad `.sym` file.
    Breakpad,
    /// Sentry's SymCache.
    SymCache,
    /// Lines of addresses and names: `nm` output, `System.map`, kallsyms or a perf map.
    NameList,
    /// A causal profile as `.coz` text, or as coz's JSON Lines.
    Coz,
    /// The causal profiler's `experiments-binary.txt` or `-scoped.txt`, with a table for each binary.
    Listing,
    /// perf's jitdump, in which a JIT compiler describes its functions.
    Jitdump,
}

impl SourceKind {
    /// Whether it is another tool's symbol file.
    pub(crate) fn is_foreign(self) -> bool {
        matches!(
            self,
            Self::Gsym | Self::Breakpad | Self::SymCache | Self::NameList | Self::Jitdump
        )
    }

    pub(crate) fn of(bytes: &[u8]) -> Self {
        let head = &bytes[..bytes.len().min(HEAD_SIZE)];
        if Compression::of(head).is_some() {
            // Such bytes could pass for a list's lines, and the archives' reader names them.
            Self::Archive
        } else if is_elf(head) {
            Self::Elf
        } else if is_offload_bundle(head) {
            Self::OffloadBundle
        } else if Index::has_magic(head) {
            Self::Index
        } else if symarc_interop::is_gsym(head) {
            Self::Gsym
        } else if symarc_interop::is_symcache(head) {
            Self::SymCache
        } else if symarc_interop::is_jitdump(head) {
            Self::Jitdump
        } else if symarc_interop::is_breakpad(head) {
            Self::Breakpad
        } else if symarc_interop::is_coz(head) {
            Self::Coz
        } else if symarc_interop::is_listing(head) {
            Self::Listing
        } else if symarc_interop::is_list(head) {
            Self::NameList
        } else {
            Self::Archive
        }
    }
}
