//! The one rule that turns an address of a process into an address of a binary.

use symarc_model::Binary;

/// Where an address was taken from.
///
/// ```
/// use symarc::AddressKind;
///
/// // An unwinder gives the sampled instruction, and then the address that each caller resumes at.
/// let kind_at = |depth| if depth == 0 { AddressKind::Instruction } else { AddressKind::Return };
/// assert_eq!(kind_at(1), AddressKind::Return);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressKind {
    /// A program counter, as in a sample's top frame.
    #[default]
    Instruction,
    /// A return address, as in a backtrace. It is moved back into its call.
    Return,
}

impl AddressKind {
    /// The address to look up in `binary` for an `address` of a process that has it at
    /// `load_address`. `None` for a return address that has no room for a call before it.
    ///
    /// The subtraction wraps, because a load address is negative where a binary lies below the
    /// address that it was linked for. An AArch64 address is first [untagged](Binary::untagged).
    ///
    /// ```
    /// use symarc::{AddressKind, Binary};
    ///
    /// let mut binary = Binary::default();
    /// binary.architecture = "aarch64".into();
    /// assert_eq!(AddressKind::Return.binary_address(0x50_1018, 0x50_0000, &binary), Some(0x1014));
    /// ```
    #[inline]
    pub fn binary_address(self, address: u64, load_address: u64, binary: &Binary) -> Option<u64> {
        let address = binary.untagged(address, load_address).wrapping_sub(load_address);
        match self {
            Self::Instruction => Some(address),
            Self::Return if address == 0 => None,
            Self::Return => Some(binary.call_address(address)),
        }
    }

    /// An address inside the instruction in question, before its module and so its architecture are
    /// known. A call may be its module's last instruction, and then the return address lies outside.
    pub(super) fn address_in_module(self, address: u64) -> Option<u64> {
        address.checked_sub(u64::from(self == Self::Return))
    }

    /// An address that lies inside the instruction on any architecture, Thumb too.
    pub(super) fn without_architecture(self, address: u64) -> u64 {
        if self == Self::Return { Binary::default().call_address(address) } else { address }
    }
}
