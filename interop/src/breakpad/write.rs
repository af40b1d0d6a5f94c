//! Writes a Breakpad file.

use symarc_model::stream::{Function, FunctionSink, Provenance, Strings};
use symarc_model::{AddressRange, Addressing};

use super::body::Body;
use super::carried::Carried;
use crate::error::{Error, Result};
use crate::pieces::Cutter;
use crate::{Caveat, Written, module_records};

/// No linker puts a program of fixed addresses lower than this.
const LOWEST_FIXED_BASE: u64 = 0x8000;

/// The sink that writes a Breakpad `.sym` file. Names stay mangled. It has unwind records only if it
/// [carries](Self::carrying) another file's.
///
/// ```
/// use symarc_interop::{BreakpadWriter, read_perf_map};
/// use symarc_model::stream::FunctionSource;
///
/// let writer = BreakpadWriter::with_base_address(0x400000);
/// let written = read_perf_map(b"401000 40 main\n")?.stream_into(writer)?;
/// assert!(written.bytes.ends_with(b"FUNC 1000 40 0 main\n"));
/// # Ok::<(), symarc_interop::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct BreakpadWriter {
    base_address: Option<u64>,
    carried: Carried,
    /// What has been added to the addresses of the file whose records are carried.
    shift: u64,
    cutter: Cutter,
    body: Body,
}

impl BreakpadWriter {
    /// A writer for a binary whose first segment is at this address. The default takes that from the
    /// stream's binary, or failing that takes 0.
    pub fn with_base_address(base_address: u64) -> Self {
        Self { base_address: Some(base_address), ..Self::default() }
    }

    /// A writer for some of the functions of the Breakpad file `original`, to whose addresses `shift`
    /// has been added. It keeps that file's `INFO` and `STACK` records, and what it says of those functions.
    pub fn carrying(original: &[u8], shift: u64) -> Result<Self, Error> {
        Ok(Self { carried: Carried::read(original)?, shift, ..Self::default() })
    }
}

impl FunctionSink for BreakpadWriter {
    type Output = Written;
    type Error = Error;

    fn add(&mut self, function: Function, strings: &Strings) -> Result<(), Error> {
        let AddressRange { low, high } = function.address;
        let [low, high] = [low, high].map(|address| address.saturating_sub(self.shift));
        if self.carried.keep(AddressRange { low, high }, strings.get(function.name)) {
            return Ok(());
        }
        self.cutter.add(function, strings, |piece| self.body.add(piece))
    }

    fn finish(mut self, provenance: Provenance, strings: &Strings) -> Result<Written, Error> {
        self.cutter.finish(|piece| self.body.add(piece))?;
        let mut binary = provenance.binary;
        let stated_base = self.base_address.or(binary.base_address);
        let is_relative = binary.addressing == Addressing::Relative;
        let base = if is_relative { 0 } else { stated_base.unwrap_or(0) };
        binary.base_address = if is_relative { stated_base } else { Some(base) };
        if let Some(lowest) = self.body.lowest_address.filter(|&low| low < base) {
            let message = format_args!("the function at {lowest:#x} lies below the base address");
            return Err(Error::malformed(message));
        }

        self.body.check_repeated_names(strings)?;
        let mut bytes = Vec::new();
        module_records::write(&mut bytes, &binary)?;
        bytes.extend(&self.carried.info);
        let is_exact = self.body.write(&mut bytes, base, &self.carried, strings);
        let function_count = self.body.function_count + self.carried.write_publics(&mut bytes);
        bytes.extend(&self.carried.stack);

        let mut losses = self.cutter.losses;
        losses.add_if(!is_exact, "line breaks and bytes that are not UTF-8, in names");
        losses.add_if(module_records::drop_folder_of(&binary), "the binary's folder");
        let mut caveats = losses.into_caveats();
        let may_be_fixed = self.body.lowest_address >= Some(LOWEST_FIXED_BASE);
        if stated_base.is_none() && !is_relative && may_be_fixed {
            caveats.push(Caveat::UnknownBase);
        }
        if !binary.module_id().has_debug_id() {
            caveats.push(Caveat::NoBuildId);
        }
        Ok(Written { bytes, function_count, caveats })
    }
}
