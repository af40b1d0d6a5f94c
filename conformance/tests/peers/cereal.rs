//! A C++ program on stock cereal loads what we write, and we load what it writes.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use symarc::formats::{to_vec, value_from_reader, value_to_writer};
use symarc::{Convention, Document, Format, Symbol, WriteOptions, XmlRoot};
use symarc_conformance::{Scratch, assert_same_bytes, bytes_of, read, table_of, write};

/// The program. It takes long to compile, so the tests share it.
pub(crate) static PEER: LazyLock<PathBuf> = LazyLock::new(|| {
    let peer = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cereal_peer");
    Scratch::default().shell(&format!("g++ -std=c++17 $PEERS/cereal_peer.cpp -o {peer:?}"));
    peer
});

fn through_peer(scratch: &Scratch, kind: &str, format: Format, bytes: Vec<u8>) -> Vec<u8> {
    scratch.write(&format!("in.{format}"), bytes);
    scratch.shell(&format!("{:?} {kind} in.{format} out.{format}", *PEER));
    scratch.read(&format!("out.{format}"))
}

/// Class version 1, with its fields left as they are: so what the C++ finds in it.
fn only_the_cpps_fields(document: &Document) -> Document {
    let mut table = document.clone().into_table();
    table.convention = Convention::Rocprof;
    let mut document = Document::Table(table);
    document.reduce_to_class_version_0();
    document
}

#[test]
#[ignore = "needs g++ and libcereal-dev"]
fn both_ways_in_both_class_versions() {
    let scratch = Scratch::default();
    let version_1 = [
        ("binaries/mesh-gcc-O2", Convention::Symarc),
        ("binaries/ledger-aarch64", Convention::Rocprof),
    ]
    .map(|(name, convention)| Document::Table(table_of(name, convention)));

    for (format, compact) in
        [(Format::Json, false), (Format::Json, true), (Format::Xml, false), (Format::Xml, true)]
    {
        let style = WriteOptions::default().xml_root(XmlRoot::Cereal).compact(compact);
        let returned = |kind, document| {
            read(through_peer(&scratch, kind, format, to_vec(document, format, &style).unwrap()))
        };
        let version_0 = [
            ("symbols", "mesh"),
            ("symbols", "empty"),
            ("symbols", "edge-values"),
            ("symbols", "raw-bytes"),
            ("omnitrace-1.8", "causal-omnitrace-1.8"),
            ("omnitrace-1.10", "causal-omnitrace-1.10"),
            ("rocprofsys", "causal-rocprofsys"),
        ]
        .map(|(kind, stem)| (kind, stem, bytes_of(format!("archives/{stem}.json"))));
        let documents = version_0.each_ref().map(|(.., recorded)| read(recorded));
        for ((kind, stem, recorded), document) in version_0.iter().zip(&documents) {
            assert_same_bytes(
                &write(&returned(kind, document), Format::Json),
                recorded,
                (stem, format),
            );
        }
        for document in &version_1 {
            assert_eq!(returned("symbols", document), only_the_cpps_fields(document));
        }

        #[derive(serde::Serialize, serde::Deserialize, PartialEq, Debug)]
        struct One {
            symbol: Symbol,
        }
        let one =
            One { symbol: table_of("archives/mesh.json", Convention::Rocprof).symbols.remove(1) };
        let mut bytes = Vec::new();
        value_to_writer(&mut bytes, &one, format, &style).unwrap();
        let returned = through_peer(&scratch, "symbol", format, bytes);
        assert_eq!(value_from_reader(&returned[..]).unwrap(), (one, vec![]));
    }
}
