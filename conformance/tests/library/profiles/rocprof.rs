//! rocprofv3's PC samples, in code objects that clang has built.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use symarc::{Source, readable_name};
use symarc_conformance::profiles::{folded, named, options};
use symarc_conformance::{
    Scratch, bytes_of, from_environment, index_of, recorded, recorded_answers,
};
use symarc_profiles::{Input, Label, Lack, Options, Supply, symbolize};

use super::gap;

const LOAD_DELTA: u64 = 0x7fee_4000_0000;
/// The first segment of a code object need not be at address 0.
const LOAD_BASE: u64 = LOAD_DELTA + 0x100;
const HSACO: &str = "file:///binaries/saxpy-gfx90a.hsaco";

fn sample(address: u64, dispatch_id: u64, wave_issued: u8) -> Value {
    json!({"record": {
        "pc": {"code_object_id": 2, "code_object_offset": LOAD_DELTA + address - LOAD_BASE},
        "exec_mask": u64::MAX,
        "dispatch_id": dispatch_id,
        "wave_issued": wave_issued,
        "inst_type": "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU",
        "snapshot": {"stall_reason": "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT"},
    }, "inst_index": -1})
}

/// Each kernel has its position as its id, and as that of its one dispatch.
fn results(uri: &str, kernels: &[(&str, u64)], samples: Vec<Value>) -> Vec<u8> {
    let dispatches =
        (0..kernels.len()).map(|id| json!({"dispatch_info": {"dispatch_id": id, "kernel_id": id}}));
    let kernels = kernels.iter().enumerate().map(|(id, (name, address))| {
        let (name, address) = (format!("{name}.kd"), json!({"handle": LOAD_DELTA + address}));
        json!({"kernel_id": id, "code_object_id": 2, "kernel_name": name, "kernel_address": address})
    });
    let process = json!({
        "code_objects": [{"code_object_id": 2, "uri": uri, "load_base": LOAD_BASE, "load_size": 0x8000, "load_delta": LOAD_DELTA}],
        "kernel_symbols": Value::from_iter(kernels),
        "buffer_records": {"kernel_dispatch": Value::from_iter(dispatches), "pc_sample_stochastic": samples},
    });
    serde_json::to_vec_pretty(&json!({"rocprofiler-sdk-tool": [process]})).unwrap()
}

/// A sample at each instruction of the code object in `binaries`.
pub(super) fn small_results() -> Vec<u8> {
    let addresses = recorded_answers("saxpy-gfx90a.hsaco").into_iter().map(|(address, _)| address);
    results(HSACO, &[], addresses.step_by(16).map(|address| sample(address, 9, 0)).collect())
}

#[test]
fn samples_get_llvms_frames() {
    let library = Source::open(recorded("gpu/libsaxpy.so")).unwrap();
    let bytes = bytes_of("gpu/libsaxpy.so");
    let objects = library.code_objects().unwrap();
    let starts = Vec::from_iter((1..bytes.len()).filter(|&at| bytes[at..].starts_with(b"\x7fELF")));
    assert_eq!((objects.len(), starts.len()), (2, 2));
    let position = objects.iter().position(|object| object.target().contains("gfx90a")).unwrap();
    let embedded = format!(
        "file:///gpu/libsaxpy.so#offset={}&size={}",
        starts[position],
        bytes.len() - starts[position]
    );

    for (uri, recording) in [(HSACO, "saxpy-gfx90a.hsaco"), (&embedded, "libsaxpy.so.gfx90a")] {
        let answers = recorded_answers(recording);
        let samples = answers.iter().map(|(address, _)| sample(*address, 9, 0)).collect();
        let profile = named(&results(uri, &[], samples), &options()).unwrap();
        assert!(
            profile.samples().len() == answers.len()
                && answers.iter().any(|(_, frames)| frames.len() > 1)
        );
        for (sample, (_, expected)) in profile.samples().zip(answers) {
            let place = |frame: symarc_profiles::Frame<'_>| {
                format!("{}:{}:{}", frame.file, frame.line, frame.column)
            };
            let ours =
                Vec::from_iter(sample.frames().map(|frame| (frame.function.into(), place(frame))));
            let expected = expected
                .into_iter()
                .map(|(name, place)| (readable_name(name.as_bytes()).into_owned(), place));
            assert_eq!(ours, Vec::<(Vec<u8>, _)>::from_iter(expected));
        }
    }
}

#[test]
fn a_wave_has_either_a_stall_reason_or_an_instruction_type() {
    let samples = [0, 1, 0].map(|wave_issued| sample(0x1600, 0, wave_issued));
    let profile = named(&results(HSACO, &[], samples.into()), &options()).unwrap();
    let labels =
        profile.samples().map(|it| (Vec::from_iter(it.labels()), it.value(&profile.events()[0])));
    let expected = [
        (vec![("stall_reason", Label::Text("WAITCNT"))], 2),
        (vec![("instruction_type", Label::Text("VALU"))], 1),
    ];
    assert_eq!(Vec::from_iter(labels), expected);
}

#[test]
fn code_from_memory_gets_its_kernels_name() {
    // A function that both kernels call lies after the second.
    let samples =
        vec![sample(0x3000, 0, 0), sample(0x3000, 1, 0), sample(0x1010, 9, 0), sample(0x200, 9, 0)];
    let uri = format!("memory://{}#offset=0x1000&size=64", std::process::id());
    let profile =
        named(&results(&uri, &[("_Z5firstv", 0x1000), ("second", 0x2000)], samples), &options())
            .unwrap();
    let unnamed = format!("[{}] 1\n", uri.rsplit('/').next().unwrap());
    assert_eq!(folded(&profile), format!("{unnamed}first() 2\nsecond 1\n"));
    assert_eq!(
        (gap(&profile, Lack::Line).count, &*gap(&profile, Lack::Line).cause),
        (3, "it was loaded from memory")
    );
}

#[test]
fn a_file_must_have_the_recorded_kernels() {
    let index = index_of("binaries/saxpy-gfx90a.hsaco");
    let kernel =
        index.symbols().find(|symbol| symbol.kind == symarc::SymbolKind::Function).unwrap();
    let (name, start) = (str::from_utf8(kernel.function).unwrap(), kernel.address.low);
    let profile_of = |uri, kernel| {
        let options =
            options().provide("memory://1#size=1", recorded("binaries/saxpy-gfx90a.hsaco"));
        named(&results(uri, &[kernel], vec![sample(start + 8, 0, 0)]), &options).unwrap()
    };
    for uri in [HSACO, "memory://1#size=1"] {
        assert_eq!(profile_of(uri, (name, start)).summary().gaps, []);
    }
    for (name, start) in [("other", start), (name, start + 4)] {
        let profile = profile_of(HSACO, (name, start));
        assert_eq!(
            folded(&profile).as_bytes(),
            [&*readable_name(name.as_bytes()), b" 1\n"].concat()
        );
        assert_eq!(gap(&profile, Lack::Line).supply, Some(Supply::Binary));
    }
}

#[test]
fn a_file_that_is_newer_than_the_json_is_taken_only_if_it_is_given() {
    let scratch = Scratch::default();
    let object = scratch.write("k.hsaco", bytes_of("binaries/saxpy-gfx90a.hsaco"));
    let (uri, address) =
        (format!("file://{}", object.display()), recorded_answers("saxpy-gfx90a.hsaco")[0].0);
    let json = scratch.write("results.json", results(&uri, &[], vec![sample(address, 9, 0)]));
    let profile = |options: &Options| symbolize(Input::open(&json).unwrap(), options).unwrap();
    let options = Options::new(symarc::Loader::new());
    assert_eq!(profile(&options).summary().named, 1);

    File::open(&json).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    assert_eq!(gap(&profile(&options), Lack::Name).cause, "it has changed since it was recorded");
    assert_eq!(profile(&options.provide(&uri, &object)).summary().named, 1);
}

#[test]
#[ignore = "needs $SYMARC_PROFILES"]
fn real_files_of_rocprofv3() {
    let folder = from_environment("SYMARC_PROFILES").join("rocprofv3");
    let profile =
        symbolize(Input::open(folder.join("excerpt_results.json")).unwrap(), &options()).unwrap();
    assert_eq!(folded(&profile), "vecCopy(double*, double*, double*, int, int) 1\n");
    let labels = Vec::from_iter(profile.samples().flat_map(|sample| sample.labels()));
    assert_eq!(labels, [("stall_reason", Label::Text("WAITCNT"))]);
    for name in ["pc_sampling_host_trap.csv", "pc_sampling_stochastic_debug.csv"] {
        assert!(
            Input::open(folder.join(name)).unwrap_err().to_string().contains("has no addresses")
        );
    }
}
