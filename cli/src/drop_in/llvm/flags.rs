//! llvm-symbolizer's flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, ValueEnum};
use symarc::ExtractOptions;

use super::request::parse_number;
use crate::budgets::SYMBOL_BUDGET;
use symarc::BinaryName;

pub(crate) const NAME: &str = "llvm-symbolizer";

/// Stand in for llvm-symbolizer; a link of that name does the same
///
/// A request is `[CODE|DATA] [FILE|BUILDID:HEX] ADDRESS`. An address is in decimal, or in hex after
/// 0x. With no request given, each line of standard input is one.
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    version,
    disable_version_flag = true,
    after_help = "\
Examples:
  symarc llvm-symbolizer --obj app 0x21f0
  ln -s \"$(command -v symarc)\" ~/bin/llvm-symbolizer
  ASAN_SYMBOLIZER_PATH=~/bin/llvm-symbolizer ./app"
)]
pub(crate) struct Args {
    /// The requests
    #[arg(value_name = "REQUEST")]
    pub(super) words: Vec<OsString>,
    /// The binary for all requests, or any other file of symbols
    #[arg(short = 'e', long, alias = "exe", value_name = "FILE")]
    obj: Option<PathBuf>,
    /// The build id of the binary for all requests
    #[arg(long, value_name = "HEX", conflicts_with = "obj", value_parser = by_build_id)]
    build_id: Option<BinaryName>,
    /// Copy standard input with its symbolizer markup rewritten
    #[arg(long, conflicts_with = "words")]
    pub(super) filter_markup: bool,
    /// How answers are printed
    #[arg(long, value_name = "STYLE", default_value = "LLVM")]
    pub(super) output_style: Style,
    /// Print each address before its answer
    #[arg(short, long, alias = "print-address")]
    pub(super) addresses: bool,
    /// Print each frame on one line, or JSON with indentation
    #[arg(short, long)]
    pub(super) pretty_print: bool,
    /// Print each part of a frame on a line of its own, and where its function starts
    #[arg(long)]
    pub(super) verbose: bool,
    /// Print files without their folders
    #[arg(short = 's', long)]
    pub(super) basenames: bool,
    /// Print files without the compilation directory
    #[arg(long, overrides_with = "basenames")]
    relativenames: bool,
    /// For code that has no line, print the last line before it, marked as approximate
    #[arg(long)]
    pub(super) skip_line_zero: bool,
    /// Which names to print
    #[arg(short, long, value_name = "KIND", default_value = "linkage")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "linkage")]
    pub(super) functions: Functions,
    /// Whether to print the frames of inlined functions
    #[arg(short, long, alias = "inlining", value_name = "BOOL", default_value_t = true)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    inlines: bool,
    /// The same as --inlines=false
    #[arg(long, overrides_with = "inlines")]
    no_inlines: bool,
    /// Whether to demangle names
    #[arg(short = 'C', long, value_name = "BOOL", default_value_t = true)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    demangle: bool,
    /// The same as --demangle=false
    #[arg(long, overrides_with = "demangle")]
    no_demangle: bool,
    /// Subtract this from each address
    #[arg(long, value_name = "OFFSET", default_value = "0", value_parser = number)]
    adjust_vma: u64,
    /// List an AArch64 variable at the address in its symbol, with the tag that HWASan gave it
    #[arg(long, overrides_with = "untag_addresses")]
    no_untag_addresses: bool,
    /// List it without that tag, which is the default
    #[arg(long)]
    untag_addresses: bool,
    /// Look for debug files here too
    #[arg(long, alias = "fallback-debug-path", value_name = "DIR")]
    debug_file_directory: Vec<PathBuf>,
    /// Look for split DWARF in this package, in place of BINARY.dwp
    #[arg(long, value_name = "FILE")]
    dwp: Option<PathBuf>,
    /// Ask the servers that $DEBUGINFOD_URLS names, which is the default
    #[arg(long, overrides_with = "no_debuginfod")]
    debuginfod: bool,
    /// Ask no debuginfod server
    #[arg(long)]
    pub(super) no_debuginfod: bool,
    /// Keep at most this much of the binaries in memory, or 64 MiB if that is more
    #[arg(long, value_name = "BYTES", value_parser = number)]
    cache_size: Option<u64>,
    /// Print symarc's version
    #[arg(short = 'v', long, action = ArgAction::Version)]
    version: (),
    /// The sanitizers pass this, but it means nothing for ELF
    #[arg(long, value_name = "ARCH", hide = true)]
    default_arch: Option<String>,
    /// For ELF, llvm-symbolizer takes the base that addresses are relative to for 0
    #[arg(long, hide = true)]
    relative_address: bool,
    /// Nothing is colored, and the colors of a text with markup pass as they are
    #[arg(long, value_name = "WHEN", num_args = 0..=1, require_equals = true, hide = true)]
    color: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
#[value(rename_all = "UPPER")]
pub(super) enum Style {
    Llvm,
    Gnu,
    Json,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Functions {
    None,
    Short,
    Linkage,
}

impl Args {
    /// The binary for all requests, if the flags name one.
    pub(super) fn module(&self) -> Option<BinaryName> {
        self.obj.clone().map(BinaryName::Path).or_else(|| self.build_id.clone())
    }

    pub(super) fn extract_options(&self) -> ExtractOptions {
        let folders = self.debug_file_directory.iter();
        let options = ExtractOptions::default().keep_tags(self.no_untag_addresses);
        let options = self.dwp.iter().fold(options, ExtractOptions::package);
        folders.fold(options, |options, folder| options.debug_dir(folder))
    }

    /// The options for frames, if those need what the binary's usual index does not keep.
    pub(super) fn special_options(&self) -> Option<ExtractOptions> {
        let special = self
            .extract_options()
            .short_names(self.functions == Functions::Short)
            .relative_paths(self.relativenames)
            .skip_line_zero(self.skip_line_zero);
        (special != self.extract_options()).then_some(special)
    }

    pub(super) fn memory_budget(&self) -> usize {
        // llvm-symbolizer always keeps the binary in use. With less, we would read that again and again.
        const LEAST: usize = 64 << 20;
        self.cache_size
            .map_or(SYMBOL_BUDGET, |bytes| bytes.try_into().unwrap_or(usize::MAX).max(LEAST))
    }

    pub(super) fn wants_inlines(&self) -> bool {
        self.inlines && !self.no_inlines
    }

    pub(super) fn wants_demangling(&self) -> bool {
        self.demangle && !self.no_demangle
    }

    /// The binary's own address for that of a request.
    pub(super) fn in_binary(&self, address: u64) -> u64 {
        address.wrapping_sub(self.adjust_vma)
    }
}

/// llvm-symbolizer takes a long flag with one dash too, as pprof gives `-demangle=false`. It also
/// takes flags from a variable.
pub(in crate::drop_in) fn respelled_flags(given: Vec<OsString>) -> Vec<OsString> {
    let command = <Args as clap::Args>::augment_args(clap::Command::new(NAME));
    let long_names = Vec::from_iter(command.get_arguments().flat_map(|flag| {
        flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default())
    }));
    let respell = |word: OsString| {
        let text = word.to_string_lossy();
        let name = text.strip_prefix('-').and_then(|flag| flag.split('=').next());
        if !name.is_some_and(|name| long_names.contains(&name)) {
            return word;
        }
        OsString::from_iter([OsString::from("-"), word])
    };
    let preset = std::env::var("LLVM_SYMBOLIZER_OPTS").unwrap_or_default();
    preset.split_whitespace().map(OsString::from).chain(given).map(respell).collect()
}

fn by_build_id(hex: &str) -> Result<BinaryName, symarc::Error> {
    symarc::parse_build_id(hex).map(BinaryName::BuildId)
}

fn number(text: &str) -> Result<u64, &'static str> {
    parse_number(text.as_bytes()).ok_or("expected a number")
}
