//! The four archive formats, and the test kit's files.

use std::io::{self, Read};

use symarc::formats::{self, from_reader, from_slice, to_vec};
use symarc::{Document, ErrorKind, Format, Index, WriteOptions, XmlRoot};
use symarc_testkit::Generator;

use super::choice;
use super::indexes::table;
use crate::{read, sealed_bincode, write};

/// A document comes back the same from every format and style, and can be indexed.
pub fn document(document: &Document) {
    // `==` takes -0.0 for 0.0. bincode has every bit, and is the cheapest to write.
    let bits = write(document, Format::Bincode);
    let compact = WriteOptions::default().compact(true).xml_root(XmlRoot::Cereal);
    let plain = WriteOptions::default();
    let styles = Format::ARCHIVES.iter().map(|&format| (format, &plain));
    for (format, style) in styles.chain([(Format::Json, &compact), (Format::Xml, &compact)]) {
        let bytes = to_vec(document, format, style).unwrap();
        let back = from_slice(&bytes).unwrap_or_else(|error| panic!("{format}: {error}"));
        assert_eq!((&back.document, back.format, back.skipped), (document, format, vec![]));
        assert!(write(&back.document, Format::Bincode) == bits, "{format}");
    }

    let mut reduced = document.clone();
    if !reduced.reduce_to_class_version_0().is_empty() {
        assert_eq!(reduced.reduce_to_class_version_0(), []);
    }
    assert_eq!(from_slice(&to_vec(&reduced, Format::Json, &compact).unwrap()).unwrap().version, 0);
    table(&document.clone().into_table());
    if let Document::Profile(profile) = document {
        table(&profile.lookup_table().table);
    }
}

/// A slice and a reader agree, and what they accept is a sound [`document`].
pub fn archive(bytes: &[u8]) {
    let archive = from_slice(bytes).map_err(|error| error.to_string());
    let reader = ShortReads { bytes, most: 1 + choice(bytes, 1024) };
    assert_eq!(archive, from_reader(reader).map_err(|error| error.to_string()));
    match archive {
        Ok(archive) => document(&archive.document),
        Err(message) => assert!(!message.contains(char::is_control), "{message:?}"),
    }
}

/// Gives a small file in pieces, so that its tokens lie across the ends of reads as a large one's do.
struct ShortReads<'a> {
    bytes: &'a [u8],
    most: usize,
}

impl Read for ShortReads<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.bytes).take(self.most as u64).read(buffer)
    }
}

/// Salvaging forgives a cut and nothing else, and what it takes from before a cut is the start of
/// the whole document.
pub fn salvage(bytes: &[u8]) {
    let (salvaged, is_archive) = (formats::salvage(bytes), formats::holds_archive(bytes));
    let whole = match from_slice(bytes) {
        Ok(whole) => whole,
        Err(error) => return assert!(error.kind() == ErrorKind::Truncated || salvaged.is_err()),
    };
    let salvaged = salvaged.unwrap();
    assert_eq!((&salvaged.archive, salvaged.is_cut_off, is_archive), (&whole, false, Some(true)));

    let Ok(part) = formats::salvage(&bytes[..choice(bytes, bytes.len())]) else { return };
    match (whole.document, part.archive.document) {
        (Document::Table(whole), Document::Table(part)) => {
            assert!(whole.symbols.starts_with(&part.symbols));
            assert!(whole.symbols.is_empty() || !part.symbols.is_empty());
        }
        (Document::Profile(whole), Document::Profile(part)) => {
            assert!(whole.profiler == part.profiler);
            let Some((last, before)) = part.records.split_last() else {
                return assert!(whole.records.is_empty());
            };
            let uncut = &whole.records[before.len()];
            assert!(whole.records.starts_with(before));
            assert!(uncut.experiments.starts_with(&last.experiments));
            assert!(uncut.samples.starts_with(&last.samples));
            assert!([0, uncut.startup_time].contains(&last.startup_time));
            assert!([0, uncut.runtime].contains(&last.runtime));
        }
        _ => panic!("the part is another kind of document"),
    }
}

/// [`archive`], for the body of a bincode file.
pub fn bincode(body: &[u8]) {
    archive(&sealed_bincode(body));
}

/// The file that the test kit makes of these bytes is accepted or refused as its verdict says, and
/// holds what the kit meant.
pub fn generated(bytes: &[u8]) {
    let case = Generator::new(0).case_from_bytes(bytes);
    match (from_slice(&case.bytes), &case.expected) {
        (Ok(archive), Some(expected)) => assert_eq!(archive.document, read(expected)),
        (Err(_), None) => {}
        (Ok(_), None) => panic!("accepted, though {}", case.reason),
        (Err(error), Some(_)) => panic!("a valid file was refused: {error}"),
    }
}

/// What the test kit has resealed passes its checksum, and needs no more resealing.
pub fn reseal(bytes: &[u8]) {
    let mut file = bytes.to_vec();
    if !symarc_testkit::reseal(&mut file) {
        return assert_eq!(file, bytes);
    }
    let mut again = file.clone();
    assert!(symarc_testkit::reseal(&mut again) && again == file);
    let errors = [from_slice(&file).err(), Index::from_bytes(file).err()];
    assert!(errors.iter().flatten().all(|error| error.kind() != ErrorKind::Checksum));
}
