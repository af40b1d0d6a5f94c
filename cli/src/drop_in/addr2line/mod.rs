//! GNU `addr2line`, as its manual in binutils describes it.

mod request;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use symarc::{AddressRange, BinaryName, ExtractOptions, Frame, NameCache, Source};

use super::client::{base_name, serve, write_text};
use super::clones::name_in_dwarf;
use super::modules::{Code, Modules, Prepared};
use crate::budgets::{NAME_BUDGET, SYMBOL_BUDGET};
use crate::failure::{Failure, Outcome};
use request::Request;

pub(super) const NAME: &str = "addr2line";

/// The architectures whose addresses are printed with 8 digits, and not 16.
const NARROW: [&str; 5] = ["x86", "arm", "mips", "powerpc", "riscv32"];

/// Stand in for GNU addr2line; a link of that name does the same
///
/// Addresses are in hex, or SYMBOL+OFFSET. With none given, each line of standard input is one.
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    version,
    disable_version_flag = true,
    infer_long_args = true,
    after_help = "\
Examples:
  symarc addr2line -Cfie app 0x21f0
  ln -s \"$(command -v symarc)\" ~/bin/addr2line"
)]
pub(crate) struct Args {
    /// The addresses
    #[arg(value_name = "ADDRESS")]
    words: Vec<OsString>,
    /// The binary, or any other file of symbols
    #[arg(short, long, value_name = "FILE", default_value = "a.out")]
    exe: PathBuf,
    /// Take each address for an offset in this section
    #[arg(short = 'j', long, value_name = "NAME")]
    section: Option<String>,
    /// The binary's format, such as elf64-x86-64; its content decides
    #[arg(short = 'b', long, value_name = "FORMAT", value_parser = elf_format)]
    target: Option<String>,
    /// Print each address before its answer
    #[arg(short, long)]
    addresses: bool,
    /// Print the functions' names
    #[arg(short, long)]
    functions: bool,
    /// Print the frames that the code is inlined into as well
    #[arg(short, long)]
    inlines: bool,
    /// Demangle the names
    #[arg(short = 'C', long, value_name = "STYLE", value_parser = ["auto", "gnu-v3", "rust"])]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "auto")]
    demangle: Option<String>,
    /// Bound the work of demangling, which is always so
    #[arg(short = 'R', long, alias = "recursion-limit")]
    recurse_limit: bool,
    /// Has no effect: demangling stays bounded
    #[arg(short = 'r', long, alias = "no-recursion-limit")]
    no_recurse_limit: bool,
    /// Print each frame on one line
    #[arg(short, long)]
    pretty_print: bool,
    /// Print files without their folders
    #[arg(short = 's', long)]
    basenames: bool,
    /// Print symarc's version
    #[arg(short = 'v', visible_short_alias = 'V', long, action = clap::ArgAction::Version)]
    version: (),
}

struct Printer<'a> {
    args: &'a Args,
    /// What the addresses are offsets in.
    section: Option<AddressRange>,
    names: NameCache,
}

pub(crate) fn run(args: &Args, out: &mut dyn Write) -> Outcome {
    let mut modules = Modules::new(ExtractOptions::default(), SYMBOL_BUDGET, true);
    let name = BinaryName::Path(args.exe.clone());
    modules.prepare(&name, &[]).map_err(|_| Failure::No)?;

    let section =
        args.section.as_ref().map(|name| Source::open(&args.exe)?.section_addresses(name));
    let printer =
        Printer { args, section: section.transpose()?, names: NameCache::new(NAME_BUDGET) };
    let mut answer = |requests: &[Request], out: &mut dyn Write| {
        let addresses = requests.iter().filter_map(Request::address_to_read);
        let addresses = Vec::from_iter(addresses.filter_map(|given| printer.in_binary(given)));
        let module = modules.prepare(&name, &addresses).map_err(|_| Failure::No)?;
        Ok(requests.iter().try_for_each(|request| printer.answer(request, &module, out))?)
    };
    if args.words.is_empty() {
        return serve(Request::parse, answer, out);
    }
    answer(
        &Vec::from_iter(args.words.iter().map(|word| Request::parse(word.as_encoded_bytes()))),
        out,
    )
}

/// With another format, such as `binary`, addr2line would not read the file as ELF.
fn elf_format(name: &str) -> Result<String, &'static str> {
    let is_elf =
        name.starts_with("elf32-") || name.starts_with("elf64-") || name.contains("-linux");
    if is_elf || name == "default" { Ok(name.to_owned()) } else { Err("only ELF formats are read") }
}

impl Printer<'_> {
    /// The binary's own address for that of a request.
    fn in_binary(&self, given: u64) -> Option<u64> {
        let Some(section) = self.section else { return Some(given) };
        section.low.checked_add(given).filter(|&address| address < section.high)
    }

    fn answer(&self, request: &Request, module: &Prepared, out: &mut dyn Write) -> io::Result<()> {
        let address = match request {
            Request::Address(address) => Some(*address),
            Request::Symbol { name, offset } => module
                .symbols_named(name)
                .next()
                .map(|symbol| symbol.address.low.wrapping_add(*offset)),
        };
        if self.args.addresses {
            let is_narrow = NARROW.iter().any(|name| name.as_bytes() == module.architecture());
            let (address, end) =
                (address.unwrap_or(0), if self.args.pretty_print { ": " } else { "\n" });
            match is_narrow {
                true => write!(out, "{:#010x}{end}", address as u32)?,
                false => write!(out, "{address:#018x}{end}")?,
            }
        }

        let own = match request {
            Request::Address(given) => self.in_binary(*given),
            Request::Symbol { .. } => address,
        };
        let Some(code) = own.and_then(|address| module.at(address)) else {
            if self.args.functions {
                out.write_all(if self.args.pretty_print { b"?? " } else { b"??\n" })?;
            }
            return out.write_all(b"??:0\n");
        };
        let count = if self.args.inlines { code.frames.len() } else { 1 };
        for (position, frame) in code.frames[..count].iter().enumerate() {
            if self.args.pretty_print && position > 0 {
                out.write_all(b" (inlined by) ")?;
            }
            if self.args.functions {
                self.write_function(frame, out)?;
            }
            self.write_place(frame, &code, out)?;
        }
        Ok(())
    }

    fn write_function(&self, frame: &Frame<'_>, out: &mut dyn Write) -> io::Result<()> {
        let name = name_in_dwarf(frame);
        match self.args.demangle {
            Some(_) => self.names.with_readable_name(name, |name| write_text(name, out))?,
            None => write_text(name, out)?,
        }
        out.write_all(if self.args.pretty_print { b" at " } else { b"\n" })
    }

    fn write_place(
        &self,
        frame: &Frame<'_>,
        code: &Code<'_>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        // addr2line knows nothing of a stub, and by this answer its clients turn to their own names.
        if frame.function.ends_with(b"@plt") {
            return out.write_all(b"??:0\n");
        }
        write_text(if self.args.basenames { base_name(frame.file) } else { frame.file }, out)?;
        // It repeats the innermost frame's discriminator in the frames around it.
        match (frame.line, code.frames[0].discriminator) {
            (0, _) => writeln!(out, ":?"),
            (line, 0) => writeln!(out, ":{line}"),
            (line, discriminator) => writeln!(out, ":{line} (discriminator {discriminator})"),
        }
    }
}
