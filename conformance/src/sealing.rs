//! Valid headers and checksums around any bytes, written from docs/formats.md. They let a test or
//! a fuzzer reach the decoders behind them.

/// A bincode archive of version 1 with this body.
pub fn sealed_bincode(body: &[u8]) -> Vec<u8> {
    envelope(b"\x89SYMARC\n", 1, body)
}

/// An index of this version with this body.
pub fn sealed_index(version: u32, body: &[u8]) -> Vec<u8> {
    envelope(b"\x89SYMIDX\n", version, body)
}

fn envelope(magic: &[u8], version: u32, body: &[u8]) -> Vec<u8> {
    let covered = [&(24 + body.len() as u64).to_le_bytes(), body].concat();
    [magic, &version.to_le_bytes(), &crc32fast::hash(&covered).to_le_bytes(), &covered].concat()
}

/// A MessagePack archive of version 1 with this as its `document`.
pub fn sealed_msgpack(document: &[u8]) -> Vec<u8> {
    let head = b"\x84\xa6format\xa6symarc\xa7version\x01\xa8document";
    let covered = [head, document, b"\xa8checksum\xce"].concat();
    [&covered[..], &crc32fast::hash(&covered).to_be_bytes()].concat()
}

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
