//! Tells whether a binary has a call where a log has a caller.
//!
//! A log without build ids may be another machine's, whose C library has the same path as ours. Few
//! addresses of one build are just after a call in another.

use symarc::extract::ReadAt;
use symarc::{ModuleFile, Resolver};

/// `mov $15, %rax; syscall`
const X86_SIGNAL_RETURN: [u8; 9] = [0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05];
/// `mov x8, #139`
const AARCH64_SIGNAL_RETURN: u32 = 0xd280_1168;

/// What a binary has at the address of a caller.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    Call,
    /// What a signal handler returns to. The next frame was interrupted, and has made no call.
    SignalReturn,
    NoCall,
    /// Its architecture's calls are not known.
    Unknown,
}

/// `address` is what [`call_address`](symarc::Binary::call_address) makes of a return address.
pub(super) fn site_at(address: u64, resolver: &Resolver, file: &ModuleFile) -> Site {
    let code = Code { resolver, file };
    let site = match resolver.binary().architecture.as_bytes() {
        b"x86_64" => code.x86_site(address.wrapping_add(1)),
        b"aarch64" => code.aarch64_site(address & !3),
        _ => Some(Site::Unknown),
    };
    site.unwrap_or(Site::NoCall)
}

struct Code<'a> {
    resolver: &'a Resolver,
    file: &'a ModuleFile,
}

impl Code<'_> {
    fn bytes<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_at(self.resolver.offset_of_address(address)?, &mut bytes).ok()?;
        Some(bytes)
    }

    fn x86_site(&self, return_address: u64) -> Option<Site> {
        if self.bytes(return_address) == Some(X86_SIGNAL_RETURN) {
            return Some(Site::SignalReturn);
        }
        let before: [u8; 7] = self.bytes(return_address.checked_sub(7)?)?;
        (0..before.len()).any(|start| is_x86_call(&before[start..])).then_some(Site::Call)
    }

    fn aarch64_site(&self, address: u64) -> Option<Site> {
        let word = |address| self.bytes(address).map(u32::from_le_bytes);
        if word(address.wrapping_add(4)) == Some(AARCH64_SIGNAL_RETURN) {
            return Some(Site::SignalReturn);
        }
        let word = word(address)?;
        // BL, and BLR with or without authentication.
        (word >> 26 == 0b10_0101 || word & 0xfeff_f000 == 0xd63f_0000).then_some(Site::Call)
    }
}

/// Whether these bytes are one whole call, less its prefixes: `E8`, or `FF /2`.
fn is_x86_call(bytes: &[u8]) -> bool {
    match *bytes {
        [0xe8, _, _, _, _] => true,
        [0xff, operand, ref rest @ ..] if operand >> 3 & 7 == 2 => {
            let (mode, register) = (operand >> 6, operand & 7);
            let has_index = mode != 3 && register == 4;
            let base = if has_index { rest.first().map(|index| index & 7) } else { Some(register) };
            let displacement = match (mode, base) {
                (1, _) => 1,
                (2, _) | (0, Some(5)) => 4,
                _ => 0,
            };
            rest.len() == usize::from(has_index) + displacement
        }
        _ => false,
    }
}
