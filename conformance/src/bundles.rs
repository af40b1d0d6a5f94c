//! Offload bundles, built by hand.

/// The kind and the triple, which come before the target in a file's id.
const ID_PREFIX: &str = "hipv4-amdgcn-amd-amdhsa--";
const MAX_ID_LENGTH: usize = 256;

/// Whether a target can be read back from a [`plain_bundle`]. Dashes at its start, and whatever
/// comes before `gfx`, would count as part of the triple.
pub(crate) fn fits_in_an_id(target: &str) -> bool {
    let has_clear_start = !target.starts_with('-') && matches!(target.find("gfx"), None | Some(0));
    has_clear_start && ID_PREFIX.len() + target.len() <= MAX_ID_LENGTH
}

/// A plain offload bundle of these targets and code objects, as clang documents it.
pub fn plain_bundle(objects: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let ids = Vec::from_iter(objects.iter().map(|(target, _)| format!("{ID_PREFIX}{target}")));
    let mut bundle = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(ids.len() as u64).to_le_bytes()].concat();
    let mut offset = bundle.len() + ids.iter().map(|id| 24 + id.len()).sum::<usize>();
    for (id, (_, object)) in ids.iter().zip(objects) {
        bundle.extend([offset, object.len(), id.len()].map(|n| (n as u64).to_le_bytes()).concat());
        bundle.extend(id.bytes());
        offset += object.len();
    }
    bundle.extend(objects.iter().flat_map(|(_, object)| object));
    bundle
}
