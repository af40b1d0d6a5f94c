//! The headers and checksums of the binary formats. A reader checks them first, so a changed file
//! reaches its decoder only if they are mended.

use symarc_formats::Format;

pub(crate) const BINCODE_MAGIC: &[u8] = b"\x89SYMARC\n";
pub(crate) const INDEX_MAGIC: &[u8] = b"\x89SYMIDX\n";
pub(crate) const VERSION_AT: usize = 8;
pub(crate) const CHECKSUM_AT: usize = 12;
pub(crate) const LENGTH_AT: usize = 16;
pub(crate) const HEADER_SIZE: usize = 24;

/// All that comes before the document in a MessagePack archive.
pub(crate) const MSGPACK_HEAD: &[u8] = b"\x84\xa6format\xa6symarc\xa7version\x01\xa8document";
pub(crate) const MSGPACK_VERSION_AT: usize = 23;
/// The pair by which a MessagePack archive is known. It follows the map's own byte.
const MSGPACK_FORMAT_PAIR: &[u8] = b"\xa6format\xa6symarc";
/// The last key, and the marker of the 32-bit number that ends the file.
pub(crate) const MSGPACK_CHECKSUM_KEY: &[u8] = b"\xa8checksum\xce";

/// A file with a valid header and checksum around any `body`.
///
/// The body is what follows the header of a bincode archive (version 1) or of an index (version 2),
/// or the `document` of a MessagePack archive. JSON and XML have nothing around theirs.
///
/// ```
/// use symarc_testkit::{Format, seal};
///
/// let file = seal(Format::MessagePack, b"\x81\xa7symbols\x90");
/// assert!(symarc_formats::from_slice(&file).is_ok());
/// ```
pub fn seal(format: Format, body: &[u8]) -> Vec<u8> {
    let with_header =
        |magic: &[u8], version: u32| [magic, &version.to_le_bytes(), &[0; 12], body].concat();
    let mut file = match format {
        Format::Bincode => with_header(BINCODE_MAGIC, 1),
        Format::Index => with_header(INDEX_MAGIC, 2),
        Format::MessagePack => [MSGPACK_HEAD, body, MSGPACK_CHECKSUM_KEY, &[0; 4]].concat(),
        _ => return body.to_vec(),
    };
    reseal(&mut file);
    file
}

/// Mends the length and the checksum of a bincode archive, a MessagePack archive or an index that
/// was changed. A MessagePack archive that has lost its checksum gets a new one.
///
/// It returns false, and changes nothing, if the file starts with the header of none of the three.
///
/// ```
/// use symarc_testkit::{Format, reseal, seal};
///
/// let mut file = seal(Format::Bincode, b"old");
/// file.extend(b" and new");
/// assert!(reseal(&mut file));
/// assert_eq!(file, seal(Format::Bincode, b"old and new"));
/// ```
pub fn reseal(file: &mut Vec<u8>) -> bool {
    let has_magic = file.starts_with(BINCODE_MAGIC) || file.starts_with(INDEX_MAGIC);
    if has_magic && file.len() >= HEADER_SIZE {
        let length = file.len() as u64;
        fill_header(file, length);
        return true;
    }
    if !file.get(1..).is_some_and(|rest| rest.starts_with(MSGPACK_FORMAT_PAIR)) {
        return false;
    }
    let checksum_at = file.len() - 4;
    if file[..checksum_at].ends_with(MSGPACK_CHECKSUM_KEY) {
        file.truncate(checksum_at);
    } else {
        file.extend_from_slice(MSGPACK_CHECKSUM_KEY);
    }
    let checksum = crc32fast::hash(file);
    file.extend_from_slice(&checksum.to_be_bytes());
    true
}

/// Stores a length in the header, and then the checksum, which covers it.
pub(crate) fn fill_header(file: &mut [u8], length: u64) {
    file[LENGTH_AT..HEADER_SIZE].copy_from_slice(&length.to_le_bytes());
    let checksum = crc32fast::hash(&file[LENGTH_AT..]);
    file[CHECKSUM_AT..LENGTH_AT].copy_from_slice(&checksum.to_le_bytes());
}
