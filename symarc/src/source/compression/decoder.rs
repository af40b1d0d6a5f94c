//! Undoes a stream's compression, within limits, and says in the user's terms why that fails.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use symarc_formats::ErrorKind;

use super::Compression;
use super::xz::XzDecoder;
use crate::error::{Error, Result};

/// A stream may expand to this many bytes, and `MAX_RATIO` more for each byte of its own.
const ALLOWANCE: u64 = 128 << 20;
const MAX_RATIO: u64 = 1000;
/// A decoder keeps at most 2 to this power of the latest bytes. That is enough for `xz -9`,
/// `zstd --ultra -22` and `zstd --long`.
const MAX_WINDOW_LOG: u32 = 27;
const BUFFER_SIZE: usize = 64 << 10;

/// The bytes that a stream expands to.
///
/// It gives all that it can before it fails, and from then on every read fails alike. The error holds
/// one of ours, and its kind is `UnexpectedEof` if the stream is cut off.
pub(in crate::source) struct Decoder {
    compression: Compression,
    inner: Box<dyn Read + Send>,
    bytes_in: Arc<AtomicU64>,
    bytes_out: u64,
    failure: Option<Error>,
}

/// The compressed stream, which counts its bytes and marks its own errors.
struct Input<R> {
    inner: R,
    count: Arc<AtomicU64>,
}

impl Compression {
    pub(in crate::source) fn decoder(self, input: impl Read + Send + 'static) -> Result<Decoder> {
        let bytes_in = Arc::new(AtomicU64::new(0));
        let input = Input { inner: input, count: bytes_in.clone() };
        let input = BufReader::with_capacity(BUFFER_SIZE, input);
        let inner: Box<dyn Read + Send> = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(MAX_WINDOW_LOG)?;
                Box::new(decoder)
            }
            Self::Xz => Box::new(XzDecoder::new(input, 1 << MAX_WINDOW_LOG)),
        };
        Ok(Decoder { compression: self, inner, bytes_in, bytes_out: 0, failure: None })
    }
}

impl Read for Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let failure = match self.failure.take() {
            Some(failure) => failure,
            None => match self.read_within_limit(buffer) {
                Ok(length) => return Ok(length),
                Err(failure) => failure,
            },
        };
        self.failure = Some(failure.clone());
        let kind = match failure.kind() {
            ErrorKind::Io(kind) => kind,
            ErrorKind::Truncated => io::ErrorKind::UnexpectedEof,
            _ => io::ErrorKind::InvalidData,
        };
        Err(io::Error::new(kind, failure))
    }
}

impl Decoder {
    fn read_within_limit(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let size = buffer.len().min(BUFFER_SIZE);
        if size == 0 {
            return Ok(0);
        }
        let length = self.inner.read(&mut buffer[..size]).map_err(|error| self.explain(error))?;
        self.bytes_out += length as u64;
        let earned = self.bytes_in.load(Ordering::Relaxed).saturating_mul(MAX_RATIO);
        if self.bytes_out.saturating_sub(ALLOWANCE) > earned {
            let (name, allowance) = (self.compression, ALLOWANCE >> 20);
            let message = format_args!(
                "the {name} stream expands past the limit of {allowance} MiB and {MAX_RATIO} times \
                 its size; decompress it first"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(length)
    }

    fn explain(&self, error: io::Error) -> Error {
        let error = match error.downcast::<Error>() {
            Ok(of_input) => return of_input,
            Err(error) => error,
        };
        let name = self.compression;
        if error.kind() == io::ErrorKind::UnexpectedEof {
            let length = self.bytes_in.load(Ordering::Relaxed);
            let message = format_args!("the {name} stream is cut off after {length} bytes");
            return Error::new(ErrorKind::Truncated, message);
        }
        // The zstd crate gives only the text of an error.
        if error.kind() == io::ErrorKind::OutOfMemory || error.to_string().contains("much memory") {
            let limit = 1 << (MAX_WINDOW_LOG - 20);
            let message = format_args!(
                "the {name} stream needs a window past the limit of {limit} MiB; decompress it first"
            );
            return Error::new(ErrorKind::Limit, message);
        }
        Error::new(ErrorKind::Checksum, format_args!("the {name} stream is corrupt: {error}"))
    }
}

impl<R: Read> Read for Input<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.inner.read(buffer) {
                Ok(length) => {
                    self.count.fetch_add(length as u64, Ordering::Relaxed);
                    return Ok(length);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(io::Error::other(Error::from(error))),
            }
        }
    }
}
