//! Lookups by the column, against llvm-symbolizer's frames.

use std::sync::mpsc;

use symarc::{
    AddressKind, Agent, FrameColumns, Index, Loader, MappingRecord, Symbol, SymbolTable,
    WarningKind, readable_name,
};
use symarc_conformance::{Answer, Scratch, bytes_of, index_of, recorded, recorded_answers};

const KIND: AddressKind = AddressKind::Instruction;
/// In both, the code lies at the same offset in the file as in memory.
const BINARIES: [&str; 2] = ["libtally-gcc-O2.so", "plugin.so"];

/// A row's position and depth, and its function and place, or else its reason.
type Row = (u32, u16, Result<(String, String), String>);

fn rows_of(frames: &FrameColumns) -> Vec<Row> {
    let text = |bytes: &[u8]| String::from_utf8(bytes.into()).unwrap();
    let reasons = Vec::from_iter(frames.reason.iter().flat_map(|column| column.iter()));
    let texts = frames.function.iter().zip(frames.file.iter());
    Vec::from_iter(texts.enumerate().map(|(row, texts)| {
        let content = match (texts, reasons.get(row).copied().flatten()) {
            ((Some(function), Some(file)), None) => {
                let file = if file.is_empty() { "??".into() } else { text(file) };
                Ok((text(function), format!("{file}:{}:{}", frames.line[row], frames.column[row])))
            }
            ((None, None), Some(reason)) => Err(text(reason)),
            other => panic!("row {row}: {other:?}"),
        };
        (frames.position[row], frames.depth[row], content)
    }))
}

fn expected_rows<'a>(answers: impl IntoIterator<Item = Result<&'a Answer, &'a str>>) -> Vec<Row> {
    let mut rows = Vec::new();
    for (answer, position) in answers.into_iter().zip(0..) {
        match answer {
            Ok(frames) => rows.extend(frames.iter().zip(0..).map(|((function, place), depth)| {
                let function = String::from_utf8(readable_name(function.as_bytes()).into());
                (position, depth, Ok((function.unwrap(), place.clone())))
            })),
            Err(reason) => rows.push((position, 0, Err(reason.into()))),
        }
    }
    rows
}

#[test]
fn an_index_gives_llvms_frames_over_several_batches() {
    let recorded = recorded_answers(BINARIES[0]);
    let (none, index) = ((0, Answer::new()), index_of(format!("binaries/{}", BINARIES[0])));
    let asked = Vec::from_iter(recorded.iter().chain([&none]).cycle().take(70_000));
    let addresses = Vec::from_iter(asked.iter().map(|(address, _)| *address));
    let expected = expected_rows(asked.iter().map(|(_, answer)| Ok(answer)));
    assert!(rows_of(&FrameColumns::of_index(&index, &addresses, KIND).unwrap()) == expected);

    let returns = Vec::from_iter(addresses.iter().map(|&at| if at == 0 { 0 } else { at + 1 }));
    let of_calls = FrameColumns::of_index(&index, &returns, AddressKind::Return).unwrap();
    assert!(rows_of(&of_calls) == expected);
}

#[test]
fn names_that_demangle_alike_are_one_text() {
    let names = [("main", 16), ("_ZN4GridC1Ev", 32), ("_ZN4GridC2Ev", 48)];
    let symbols = names.map(|(name, low)| Symbol::new(name, (low..low + 16).into()));
    let index = Index::build(&SymbolTable::from_iter(symbols)).unwrap();
    let frames = FrameColumns::of_index(&index, &[16, 32, 48], KIND).unwrap();
    assert!(frames.function.texts().eq([&b"Grid::Grid()"[..], b"main"]));
    assert_eq!(frames.function.codes(), [1, 0, 0]);
}

#[test]
fn a_process_gives_frames_or_a_reason() {
    const BASE: u64 = 0x7f00_0000_0000;
    let (agent, recorded_frames) =
        (Agent::new(Loader::new(), 1 << 20), recorded_answers(BINARIES[0]));
    let path = recorded("binaries").join(BINARIES[0]);
    agent.add_mapping(0, MappingRecord::new(path, BASE + 0x1000, 0x1000, 0x1000));
    let addresses = Vec::from_iter(recorded_frames.iter().map(|(at, _)| BASE + at).chain([1]));
    let lookup_all = |batch: &[u64]| agent.lookup_all(0, batch.iter().map(|&at| (at, KIND)));
    assert_eq!(
        rows_of(&FrameColumns::of_process(&addresses, lookup_all).unwrap()),
        expected_rows(recorded_frames.iter().map(|(_, it)| Ok(it)).chain([Err("no-module")]))
    );
}

#[test]
fn a_fleets_samples_keep_their_order_and_each_gets_frames_or_a_reason() {
    let scratch = Scratch::default();
    let [first, second] = BINARIES.map(|name| {
        let hex = index_of(format!("binaries/{name}")).binary().build_id.to_string();
        let place = format!(".build-id/{}/{}.debug", &hex[..2], &hex[2..]);
        scratch.write(&place, bytes_of(format!("binaries/{name}")));
        (symarc::parse_build_id(&hex).unwrap(), recorded_answers(name))
    });
    let mut asked = Vec::new();
    for ((offset, answer), (other_offset, other_answer)) in first.1.iter().zip(&second.1) {
        asked.extend([
            ((&first.0[..], *offset), Ok(answer)),
            ((&[0xab; 20], *offset), Err("unreadable")),
            ((&second.0, *other_offset), Ok(other_answer)),
            ((&[], *offset), Err("no-module")),
            ((&first.0, u64::MAX), Err("no-symbol")),
        ]);
    }

    let (sender, warnings) = mpsc::channel();
    let loader = Loader::new().debug_dir(scratch.folder());
    let loader = loader.on_warning(move |warning| sender.send(warning.clone()).unwrap());
    let frames = loader.lookup_columns(asked.iter().map(|(sample, _)| *sample), KIND).unwrap();
    assert_eq!(rows_of(&frames), expected_rows(asked.iter().map(|(_, answer)| *answer)));
    let [warning] = &Vec::from_iter(warnings.try_iter())[..] else { panic!("one is missing") };
    assert_eq!(warning.kind(), WarningKind::UnreadableModule);
    assert!(warning.to_string().contains("abababab"), "{warning}");
}
