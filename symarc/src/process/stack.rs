//! The answer for one address.

use std::sync::Arc;

use symarc_formats::{Frame, Frames};
use symarc_model::AddressRange;

use super::held::SharedIndex;
use super::lent::Lent;
use super::names::{Kernel, NamedRange};
use super::{AddressKind, Context, Module, Reason};

/// The answer for one address of a process.
///
/// It keeps all that it refers to, so it stays valid when its module or its process is removed, and
/// when an [`Agent`](crate::Agent) lets go of the index.
///
/// ```
/// use symarc::{AddressKind, Loader, Symbolizer};
///
/// let symbolizer = Symbolizer::new(Loader::new());
/// symbolizer.add_name((0x1000..0x1040).into(), "compiled_loop");
/// let stack = symbolizer.lookup(0x1010, AddressKind::Instruction);
/// assert_eq!(stack.frames().next().unwrap().function, b"compiled_loop");
/// assert_eq!(stack.symbol(), Some((0x1000..0x1040).into()));
/// ```
#[derive(Clone, Debug)]
pub struct Stack {
    module: Option<Arc<Module>>,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    /// The index may or may not have a symbol at the address.
    Indexed {
        index: Arc<SharedIndex>,
        load_address: u64,
        binary_address: u64,
    },
    Named(Arc<NamedRange>),
    Empty(Reason),
}

impl Stack {
    pub(super) fn outside_modules(reason: Reason) -> Self {
        Self { module: None, content: Content::Empty(reason) }
    }

    pub(super) fn named(range: Arc<NamedRange>) -> Self {
        Self { module: None, content: Content::Named(range) }
    }

    /// The answer of `module`, which is opened if need be.
    #[inline]
    pub(super) fn in_module(
        module: &Arc<Module>,
        address: u64,
        kind: AddressKind,
        context: &Context,
    ) -> Self {
        let content = match module.open(context) {
            Ok((index, load_address)) => {
                match kind.binary_address(address, load_address, index.binary()) {
                    Some(binary_address) => {
                        Content::Indexed { index, load_address, binary_address }
                    }
                    None => Content::Empty(Reason::NoSymbol),
                }
            }
            Err(reason) => Content::Empty(reason),
        };
        Self { module: Some(Arc::clone(module)), content }
    }

    /// Has `lent` keep the texts that may go at any time: a JIT compiler's, and the kernel's.
    pub(super) fn kept_by(self, lent: &Lent) -> Self {
        match (&self.content, &self.module) {
            (Content::Named(range), _) => return Self::named(lent.keep_name(range)),
            (_, Some(module)) if Kernel::is(module) => lent.keep(module),
            _ => {}
        }
        self
    }

    pub(super) fn is_module_unreadable(&self) -> bool {
        matches!(self.content, Content::Empty(Reason::Unreadable(_)))
    }

    /// The frames, innermost first. Code from a JIT compiler has one, with only a name.
    #[inline]
    pub fn frames(&self) -> Frames<'_> {
        match &self.content {
            Content::Indexed { index, binary_address, .. } => index.lookup(*binary_address),
            Content::Named(range) => {
                let mut frame = Frame::default();
                frame.function = &range.name;
                frame.into()
            }
            Content::Empty(_) => Frames::default(),
        }
    }

    /// Why there are no frames. `None` if there are some.
    pub fn reason(&self) -> Option<Reason> {
        match &self.content {
            Content::Empty(reason) => Some(reason.clone()),
            _ => self.frames().next().is_none().then_some(Reason::NoSymbol),
        }
    }

    /// The process's addresses that the outermost frame's symbol takes up. Their start is what
    /// `main+0x1c` counts from.
    pub fn symbol(&self) -> Option<AddressRange> {
        match &self.content {
            Content::Indexed { index, load_address, binary_address } => {
                let own = index.symbol_at(*binary_address)?.address;
                Some(own.moved_to(own.low.wrapping_add(*load_address)))
            }
            Content::Named(range) => Some(range.address),
            Content::Empty(_) => None,
        }
    }

    /// The module that holds the address. Code from a JIT compiler has none.
    pub fn module(&self) -> Option<&Module> {
        self.module.as_deref()
    }

    /// The address that was looked up in that module's binary, if it could be opened.
    pub fn binary_address(&self) -> Option<u64> {
        match self.content {
            Content::Indexed { binary_address, .. } => Some(binary_address),
            Content::Named(_) | Content::Empty(_) => None,
        }
    }

    /// The offset of that address in the binary's file, if it comes from there.
    pub fn file_offset(&self) -> Option<u64> {
        self.module()?.file_offset(self.binary_address()?)
    }
}
