//! The ways in which unwinding fails.

/// Why a stack ends before its outermost frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Stop {
    OtherArchitecture,
    NoBinary,
    NoCopy,
    CopyTooSmall,
    NoWayOn,
}
