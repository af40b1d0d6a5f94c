//! Writes a Breakpad file.

use symarc_model::stream::{Function, FunctionSink, Provenance, Strings};

use super::body::Body;
use super::module_record;
use crate::debug_id::Module;
use crate::error::{Error, Result};
use crate::pieces::Cutter;
use crate::{Caveat, Symbols, Written};

/// No linker puts a program of fixed addresses lower than this.
const LOWEST_FIXED_BASE: u64 = 0x8000;

/// The sink that writes a Breakpad `.sym` file. Names stay mangled, and there are no unwind records.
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
    module: Option<Module>,
    cutter: Cutter,
    body: Body,
}

impl BreakpadWriter {
    /// A writer for a binary whose first segment is at this address. The default takes that from the
    /// stream's segments, or failing those takes 0.
    pub fn with_base_address(base_address: u64) -> Self {
        Self { base_address: Some(base_address), ..Self::default() }
    }

    /// A writer that keeps the system, the ids and the base address that `symbols` were read with.
    pub fn like(symbols: &Symbols) -> Self {
        Self { module: symbols.module.clone(), ..Self::default() }
    }
}

impl FunctionSink for BreakpadWriter {
    type Output = Written;
    type Error = Error;

    fn add(&mut self, function: Function, strings: &Strings) -> Result<(), Error> {
        self.cutter.add(function, strings, |piece| self.body.add(piece))
    }

    fn finish(mut self, provenance: Provenance, strings: &Strings) -> Result<Written, Error> {
        self.cutter.finish(|piece| self.body.add(piece))?;
        let Provenance { binary, segments, .. } = provenance;
        let base = self.base_address.or(segments.first().map(|first| first.address.low));
        let is_base_known = base.is_some() || self.module.is_some();
        let module =
            self.module.unwrap_or_else(|| module_record::linux_module(&binary, base.unwrap_or(0)));
        let base_address = module.base_address.unwrap_or(0);
        if let Some(lowest) = self.body.lowest_address.filter(|&low| low < base_address) {
            let message = format_args!("the function at {lowest:#x} lies below the base address");
            return Err(Error::malformed(message));
        }

        self.body.check_repeated_names(strings)?;
        let mut bytes = Vec::new();
        module_record::write(&mut bytes, &module, &binary)?;
        let is_exact = self.body.write(&mut bytes, base_address, strings);

        let mut losses = self.cutter.losses;
        losses.add_if(!is_exact, "line breaks and bytes that are not UTF-8, in names");
        losses.add_if(binary.path.contains(&b'/'), "the binary's folder");
        let mut caveats = losses.into_caveats();
        if !is_base_known && self.body.lowest_address >= Some(LOWEST_FIXED_BASE) {
            caveats.push(Caveat::UnknownBase);
        }
        if module.debug_id.bytes().all(|digit| digit == b'0') {
            caveats.push(Caveat::NoBuildId);
        }
        Ok(Written { bytes, function_count: self.body.function_count, caveats })
    }
}
