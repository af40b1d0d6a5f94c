//! The whole answer for one address, as C reads it.
//!
//! The library owns these structs, and hands out pointers to single ones. So a later release can add
//! fields at their ends, and a program can tell by `size` whether it has them.

use std::ptr;

use symarc::{AddressRange, Frame, Module, Reason};

use crate::text::symarc_text;

/// Why an answer has no frames. Later releases may add reasons.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum symarc_reason {
    /// It has frames, or with `SYMARC_LOCATE_ONLY` a place in a module.
    SYMARC_REASON_NONE = 0,
    /// The agent has not been told of the process.
    SYMARC_REASON_UNKNOWN_PROCESS = 1,
    /// No module, perf map or added name holds the address.
    SYMARC_REASON_NO_MODULE = 2,
    /// The module is outside the binary scope.
    SYMARC_REASON_OUT_OF_SCOPE = 3,
    /// The module cannot be read.
    SYMARC_REASON_UNREADABLE = 4,
    /// None of the module's symbols holds the address.
    SYMARC_REASON_NO_SYMBOL = 5,
    /// With `SYMARC_NEVER_WAIT`: what the address needs has not been read yet.
    SYMARC_REASON_NOT_YET = 6,
    /// A saved perf map or jitdump has given the address to different code at different times.
    SYMARC_REASON_REUSED = 7,
}

/// One function that an address is in, and the place in it.
#[repr(C)]
pub struct symarc_answer_frame {
    /// How many bytes of this struct the library has filled.
    size: usize,
    /// The frame that this one is inlined into; null for the outermost.
    pub(crate) caller: *const symarc_answer_frame,
    /// As mangled: see `symarc_demangle`.
    function: symarc_text,
    /// The source file.
    file: symarc_text,
    /// 0 if not known.
    line: u32,
    /// 0 if not known.
    column: u32,
    /// Tells apart the blocks of one line, or 0.
    discriminator: u32,
    /// The line where the function starts; 0 if not known.
    start_line: u32,
}

/// All that is known of one address.
#[repr(C)]
pub struct symarc_answer {
    /// How many bytes of this struct the library has filled.
    size: usize,
    /// The innermost frame; null if there is none.
    pub(crate) frame: *const symarc_answer_frame,
    /// The module's path. Code from a JIT compiler has none.
    module: symarc_text,
    /// The module's build id, in lower-case hex. With `SYMARC_LOCATE_ONLY`, a binary that has none
    /// gets a hash of its file, which `symarc_open_build_id` takes too.
    pub(crate) build_id: symarc_text,
    /// The reason in words, with the cause if the module cannot be read.
    pub(crate) message: symarc_text,
    /// Where the outermost frame's symbol starts, counted as the address that was asked is.
    symbol_start: u64,
    /// That symbol's size; 0 if not known.
    symbol_size: u64,
    /// The address's offset in the module's file; 0 unless `has_file_offset`.
    file_offset: u64,
    /// Why there are no frames.
    pub(crate) reason: symarc_reason,
    /// Whether the address is known to come from the module's file.
    has_file_offset: bool,
}

impl From<Frame<'_>> for symarc_answer_frame {
    fn from(frame: Frame<'_>) -> Self {
        Self {
            size: size_of::<Self>(),
            caller: ptr::null(),
            function: frame.function.into(),
            file: frame.file.into(),
            line: frame.line,
            column: frame.column,
            discriminator: frame.discriminator,
            start_line: frame.start_line,
        }
    }
}

impl symarc_answer {
    /// An answer with no frames and no reason yet.
    pub(crate) fn new(
        module: Option<&Module>,
        symbol: Option<AddressRange>,
        file_offset: Option<u64>,
    ) -> Self {
        let path = module.map(|module| module.path().as_os_str().as_encoded_bytes());
        let build_id = module.and_then(Module::build_id).map(|id| id.as_bytes());
        let symbol = symbol.unwrap_or(AddressRange::at(0));
        Self {
            size: size_of::<Self>(),
            frame: ptr::null(),
            module: path.unwrap_or_default().into(),
            build_id: build_id.unwrap_or_default().into(),
            message: (&[][..]).into(),
            symbol_start: symbol.low,
            symbol_size: symbol.high - symbol.low,
            file_offset: file_offset.unwrap_or(0),
            reason: symarc_reason::SYMARC_REASON_NONE,
            has_file_offset: file_offset.is_some(),
        }
    }
}

impl From<&Reason> for symarc_reason {
    fn from(reason: &Reason) -> Self {
        match reason {
            Reason::UnknownProcess => Self::SYMARC_REASON_UNKNOWN_PROCESS,
            Reason::NoModule => Self::SYMARC_REASON_NO_MODULE,
            Reason::OutOfScope => Self::SYMARC_REASON_OUT_OF_SCOPE,
            Reason::NoSymbol => Self::SYMARC_REASON_NO_SYMBOL,
            Reason::NotYet => Self::SYMARC_REASON_NOT_YET,
            Reason::Reused => Self::SYMARC_REASON_REUSED,
            // `Reason` may grow. The message then says more.
            _ => Self::SYMARC_REASON_UNREADABLE,
        }
    }
}
