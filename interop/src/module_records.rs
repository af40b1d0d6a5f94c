//! Breakpad's `MODULE` record and the `INFO` records that say what binary a file is for. A GSYM file of
//! ours has them too.
//!
//! | `INFO` | says | is written by |
//! |---|---|---|
//! | `CODE_ID` | the [code id](symarc_model::ModuleId) | every tool |
//! | `BASE_ADDRESS` | what the file's addresses count from | us |
//! | `NO_BUILD_ID` | that an ELF file's debug id is only a hash of its first code | us |

use std::io::Write;

use bstr::ByteSlice;
use hex::FromHex;
use symarc_model::{Addressing, Binary, ModuleId, Text};

use crate::debug_id::{Guid, build_id_of};
use crate::error::Result;
use crate::fields::write_text;
use crate::lines::{Line, Lines, number};

const UNKNOWN: &[u8] = b"unknown";

/// The architectures that we and Breakpad call differently: our name, and then theirs.
const ARCHITECTURES: &[(&[u8], &[u8])] = &[
    (b"", UNKNOWN),
    (b"aarch64", b"arm64"),
    (b"powerpc", b"ppc"),
    (b"powerpc64", b"ppc64"),
    (b"riscv32", b"riscv"),
];

/// What the records so far have said.
#[derive(Default)]
pub(crate) struct ModuleRecords {
    module: Option<Module>,
    code_id: Text,
    pub(crate) base_address: Option<u64>,
    lacks_build_id: bool,
}

/// The fields of a `MODULE` record.
#[derive(PartialEq)]
pub(crate) struct Module {
    system: Text,
    architecture: Text,
    debug_id: Text,
    name: Text,
}

impl Module {
    /// Reads what follows `MODULE`.
    pub(crate) fn read(mut line: Line<'_>) -> Result<Self> {
        let (system, architecture) = (line.word(), line.word());
        let id = line.peek();
        if id.is_empty() || !id.iter().all(u8::is_ascii_hexdigit) {
            return Err(line.expected("a debug id in hex"));
        }
        line.word();
        let ours = ARCHITECTURES.iter().find(|&&(_, theirs)| theirs == architecture);
        Ok(Self {
            system: system.into(),
            architecture: ours.map_or(architecture, |&(ours, _)| ours).into(),
            debug_id: id.into(),
            name: if line.rest() == UNKNOWN { Text::default() } else { line.rest().into() },
        })
    }
}

impl ModuleRecords {
    /// Reads those that stand before any other record.
    pub(crate) fn at_start_of(text: &[u8]) -> Result<Self> {
        let (mut this, mut lines) = (Self::default(), Lines::new(text));
        while let Some(start) = lines.next()? {
            let mut line = start;
            match line.word() {
                // The reader of the whole file counts an odd line.
                _ if start.refuse_nul().is_err() => {}
                b"MODULE" if let Ok(module) = Module::read(line) => {
                    this.set_module(module, start)?
                }
                b"INFO" => _ = this.read_info(line)?,
                _ => break,
            }
        }
        Ok(this)
    }

    /// The records after another binary's `MODULE` would name this one's addresses wrongly.
    pub(crate) fn set_module(&mut self, module: Module, line: Line<'_>) -> Result<()> {
        match &self.module {
            Some(known) if *known != module => return Err(line.expected("only one MODULE record")),
            _ => self.module = Some(module),
        }
        Ok(())
    }

    /// Reads what follows `INFO`, and says whether that is one of these records.
    pub(crate) fn read_info(&mut self, mut line: Line<'_>) -> Result<bool> {
        match line.word() {
            b"CODE_ID" => self.code_id = line.rest().into(),
            b"BASE_ADDRESS" => self.base_address = Some(line.hex("an address")?),
            b"NO_BUILD_ID" => self.lacks_build_id = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A reader adds the base address to the file's addresses, if it is stated.
    pub(crate) fn into_binary(self) -> Binary {
        let mut binary = Binary::default();
        binary.base_address = self.base_address;
        if self.base_address.is_none() {
            binary.addressing = Addressing::Relative;
        }
        let Some(Module { system, architecture, debug_id, name }) = self.module else {
            binary.build_id = code_id_in_hex(&self.code_id).unwrap_or_default().into();
            return binary;
        };
        (binary.path, binary.architecture) = (name.clone(), architecture);
        let id = ModuleId { name, system, debug_id, code_id: self.code_id };
        if !self.lacks_build_id {
            binary.build_id = build_id(&id).into();
        }
        binary.set_module_id(id);
        binary
    }
}

/// The nearest to a build id that the records have, in lower-case hex.
fn build_id(module: &ModuleId) -> String {
    let is_of = |system: &str| module.system.eq_ignore_ascii_case(system.as_bytes());
    let id = module.debug_id.to_str_lossy().to_ascii_lowercase();
    // On Windows the code id is a time stamp and a size, and the debug id is what tells builds apart.
    if !is_of("windows")
        && let Some(code_id) = code_id_in_hex(&module.code_id)
    {
        return code_id;
    }
    match id.get(..32).and_then(|digits| Guid::from_hex(digits).ok()) {
        _ if !module.has_debug_id() => String::new(),
        _ if is_of("windows") => id,
        Some(_) if is_of("mac") || is_of("ios") => id[..32].to_owned(),
        Some(guid) if number(&id.as_bytes()[32..], 16).unwrap_or(0) == 0 => build_id_of(guid),
        _ => id,
    }
}

fn code_id_in_hex(code_id: &[u8]) -> Option<String> {
    let bytes = hex::decode(Line::new(code_id, 0).peek()).ok()?;
    (!bytes.is_empty()).then(|| hex::encode(bytes))
}

/// An archive's texts may be anything, so a field that could not be read back is left out.
pub(crate) fn write(out: &mut Vec<u8>, binary: &Binary) -> Result<()> {
    let mut id = binary.module_id();
    if !id.debug_id.iter().all(u8::is_ascii_hexdigit) {
        id.debug_id = ModuleId::debug_id_of(b"");
    }
    let theirs = ARCHITECTURES.iter().find(|&&(ours, _)| ours == &*binary.architecture);
    let architecture = theirs.map_or(&*binary.architecture, |&(_, theirs)| theirs);
    let [system, architecture] = [&*id.system, architecture]
        .map(|word| if word.iter().all(u8::is_ascii_graphic) { word } else { UNKNOWN }.as_bstr());
    let name = id.name.trim_ascii();

    write!(out, "MODULE {system} {architecture} {} ", id.debug_id.as_bstr())?;
    write_text(out, if name.is_empty() { UNKNOWN } else { name });
    if !id.code_id.trim_ascii().is_empty() {
        out.extend(b"INFO CODE_ID ");
        write_text(out, &id.code_id);
    }
    if let Some(base_address) = binary.base_address {
        writeln!(out, "INFO BASE_ADDRESS {base_address:x}")?;
    }
    if binary.build_id.is_empty() && id.has_debug_id() {
        writeln!(out, "INFO NO_BUILD_ID")?;
    }
    Ok(())
}

/// Whether the records leave out a part of the binary's path.
pub(crate) fn drop_folder_of(binary: &Binary) -> bool {
    binary.path.contains(&b'/') && binary.path != binary.name
}
