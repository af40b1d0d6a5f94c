//! Which generic processor's code a device runs.
//!
//! A processor's name spells its version: `gfx1153` is 11.5, stepping 3. A generic processor's name
//! spells the first version of its **family**: `gfx11-generic` starts at 11.0, and `gfx11-7-generic` at
//! 11.7. A family runs until the next one starts, or its major version ends. So the code objects on
//! offer tell us of the families that are newer than this file.

/// The major and the minor version.
type Version = (u32, u32);

/// Where a family is known to start within a major version. Without this, gfx1250 would be given
/// `gfx12-generic` by a binary that has no code for its own family.
const KNOWN_STARTS: [Version; 4] = [(9, 4), (10, 3), (11, 7), (12, 5)];

/// They have the version of `gfx9-generic`, but LLVM's `AMDGPUUsage` lists them in no family.
const IN_NO_FAMILY: [&str; 2] = ["gfx908", "gfx90a"];

/// The one of the processors `on_offer` that stands for the family of `processor`.
pub(super) fn generic_processor<'a>(
    processor: &str,
    on_offer: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let (major, minor) = version_of(processor).filter(|_| !IN_NO_FAMILY.contains(&processor))?;
    let is_reached = |start: &Version| ((major, 0)..=(major, minor)).contains(start);
    let generics = on_offer.filter_map(|name| Some((start_of(name).filter(is_reached)?, name)));
    let (start, generic) = generics.max()?;
    KNOWN_STARTS.into_iter().filter(is_reached).all(|known| known <= start).then_some(generic)
}

/// The minor version and the stepping are one hex digit each.
fn version_of(processor: &str) -> Option<Version> {
    let digits = processor.strip_prefix("gfx")?;
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    Some((major.parse().ok()?, u32::from_str_radix(rest, 16).ok()? >> 4))
}

fn start_of(generic: &str) -> Option<Version> {
    let version = generic.strip_prefix("gfx")?.strip_suffix("-generic")?;
    let (major, minor) = version.split_once('-').unwrap_or((version, "0"));
    Some((major.parse().ok()?, u32::from_str_radix(minor, 16).ok()?))
}
