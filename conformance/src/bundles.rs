//! Offload bundles, built by hand.

/// A plain offload bundle of these targets and code objects, as clang documents it.
pub fn plain_bundle(objects: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let ids = Vec::from_iter(
        objects.iter().map(|(target, _)| format!("hipv4-amdgcn-amd-amdhsa--{target}")),
    );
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
