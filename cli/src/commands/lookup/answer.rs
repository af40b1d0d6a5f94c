//! The answer for one address.

use symarc::{AddressRange, Frames, Reason, Resolver, Stack};

pub(super) struct Answer<'a> {
    /// As it was given. `None` for a line that is no address.
    pub(super) address: Option<u64>,
    pub(super) holder: Holder<'a>,
}

/// Where the address was looked up.
pub(super) enum Holder<'a> {
    Nothing,
    /// A binary that could not be had.
    Missing(&'a Reason),
    Binary {
        resolver: &'a Resolver,
        /// `None` if the given address stands for none of the binary's.
        found: Option<&'a symarc::Answer>,
        load_address: u64,
        /// Whether the given address was an offset in the binary's file.
        is_by_offset: bool,
    },
    Process(&'a Stack),
}

impl<'a> Answer<'a> {
    #[inline]
    pub(super) fn frames(&self) -> Frames<'a> {
        match self.holder {
            Holder::Binary { found: Some(found), .. } => found.frames(),
            Holder::Process(stack) => stack.frames(),
            _ => Frames::default(),
        }
    }

    /// What a binary says of it, unless its frames come from elsewhere.
    #[inline]
    pub(super) fn in_binary(&self) -> Option<&'a symarc::Answer> {
        match self.holder {
            Holder::Binary { found, .. } => found,
            Holder::Process(stack) => stack.answer(),
            Holder::Nothing | Holder::Missing(_) => None,
        }
    }

    /// The module's path.
    pub(super) fn module(&self) -> Option<&'a [u8]> {
        let Holder::Process(stack) = self.holder else { return None };
        Some(stack.module()?.path().as_os_str().as_encoded_bytes())
    }

    pub(super) fn build_id(&self) -> Option<&'a [u8]> {
        let build_id = match self.holder {
            Holder::Nothing | Holder::Missing(_) => return None,
            Holder::Binary { resolver, .. } => &resolver.binary().build_id,
            Holder::Process(stack) => stack.module()?.build_id()?,
        };
        (!build_id.is_empty()).then_some(build_id)
    }

    pub(super) fn file_offset(&self) -> Option<u64> {
        match self.holder {
            Holder::Nothing | Holder::Missing(_) => None,
            Holder::Binary { resolver, found, .. } => resolver.offset_of_address(found?.address()),
            Holder::Process(stack) => stack.file_offset(),
        }
    }

    /// The outermost frame's symbol, counted as the given address is.
    pub(super) fn symbol(&self) -> Option<AddressRange> {
        match self.holder {
            Holder::Nothing | Holder::Missing(_) => None,
            Holder::Process(stack) => stack.symbol(),
            Holder::Binary { resolver, found, load_address, is_by_offset } => {
                let own = found?.symbol()?.address;
                let low = match is_by_offset {
                    true => resolver.offset_of_address(own.low)?,
                    false => own.low.wrapping_add(load_address),
                };
                Some(own.moved_to(low))
            }
        }
    }

    /// Why it has no frames, given that it has none. `None` for a line that is no address.
    pub(super) fn reason(&self) -> Option<Reason> {
        self.address?;
        match self.holder {
            Holder::Process(stack) => stack.reason(),
            Holder::Missing(reason) => Some(reason.clone()),
            Holder::Binary { found: Some(found), .. } => found.reason(),
            _ => Some(Reason::NoSymbol),
        }
    }
}

/// The values of the keys `reason` and `error`. `reason` is `None` for a line that is no address.
pub(super) fn reason_and_error(reason: Option<Reason>) -> (&'static str, Option<String>) {
    match reason {
        None => ("not-an-address", None),
        Some(reason @ Reason::Unreadable(_)) => (reason.name(), Some(reason.to_string())),
        Some(reason) => (reason.name(), None),
    }
}
