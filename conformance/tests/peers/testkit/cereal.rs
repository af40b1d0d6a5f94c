//! The kit finds what is known to be wrong with a C++ reader on stock cereal.

use symarc_testkit::{Feature, Format, Generator, Layout, Problem, Program, XmlRoot};

use crate::cereal::PEER;

#[test]
#[ignore = "needs g++ and libcereal-dev"]
fn the_known_faults_are_found() {
    let peer = Program::new(&*PEER, ["symbols", "{}", "/dev/stdout"]);
    let generator = Generator::new(0)
        .formats(&[Format::Xml])
        .layouts(&[Layout::Table])
        .xml_root(XmlRoot::Cereal)
        .without(&[Feature::Version1]);
    let report = generator.try_reader(&peer, 120).unwrap();

    let known = [
        (Problem::Accepted, Feature::NotANumber, "it read the value as 53"),
        (Problem::Accepted, Feature::Fraction, "it read the value as 16"),
        (Problem::Changed, Feature::Nul, r#""\u{0}" came back as """#),
        (Problem::Crash, Feature::DeepNesting, "SIGSEGV"),
    ];
    for (problem, feature, detail) in known {
        let mut findings = report.findings.iter().filter(|it| it.problem == problem);
        let is_found = findings.any(|it| it.cause == [feature] && it.detail.ends_with(detail));
        assert!(is_found, "{feature}: {}", report.to_json());
    }
    // It has no trouble with ordinary files.
    assert!(report.findings.iter().all(|it| !it.cause.is_empty()), "{}", report.to_json());
}
