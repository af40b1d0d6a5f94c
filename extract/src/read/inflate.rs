//! Inflates zlib and zstd streams whose inflated size a header claims.

use std::io::{self, BufRead, Read};

use bytes::Bytes;
use memmap2::MmapMut;
use zstd::zstd_safe::{self, DCtx, InBuffer, OutBuffer};

use crate::error::{Error, Result, damaged};

/// Deflate cannot pass 1,032 to 1. zstd can, but only on long runs such as an array of zeros.
const MAX_RATIO: u64 = 2048;
/// A section may inflate to this many mebibytes however well it is compressed.
pub(super) const SECTION_ALLOWANCE_MIB: u64 = 64;

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Zlib,
    Zstd,
}

/// Takes exactly `size` bytes from the `decoder` of the section `what`.
pub(crate) fn inflate(what: &str, mut decoder: impl Read, size: u64) -> Result<Bytes> {
    // Anonymous pages cost nothing until they are written, so a false size costs no memory. And
    // they go back to the system when they are freed.
    let mut output = MmapMut::map_anon(usize::try_from(size).unwrap_or(usize::MAX))
        .map_err(|_| Error::no_memory(size, what))?;
    // Only a hint. Inflating is the one step that no other thread can share, and with small pages
    // their faults are a good part of it.
    #[cfg(target_os = "linux")]
    let _ = output.advise(memmap2::Advice::HugePage);
    match fill(&mut decoder, &mut output) {
        Ok(true) => Ok(Bytes::from_owner(output)),
        Ok(false) => Err(wrong_size(what, size)),
        Err(error) => Err(damaged(format_args!("{what}: {error}"))),
    }
}

/// Refuses a claimed size that is past `allowance_mib` mebibytes and also out of all proportion to
/// the compressed size.
pub(crate) fn check_claim(
    what: &str,
    claimed: u64,
    compressed: usize,
    allowance_mib: u64,
) -> Result<()> {
    if claimed <= allowance_mib << 20 || claimed / MAX_RATIO <= compressed as u64 {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "{what} claims {claimed} bytes, past the limit of {MAX_RATIO} times its compressed size \
         or {allowance_mib} MiB, whichever is more"
    )))
}

pub(crate) fn wrong_size(what: &str, claimed: u64) -> Error {
    damaged(format_args!("{what} does not inflate to the {claimed} bytes that it claims"))
}

/// A reader of the inflated bytes, which advances `input` as it goes. It may give more or fewer
/// bytes than the `size` that is claimed, so the caller has to count them.
pub(crate) fn decoder<'a>(
    method: Method,
    input: impl BufRead + Send + 'a,
    size: u64,
) -> Box<dyn Read + Send + 'a> {
    match method {
        Method::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(input)),
        Method::Zstd => Box::new(ZstdFrames {
            input,
            context: DCtx::create(),
            is_in_frame: false,
            missing: size,
        }),
    }
}

/// Reads zstd frames until they have given the claimed size, and leaves what follows them. Linkers
/// that compress in parallel write several frames.
///
/// libzstd verifies a frame's checksum, and refuses one that needs a window of more than 128 MiB.
struct ZstdFrames<R> {
    input: R,
    context: DCtx<'static>,
    is_in_frame: bool,
    /// How many of the claimed bytes are still to come.
    missing: u64,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() && (self.is_in_frame || self.missing > 0) {
            let mut input = InBuffer::around(self.input.fill_buf()?);
            let mut output = OutBuffer::around(buffer);
            let result = self.context.decompress_stream(&mut output, &mut input);
            let wanted =
                result.map_err(|code| io::Error::other(zstd_safe::get_error_name(code)))?;
            let (taken, given) = (input.pos(), output.pos());
            self.input.consume(taken);
            self.is_in_frame = wanted > 0;
            self.missing = self.missing.saturating_sub(given as u64);
            if given > 0 {
                return Ok(given);
            }
            if taken == 0 && self.is_in_frame {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the stream is cut off"));
            }
        }
        Ok(0)
    }
}

/// Fills `output` from the stream, and says whether the two had the same length.
fn fill(stream: &mut impl Read, mut output: &mut [u8]) -> io::Result<bool> {
    while !output.is_empty() {
        let length = stream.read(output)?;
        if length == 0 {
            return Ok(false);
        }
        output = &mut output[length..];
    }
    Ok(stream.read(&mut [0])? == 0)
}
