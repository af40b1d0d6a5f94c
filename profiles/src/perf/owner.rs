//! Whom a record is about.

/// Whose addresses a record or a part of a stack has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Kernel,
    User,
    /// A virtual machine's, or a hypervisor's.
    Guest,
}

/// A thread of a process.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub(super) pid: u32,
    pub(super) tid: u32,
}
