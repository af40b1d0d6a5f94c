//! What the generator's files hold, and that symarc's own reader agrees with their verdicts.

use std::collections::HashSet;

use bstr::ByteSlice;
use symarc::formats::{from_slice, to_vec};
use symarc::{Document, Format, Text, WriteOptions, XmlRoot};
use symarc_conformance::{assert_same_bytes, read, write};
use symarc_testkit::{Case, Feature, Generator, Kind, Layout, Reply};

fn cases(generator: &Generator, count: u64) -> Vec<Case> {
    (0..count).map(|number| generator.case(number)).collect()
}

/// What `symarc convert {} - --format json` does.
fn our_reader(file: &[u8], _: Format) -> Reply {
    match from_slice(file) {
        Ok(archive) => {
            let compact = WriteOptions::default().compact(true);
            Reply::Accepted(to_vec(&archive.document, Format::Json, &compact).unwrap())
        }
        Err(error) => Reply::Refused(error.to_string()),
    }
}

#[test]
fn a_trial_of_our_reader_finds_nothing() {
    let generator = Generator::new(1);
    let report = generator.try_reader(&our_reader, 300).unwrap();
    assert!(report.findings.is_empty(), "{}", report.to_json());
    assert_eq!(
        report.compared,
        cases(&generator, 300).into_iter().filter(Case::is_valid).count() as u64
    );
}

#[test]
fn every_feature_layout_and_format_turns_up_in_150_files() {
    let cases = cases(&Generator::new(2), 150);
    for feature in Feature::ALL {
        assert!(cases.iter().any(|case| case.features.contains(feature)), "{feature}");
    }
    let pairs = HashSet::<_>::from_iter(cases.iter().map(|case| (case.layout, case.format)));
    assert_eq!(pairs.len(), 16);

    for case in cases {
        let defects = case.features.iter().filter(|feature| feature.is_defect()).count();
        assert_eq!(defects, usize::from(!case.is_valid()));
        assert!(case.features.iter().all(|feature| feature.applies_to(case.format)));
        match &case.expected {
            Some(expected) => assert_eq!(read(expected), read(&case.bytes)),
            None => assert_eq!(case.kind, Kind::Broken),
        }
    }
}

#[test]
fn features_show_in_the_bytes_as_the_specification_spells_them() {
    let signs: &[(Format, Feature, &[u8])] = &[
        (Format::Json, Feature::Nul, b"\\u0000"),
        (Format::Json, Feature::Negative, b"\": -"),
        (Format::Json, Feature::Version1, b"\"cereal_class_version\": 1"),
        (Format::Json, Feature::QuotedNumbers, b"\"line\": \""),
        (Format::Json, Feature::UnicodeEscapes, b"\\u00"),
        (Format::Json, Feature::ByteOrderMark, b"\xef\xbb\xbf{"),
        (Format::Json, Feature::Utf16, b"\xff\xfe{\0"),
        (Format::Json, Feature::Utf16, b"\xfe\xff\0{"),
        (Format::Json, Feature::QuotedNumbers, b"\"line\": \"+"),
        (Format::Json, Feature::WrongType, b"\": true"),
        (Format::Json, Feature::NewerClassVersions, b"_version\": 99"),
        (Format::Json, Feature::DeepNesting, &[b'['; 65]),
        (Format::Json, Feature::Fraction, b"16.5"),
        (Format::Xml, Feature::Nul, b"&#0;"),
        (Format::Xml, Feature::RawControl, b"\0</"),
        (Format::Xml, Feature::OuterSpace, b"xml:space=\"preserve\""),
        (Format::Xml, Feature::Crlf, b"?>\r\n"),
        (Format::Xml, Feature::Cdata, b"<![CDATA["),
        (Format::Xml, Feature::Comments, b"<!--"),
        (Format::Xml, Feature::OtherRoot, b"<cereal>"),
        (Format::Xml, Feature::PaddedValues, b"  </line>"),
        (Format::MessagePack, Feature::WideNumbers, b"\xdb\0\0\0\x04line\xcf"),
    ];
    for &(format, feature, sign) in signs {
        let rivals = Feature::ALL.iter().copied().filter(|&other| other != feature);
        let kind = if feature.is_defect() { Kind::Broken } else { Kind::Edge };
        let generator = Generator::new(3).formats(&[format]).without(&Vec::from_iter(rivals));
        let with = generator.clone().kinds(&[kind]).layouts(&[Layout::Table]);
        let is_shown = |case: Case| case.features == [feature] && case.bytes.contains_str(sign);
        assert!((0..100).any(|number| is_shown(with.case(number))), "{feature}");
        assert!(!generator.without(&[feature]).case(0).bytes.contains_str(sign), "{feature}");
    }
}

/// Our writers give the C++'s recordings back byte for byte, so they stand in for it here.
#[test]
fn realistic_files_are_spelled_as_the_profiler_spells_them() {
    let (mut mangled, mut deepest_call) = (0, 0);
    for case in cases(&Generator::new(4).kinds(&[Kind::Realistic]), 80) {
        let document = read(&case.bytes);
        if case.format != Format::Bincode {
            assert_same_bytes(&case.bytes, &write(&document, case.format), case.format);
        }
        let is_profile = matches!(document, Document::Profile(_));
        assert_eq!(is_profile, case.layout != Layout::Table);

        for symbol in document.into_table().symbols {
            mangled += usize::from(symbol.function.starts_with(b"_Z"));
            let is_inside = |range: symarc::AddressRange| {
                symbol.address.low <= range.low && range.high <= symbol.address.high
            };
            assert!(symbol.rows.iter().all(|row| is_inside(row.address)));
            for call in symbol.inlines.iter().flat_map(|inline| &inline.calls) {
                assert!(is_inside(call.address));
                deepest_call = deepest_call.max(call.depth);
            }
            let is_demangled = symbol.function.demangled() != symbol.function.as_bytes();
            let can_be = Text::from(symbol.function.as_bytes()).demangled() != &*symbol.function;
            assert_eq!(is_demangled, can_be, "{}", symbol.function);
        }
    }
    assert!(mangled > 80 && deepest_call == 2, "{mangled} {deepest_call}");
}

#[test]
fn a_narrowed_generator_keeps_to_what_was_asked() {
    let generator = Generator::new(5)
        .formats(&[Format::Xml])
        .kinds(&[Kind::Edge])
        .layouts(&[Layout::Table])
        .xml_root(XmlRoot::Cereal)
        .without(&[Feature::Above53Bits])
        .only_utf8()
        .class_version(0);
    for case in cases(&generator, 100) {
        let archive = from_slice(&case.bytes).unwrap();
        assert_eq!((archive.format, archive.version), (Format::Xml, 0));
        assert!(!str::from_utf8(&case.bytes).unwrap().contains("timemory_xml"));
        let Document::Table(table) = archive.document else { panic!("not a table") };
        assert!(table.symbols.iter().all(|symbol| symbol.address.low < 1 << 53));
    }

    let nothing_to_break = Generator::new(5).kinds(&[Kind::Broken]).without(Feature::ALL).case(0);
    assert_eq!((nothing_to_break.kind, nothing_to_break.features), (Kind::Realistic, vec![]));
}

#[test]
fn a_setting_counts_after_the_generator_has_been_used() {
    let generator = Generator::new(0);
    assert!(cases(&generator, 40).iter().any(|case| case.format != Format::Xml));
    assert!(
        cases(&generator.formats(&[Format::Xml]), 40).iter().all(|case| case.format == Format::Xml)
    );
}

#[test]
fn one_releases_profiles_mix_no_layouts() {
    let generator =
        Generator::new(0).layouts(&[Layout::Table, Layout::Rocprofsys]).kinds(&[Kind::Edge]);
    assert!(
        cases(&generator, 120).iter().all(|case| !case.features.contains(&Feature::MixedLayouts))
    );
}

/// This pins what a seed gives, which users rely on to make a file again. It says nothing of
/// whether the files are right: the other tests do.
#[test]
fn a_seed_gives_the_same_bytes_everywhere() {
    let checksum = |seed| {
        let files = cases(&Generator::new(seed), 150).into_iter().map(|case| case.bytes);
        crc32fast::hash(&Vec::from_iter(files).concat())
    };
    assert_eq!(checksum(0), 4_041_405_457);
    assert_ne!(Generator::new(0).case(1), Generator::new(1).case(0));
}
