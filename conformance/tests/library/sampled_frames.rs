//! Lookups at the sampled frames of causal profiles.

use std::sync::{Arc, Mutex};

use rstest::rstest;
use symarc::{
    CausalProfile, Document, Format, Index, Loader, SampleInfo, SampledFrame, Source, Text,
    WarningKind,
};
use symarc_conformance::{bytes_of, read, write};

/// The function and the line of each frame, innermost first.
type Stack = Vec<(Text, u32)>;

/// In the recording, an address that only the second frame of the first run has.
const ONLY_SAMPLED: u64 = 0x1310;

fn recorded(name: &str) -> CausalProfile {
    let Document::Profile(profile) = read(bytes_of(format!("archives/causal-{name}"))) else {
        panic!("not a profile")
    };
    profile
}

fn first_run() -> CausalProfile {
    let mut profile = recorded("rocprofsys.json");
    profile.records.truncate(1);
    profile
}

fn frame_mut(profile: &mut CausalProfile, position: usize) -> &mut SampledFrame {
    let SampleInfo::Frame(frame) = &mut profile.records[0].samples[position].info else {
        panic!("not a frame")
    };
    frame
}

fn source(profile: &CausalProfile) -> Source {
    Source::from_bytes("profile", write(&profile.clone().into(), Format::Bincode))
}

/// What `work` gives, and the warnings about sampled frames.
fn with_warnings<T>(work: impl FnOnce(Loader) -> T) -> (T, Vec<String>) {
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let received = Arc::clone(&warnings);
    let result = work(Loader::new().on_warning(move |warning| {
        if warning.kind() == WarningKind::SampledFrames {
            received.lock().unwrap().push(warning.to_string());
        }
    }));
    (result, warnings.lock().unwrap().clone())
}

fn index_of(profile: &CausalProfile) -> (Index, Vec<String>) {
    with_warnings(|loader| loader.index(source(profile)).unwrap())
}

fn answer(index: &Index, address: u64) -> Stack {
    index.lookup(address).map(|frame| (frame.function.into(), frame.line)).collect()
}

fn saved_stack(frame: &SampledFrame) -> Stack {
    let mut stack = vec![(frame.function.clone(), frame.line)];
    stack.extend(frame.inlines.iter().map(|caller| (caller.function.clone(), caller.line)));
    stack
}

#[rstest]
fn each_frame_with_a_line_is_answered_as_it_was_saved(
    #[values("omnitrace-1.10.json", "rocprofsys.xml")] name: &str,
) {
    let profile = recorded(name);
    let (index, warnings) = index_of(&profile);
    assert_eq!(warnings, [""; 0]);
    let frames = Vec::from_iter(profile.sampled_frames().filter(|frame| frame.line != 0));
    assert_eq!(frames.len(), 6);
    for frame in frames {
        assert_eq!(answer(&index, frame.address - frame.module.address), saved_stack(frame));
    }
}

#[test]
fn every_way_to_an_index_gives_the_same_bytes() {
    let profile = recorded("rocprofsys.json");
    let (index, _) = index_of(&profile);
    assert!(index.as_bytes() == write(&profile.clone().into(), Format::Index));
    assert!(index.as_bytes() == Loader::new().load_as_index(source(&profile)).unwrap().as_bytes());
}

#[test]
fn the_rest_of_a_selection_keeps_its_answers() {
    let mut profile = first_run();
    // The first experiment selects the function at 0x1340..0x13a4.
    let inside = 0x1350;
    let frame = frame_mut(&mut profile, 2);
    frame.address = frame.module.address + inside;
    let expected = saved_stack(frame);

    let (index, _) = index_of(&profile);
    let symbols_alone = Index::build(&profile.symbol_table()).unwrap();
    assert_eq!(answer(&index, inside), expected);
    for address in (0x1340..0x13a5).filter(|&address| address != inside) {
        assert_eq!(answer(&index, address), answer(&symbols_alone, address), "{address:#x}");
    }
}

#[test]
fn a_selected_line_keeps_the_bytes_after_a_frame_at_its_start() {
    let profile = first_run();
    let line = &profile.records[0].experiments[1].selection.info;
    let (index, _) = index_of(&profile);
    for address in line.address.low + 1..line.address.high {
        let functions = Vec::from_iter(index.lookup(address).map(|frame| frame.function));
        assert_eq!(functions, [line.function.as_bytes()]);
    }
}

#[rstest]
#[case::no_module(|frame: &mut SampledFrame| {
    (frame.address, frame.module.address) = (ONLY_SAMPLED, 0);
})]
#[case::another_module(|frame: &mut SampledFrame| {
    frame.module.name = "/lib/libc.so.6".into();
    frame.module.address = 0x7f00_0000_0000;
    frame.address = frame.module.address + ONLY_SAMPLED;
})]
#[case::below_its_module(|frame: &mut SampledFrame| frame.address = ONLY_SAMPLED)]
#[case::no_function(|frame: &mut SampledFrame| frame.function = Text::default())]
fn a_frame_in_doubt_is_left_out_and_counted(#[case] change: fn(&mut SampledFrame)) {
    let mut profile = first_run();
    assert_ne!(answer(&index_of(&profile).0, ONLY_SAMPLED), []);
    change(frame_mut(&mut profile, 1));
    let (index, warnings) = index_of(&profile);
    assert_eq!(answer(&index, ONLY_SAMPLED), []);
    assert!(warnings.concat().contains("leaves out 1 of 4 sampled frames"), "{warnings:?}");
}

#[test]
fn two_functions_at_one_address_give_no_name() {
    let mut profile = first_run();
    frame_mut(&mut profile, 0).address = frame_mut(&mut profile, 1).address;
    assert_eq!(answer(&index_of(&profile).0, ONLY_SAMPLED), []);
    assert_eq!(profile.lookup_table().left_out_frames, 2);
}

#[test]
fn without_one_module_to_describe_no_frame_is_taken() {
    let mut selects_two = first_run();
    selects_two.records[0].experiments[0].selection.info.load_address = 0x7f00_0000_0000;
    assert_eq!(selects_two.lookup_table().left_out_frames, 4);

    let mut selects_none = first_run();
    selects_none.records[0].experiments.clear();
    assert_eq!(selects_none.lookup_table().left_out_frames, 0);
    frame_mut(&mut selects_none, 0).module.name = "/lib/libc.so.6".into();
    assert_eq!(selects_none.lookup_table().left_out_frames, 4);
}

#[test]
fn a_program_with_fixed_addresses_keeps_them() {
    const START: u64 = 0x40_0000;
    let mut profile = first_run();
    profile.records[0].samples.truncate(2);
    for experiment in &mut profile.records[0].experiments {
        let symbol = &mut experiment.selection.info;
        (symbol.load_address, symbol.address) = (0, symbol.address.shifted_up(START));
    }
    frame_mut(&mut profile, 0).module.name = "/lib/libc.so.6".into();
    let frame = frame_mut(&mut profile, 1);
    (frame.module.address, frame.address) = (START, START + ONLY_SAMPLED);
    let expected = saved_stack(frame);

    let (index, _) = index_of(&profile);
    assert_eq!(answer(&index, START + ONLY_SAMPLED), expected);
    assert_eq!(answer(&index, ONLY_SAMPLED), []);
}

#[test]
fn a_table_says_how_many_frames_it_leaves_out() {
    let warnings_of =
        |name| with_warnings(|loader| loader.table(source(&recorded(name))).unwrap()).1;
    assert!(warnings_of("rocprofsys.json").concat().contains("leave out 8 sampled frames"));
    assert_eq!(warnings_of("omnitrace-1.8.json"), [""; 0]);
}
