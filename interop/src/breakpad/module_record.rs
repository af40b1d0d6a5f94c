//! The `MODULE` record and the `INFO` records, which say what binary a file is for.

use std::io::Write;

use bstr::ByteSlice;
use hex::FromHex;
use symarc_model::Binary;

use super::fields::write_text;
use crate::debug_id::{Guid, Module, build_id_of, debug_id_of};
use crate::error::Result;
use crate::lines::{Line, number};

const UNKNOWN: &[u8] = b"unknown";

/// The architectures that we and Breakpad call differently: our name, and then theirs.
const ARCHITECTURES: &[(&[u8], &[u8])] = &[
    (b"", UNKNOWN),
    (b"aarch64", b"arm64"),
    (b"aarch64", b"arm64e"),
    (b"powerpc", b"ppc"),
    (b"powerpc64", b"ppc64"),
    (b"riscv32", b"riscv"),
];

/// Reads what follows `MODULE`.
pub(super) fn read_module(mut line: Line<'_>) -> Result<(Module, Binary)> {
    let (system, architecture) = (line.word(), line.word());
    let id = line.peek();
    if id.is_empty() || !id.iter().all(u8::is_ascii_hexdigit) {
        return Err(line.expected("a debug id in hex"));
    }
    line.word();
    let debug_id = id.to_str_lossy().to_ascii_uppercase();
    let module = Module { system: system.to_vec(), debug_id, ..Module::default() };

    let mut binary = Binary::default();
    let ours = ARCHITECTURES.iter().find(|&&(_, theirs)| theirs == architecture);
    binary.architecture = ours.map_or(architecture, |&(ours, _)| ours).into();
    if line.rest() != UNKNOWN {
        binary.path = line.rest().into();
    }
    Ok((module, binary))
}

/// Reads what follows `INFO`, and says whether that is a record that we keep.
pub(super) fn read_info(mut line: Line<'_>, module: &mut Module) -> Result<bool> {
    match line.word() {
        b"CODE_ID" => module.code_id = line.rest().to_vec(),
        b"BASE_ADDRESS" => module.base_address = Some(line.hex("an address")?),
        _ => return Ok(false),
    }
    Ok(true)
}

/// The nearest to a build id that the records have, in lower-case hex.
pub(super) fn build_id(module: &Module) -> String {
    let id = module.debug_id.to_ascii_lowercase();
    let guid = id.get(..32).and_then(|digits| Guid::from_hex(digits).ok());
    let is_zero = id.bytes().all(|digit| digit == b'0');
    // On Windows the code id is a time stamp and a size, and the debug id is what tells builds apart.
    if module.system.eq_ignore_ascii_case(b"windows") {
        return if is_zero { String::new() } else { id };
    }
    let code_id = Line::new(&module.code_id, 0).peek();
    if !code_id.is_empty() && hex::decode(code_id).is_ok() {
        return code_id.to_str_lossy().to_ascii_lowercase();
    }
    let is_apple =
        [&b"mac"[..], b"ios"].iter().any(|name| module.system.eq_ignore_ascii_case(name));
    match guid {
        _ if is_zero => String::new(),
        Some(_) if is_apple => id[..32].to_owned(),
        Some(guid) if number(&id.as_bytes()[32..], 16).unwrap_or(0) == 0 => build_id_of(guid),
        _ => id,
    }
}

/// The module of an ELF file.
pub(super) fn linux_module(binary: &Binary, base_address: u64) -> Module {
    let build_id = hex::decode(&*binary.build_id).unwrap_or_default();
    let code_id =
        if build_id.is_empty() { Vec::new() } else { binary.build_id.to_ascii_uppercase() };
    let debug_id = debug_id_of(&build_id).breakpad().to_string();
    Module { system: b"Linux".to_vec(), debug_id, code_id, base_address: Some(base_address) }
}

pub(super) fn write(out: &mut Vec<u8>, module: &Module, binary: &Binary) -> Result<()> {
    let theirs = ARCHITECTURES.iter().find(|&&(ours, _)| ours == &*binary.architecture);
    let architecture = theirs.map_or(&*binary.architecture, |&(_, theirs)| theirs);
    let is_word = architecture.iter().all(u8::is_ascii_graphic);
    let architecture = if is_word { architecture } else { UNKNOWN };
    let name = binary.path.rsplit_str("/").next().unwrap_or_default().trim_ascii();

    let (system, id) = (module.system.as_bstr(), &module.debug_id);
    write!(out, "MODULE {system} {} {id} ", architecture.as_bstr())?;
    write_text(out, if name.is_empty() { UNKNOWN } else { name });
    if !module.code_id.is_empty() {
        out.extend(b"INFO CODE_ID ");
        write_text(out, &module.code_id);
    }
    if let Some(base_address) = module.base_address {
        writeln!(out, "INFO BASE_ADDRESS {base_address:x}")?;
    }
    Ok(())
}
