//! The defects of a whole file, which are made in its bytes.

use bstr::ByteSlice;
use symarc_formats::Format::{self, Bincode, Json, MessagePack, Xml};

use super::page::utf16;
use crate::Feature;
use crate::forms::Utf16;
use crate::sealing::{
    CHECKSUM_AT, HEADER_SIZE, INDEX_MAGIC, LENGTH_AT, MSGPACK_CHECKSUM_KEY, MSGPACK_HEAD,
    MSGPACK_VERSION_AT, VERSION_AT, fill_header, reseal,
};

type Damage = fn(&mut Vec<u8>);

/// The size of MessagePack's last pair.
const CHECKSUM_PAIR: usize = MSGPACK_CHECKSUM_KEY.len() + 4;

/// The forms of a defect. It is empty for those of one value.
pub(super) fn damages(feature: Feature, format: Format) -> Vec<Damage> {
    let forms: &[Damage] = match (feature, format) {
        (Feature::Cut, _) => return cuts(format),

        (Feature::TrailingBytes, Json) => &[
            |file| file.extend(b"{}"),
            |file| file.extend(b"x"),
            |file| file.extend(b"}"),
            |file| file.extend(b","),
            |file| file.extend([0; 8]),
        ],
        (Feature::TrailingBytes, Xml) => &[
            |file| file.extend(b"<more/>"),
            |file| file.extend(b"x"),
            |file| file.extend(b"</cereal>"),
            |file| file.extend_from_within(..),
            |file| file.extend(b"\x0c"),
            |file| file.extend(b"<!-- "),
            |file| file.extend(b"<?note "),
            |file| file.extend([0; 8]),
        ],
        (Feature::TrailingBytes, MessagePack) => &[
            |file| file.push(0),
            |file| resealed(file, |file| file.insert(file.len() - CHECKSUM_PAIR, 0)),
            // It ends in a good checksum, which is not the map's.
            |file| summed(file, |file| file.extend([0; 4])),
        ],
        (Feature::TrailingBytes, _) => {
            &[|file| resealed(file, |file| file.push(0)), |file| file.push(0)]
        }

        (Feature::BadEncoding, _) => &[
            |file| *file = utf16(file, Utf16::Little),
            |file| *file = utf16(file, Utf16::Big),
            |file| *file = [b"\xff\xfe", &utf16(file, Utf16::Little)[..], b" "].concat(),
            |file| *file = [b"\xfe\xff", &utf16(file, Utf16::Big)[..], b"\0"].concat(),
        ],

        (Feature::BadChecksum, Bincode) => &[
            |file| file[CHECKSUM_AT] ^= 1,
            |file| file[CHECKSUM_AT + 3] ^= 0x80,
            |file| spoil(&mut file[CHECKSUM_AT..LENGTH_AT], |sum| sum.fill(0)),
            |file| spoil(&mut file[CHECKSUM_AT..LENGTH_AT], <[u8]>::reverse),
        ],
        (Feature::BadChecksum, _) => &[
            |file| last_four(file)[3] ^= 1,
            |file| last_four(file)[0] ^= 0x80,
            |file| spoil(last_four(file), |sum| sum.fill(0)),
            |file| spoil(last_four(file), <[u8]>::reverse),
        ],

        (Feature::NewerVersion, Bincode) => &[
            |file| file[VERSION_AT] = 99,
            |file| file[VERSION_AT] = 3,
            |file| file[VERSION_AT] = 0,
            |file| file[VERSION_AT + 1] = 1,
            |file| file[VERSION_AT + 3] = 0x80,
        ],
        (Feature::NewerVersion, _) => &[
            |file| set_version(file, b"\x63"),
            |file| set_version(file, b"\x02"),
            |file| set_version(file, b"\x00"),
            |file| set_version(file, b"\xff"),
            |file| set_version(file, b"\xcd\x01\x01"),
        ],

        (Feature::FalseFileLength, _) => &[
            |file| claim_length(file, |length| length + 1),
            |file| claim_length(file, |length| length - 1),
            |file| claim_length(file, |_| 0),
            |file| claim_length(file, |_| u64::MAX),
            |file| claim_length(file, |length| length + (1 << 32)),
            |file| claim_length(file, |length| length - HEADER_SIZE as u64),
        ],

        (Feature::WrongMagic, Bincode) => &[
            |file| file[1] = b's',
            // What a channel of seven bits does, and one that changes line ends.
            |file| file[0] &= 0x7f,
            |file| file[7] = b'\r',
            |file| file[..VERSION_AT].copy_from_slice(INDEX_MAGIC),
        ],
        (Feature::WrongMagic, _) => &[
            |file| replace(file, b"\xa6symarc", b"\xa6symidx"),
            |file| replace(file, b"\xa6symarc", b"\xa6SYMARC"),
            |file| replace(file, b"\xa6symarc", b"\xa7symarc2"),
            |file| replace(file, b"\xa6symarc", b"\xa3sym"),
            |file| replace(file, b"\xa6symarc", b"\xc0"),
        ],

        (Feature::WrongEnvelope, Json) => {
            &[|file| *file = [b"[", &file[..], b"]"].concat(), |file| *file = b"null".to_vec()]
        }
        (Feature::WrongEnvelope, _) => &[
            |file| replace(file, b"\xa6format", b"\xa6formed"),
            |file| replace(file, b"\xa7version", b"\xa7release"),
            |file| replace(file, b"\xa8document", b"\xa8contents"),
            |file| {
                summed(file, |file| {
                    *file.iter_mut().rev().nth(5).expect("it has a checksum") = b'n'
                })
            },
            |file| summed(file, |file| file[0] = 0x83),
            |file| summed(file, |file| file[0] = 0x85),
            |file| summed(file, |file| file[0] = 0x98),
            // A pair less, a pair more, and two that have changed places.
            |file| {
                replace(
                    file,
                    b"\x84\xa6format\xa6symarc\xa7version\x01",
                    b"\x83\xa6format\xa6symarc",
                )
            },
            |file| {
                replace(file, b"\x84\xa6format\xa6symarc", b"\x85\xa6format\xa6symarc\xa5later\x01")
            },
            |file| {
                replace(
                    file,
                    b"\xa6format\xa6symarc\xa7version\x01",
                    b"\xa7version\x01\xa6format\xa6symarc",
                )
            },
            // The map and a key have longer encodings.
            |file| replace(file, b"\x84", b"\xde\0\x04"),
            |file| replace(file, b"\xa8document", b"\xd9\x08document"),
            // The version is `true`, 1.0 or a longer 1.
            |file| set_version(file, b"\xc3"),
            |file| set_version(file, b"\xca\x3f\x80\0\0"),
            |file| set_version(file, b"\xcc\x01"),
            // The checksum is an `int 32` or a `uint 64`.
            |file| set_checksum_marker(file, b"\xd2"),
            |file| set_checksum_marker(file, b"\xcf\0\0\0\0"),
            // The document is nil.
            |file| {
                summed(file, |file| {
                    drop(file.splice(MSGPACK_HEAD.len()..file.len() - CHECKSUM_PAIR, [0xc0]))
                })
            },
        ],
        _ => &[],
    };
    forms.to_vec()
}

fn cuts(format: Format) -> Vec<Damage> {
    let mut forms: Vec<Damage> = vec![
        // A text that loses only its last line ends is still whole.
        |file| file.truncate(file.trim_ascii_end().len() - 1),
        |file| file.clear(),
        |file| file.truncate(file.len() / 2),
        |file| file.truncate(file.len() / 3),
        |file| file.truncate(1),
        |file| file.truncate(10),
    ];
    let own: &[Damage] = match format {
        Bincode => &[
            |file| file.truncate(HEADER_SIZE),
            // The header is mended, so that only the decoder can tell.
            |file| resealed(file, |file| file.truncate(HEADER_SIZE)),
            |file| resealed(file, |file| file.truncate(file.len() - 1)),
            |file| resealed(file, |file| file.truncate(file.len().midpoint(HEADER_SIZE))),
            // The last number gets a longer encoding, and loses the zero at its end.
            |file| resealed(file, |file| file.insert(file.len() - 1, 251)),
        ],
        MessagePack => &[
            |file| file.truncate(file.len() - CHECKSUM_PAIR),
            |file| resealed(file, |file| file.truncate(MSGPACK_HEAD.len())),
            |file| resealed(file, |file| file.truncate(file.len() - CHECKSUM_PAIR - 1)),
        ],
        _ => &[
            // Only the last line is lost.
            |file| file.truncate(file.trim_ascii_end().rfind_byte(b'\n').unwrap_or(0)),
            // A crash has left zeros where the end should be.
            |file| {
                let half = file.len() / 2;
                file[half..].fill(0);
            },
        ],
    };
    forms.extend(own);
    forms
}

fn resealed(file: &mut Vec<u8>, change: impl FnOnce(&mut Vec<u8>)) {
    change(file);
    reseal(file);
}

/// Changes a MessagePack archive, and mends its checksum even if it is no longer known for one.
fn summed(file: &mut Vec<u8>, change: impl FnOnce(&mut Vec<u8>)) {
    change(file);
    let checksum = crc32fast::hash(&file[..file.len() - 4]);
    last_four(file).copy_from_slice(&checksum.to_be_bytes());
}

fn last_four(file: &mut [u8]) -> &mut [u8] {
    let start = file.len() - 4;
    &mut file[start..]
}

/// Changes a checksum, and makes sure that it differs.
fn spoil(checksum: &mut [u8], change: fn(&mut [u8])) {
    let before = checksum.to_vec();
    change(checksum);
    checksum[0] ^= u8::from(checksum == before);
}

fn replace(file: &mut Vec<u8>, old: &[u8], new: &[u8]) {
    summed(file, |file| *file = file.replacen(old, new, 1));
}

fn set_version(file: &mut Vec<u8>, value: &[u8]) {
    summed(file, |file| {
        drop(file.splice(MSGPACK_VERSION_AT..=MSGPACK_VERSION_AT, value.iter().copied()))
    });
}

fn set_checksum_marker(file: &mut Vec<u8>, marker: &[u8]) {
    let at = file.len() - 5;
    summed(file, |file| drop(file.splice(at..=at, marker.iter().copied())));
}

fn claim_length(file: &mut [u8], falsify: fn(u64) -> u64) {
    fill_header(file, falsify(file.len() as u64));
}
