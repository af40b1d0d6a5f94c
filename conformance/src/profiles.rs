//! What the tests and the fuzz targets of saved profiles share.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;
use std::sync::OnceLock;

use serde_json::Value;
use symarc::{Loader, readable_name};
use symarc_profiles::{
    Error, Input, InputKind, KERNEL, Label, Options, Profile, filter_markup, symbolize,
    symbolize_log,
};

use crate::{Scratch, bytes_of, recorded};

/// Options that find the programs of `recorded/profiles`, and nothing outside `recorded`.
pub fn options() -> Options {
    let mut options =
        Options::new(Loader::new().sysroot(recorded(""))).jit_dir(recorded("profiles"));
    for path in ["/mnt/walk-x86_64", "/project/walk-aarch64", "/project/walk-aarch64-signed"] {
        options =
            options.provide(path, recorded("profiles").join(path.rsplit('/').next().unwrap()));
    }
    options
}

/// Names a profile that is in memory.
pub fn named(bytes: &[u8], options: &Options) -> Result<Profile, Error> {
    symbolize(Input::from_reader("input", Cursor::new(bytes.to_vec()))?, options)
}

/// The folded stacks of a profile's default event.
pub fn folded(profile: &Profile) -> String {
    let mut text = Vec::new();
    profile.write_folded(&profile.events()[0], &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// The fuzz targets' invariant. Salvage changes nothing for a sound profile, no sample is lost on the
/// way to an output, and a log loses no line that has no markup.
pub fn invariant(bytes: &[u8]) {
    let Ok(input) = Input::from_reader("input", Cursor::new(bytes.to_vec())) else { return };
    let samples = recorded("../samples");
    let options =
        || options().jit_dir(samples.join("perf")).provide(KERNEL, samples.join("kallsyms.txt"));
    if input.kind() == InputKind::Log {
        let mut out = Vec::new();
        let is_plain = symbolize_log(input, &options(), &mut out).is_ok() && bytes.is_ascii();
        let lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
        assert!(!is_plain || bytes.contains(&b'{') || lines(&out) >= lines(bytes));
        filter_markup(bytes, &options(), <[u8]>::to_vec, std::io::sink()).unwrap();
        return;
    }
    // Only for a file are compiled functions named by their time.
    let scratch = Scratch::default();
    let file = Input::open(scratch.write("input", bytes)).unwrap();
    let (strict, salvaged) =
        (symbolize(input, &options()), symbolize(file, &options().salvage(true)));
    let Ok(profile) = salvaged else { return assert!(strict.is_err()) };
    assert_eq!(strict.is_ok(), profile.summary().damage.is_none());
    assert!(profile.summary().named <= profile.summary().total);

    let event = &profile.events()[0];
    let values = Vec::from_iter(profile.samples().map(|sample| i128::from(sample.value(event))));
    if values.iter().map(|value| value.abs()).sum::<i128>() <= i64::MAX.into() {
        let value_of = |line: &str| line.rsplit_once(' ').unwrap().1.parse::<i64>().unwrap();
        assert_eq!(folded(&profile).lines().map(value_of).sum::<i64>(), event.total);
    }
    profile.hottest_lines(event);
    let mut pprof = Vec::new();
    profile.write_pprof(&mut pprof).unwrap();
    let again = named(&pprof, &options()).unwrap();
    assert_eq!(again.samples().len(), profile.samples().len());
}

/// Whatever the unwinding tables of the program that was sampled, no sample is lost.
pub fn unwind(program: &[u8]) {
    let recording = bytes_of("profiles/x86_64-dwarf.data.gz");
    let scratch = Scratch::default();
    let options = Options::new(Loader::new().sysroot(scratch.folder()));
    static SAMPLES: OnceLock<u64> = OnceLock::new();
    let expected = SAMPLES.get_or_init(|| named(&recording, &options).unwrap().summary().total);
    scratch.write("mnt/walk-x86_64", program);
    assert_eq!(named(&recording, &options).unwrap().summary().total, *expected);
}

/// Its event, its command, and each frame's function and place.
type Stack = (String, String, Vec<(String, String)>);

/// How a profile compares with what `peers/perf_frames.py` has made of `perf script`'s output.
#[derive(Debug)]
pub struct Comparison {
    /// How many samples we have.
    pub ours: i64,
    /// How many perf has.
    pub theirs: i64,
    /// How many have the same frames in both, aliases aside.
    pub equal: i64,
    /// How many of the others have all of perf's frames, and go on where its unwinder has given up.
    pub longer: i64,
    /// The stacks that are left: how many more of each we have than perf.
    pub differences: BTreeMap<Stack, i64>,
}

/// `judged` is that script's output.
pub fn compare(profile: &Profile, judged: &str) -> Comparison {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let bare = |name: &str| name.split('@').next().unwrap().trim_end_matches(".abi0").to_owned();
    let demangled = |name: &Value| {
        String::from_utf8_lossy(&readable_name(bare(&text(name)).as_bytes())).into_owned()
    };
    let mut lines = judged.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    // Each name leads to another of its group, and at last to the one that stands for them all.
    let mut aliases = HashMap::<String, String>::new();
    let usual = |aliases: &HashMap<String, String>, name: String| {
        std::iter::successors(Some(name), |name| aliases.get(name).cloned()).last().unwrap()
    };
    for group in lines.next().unwrap()["aliases"].as_array().unwrap() {
        for name in group.as_array().unwrap() {
            let [one, other] = [name, &group[0]].map(|name| usual(&aliases, demangled(name)));
            aliases.extend((one != other).then_some((one, other)));
        }
    }

    let (mut differences, mut theirs) = (BTreeMap::<Stack, i64>::new(), 0);
    for stack in lines {
        let frames = stack["frames"].as_array().unwrap().iter();
        let frames = frames.map(|frame| (usual(&aliases, demangled(&frame[0])), text(&frame[1])));
        let count = stack["count"].as_i64().unwrap();
        *differences
            .entry((text(&stack["event"]), text(&stack["command"]), frames.collect()))
            .or_default() -= count;
        theirs += count;
    }
    for (event, sample) in
        profile.events().iter().flat_map(|event| profile.samples().map(move |it| (event, it)))
    {
        let Some((_, Label::Text(command))) = sample.labels().next() else { panic!("{sample:?}") };
        let frames = sample.frames().map(|frame| {
            let place = (frame.line != 0)
                .then(|| format!("{}:{}:{}", frame.file, frame.line, frame.column));
            (usual(&aliases, bare(frame.function)), place.unwrap_or_default())
        });
        *differences
            .entry((event.name.clone(), command.to_owned(), frames.collect()))
            .or_default() += sample.value(event);
    }
    differences.retain(|_, surplus| *surplus != 0);
    let ours = profile.events().iter().map(|event| event.total).sum();
    let equal = ours - differences.values().filter(|&&surplus| surplus > 0).sum::<i64>();
    let longer = cancel_longer(&mut differences);
    Comparison { ours, theirs, equal, longer, differences }
}

/// Pairs each stack that only we have with the longest of perf's that it starts with, and counts them.
fn cancel_longer(differences: &mut BTreeMap<Stack, i64>) -> i64 {
    let (mut longer, ours) =
        (0, differences.clone().into_iter().filter(|&(_, surplus)| surplus > 0));
    for (stack, mut surplus) in ours {
        let mut start = stack.clone();
        while surplus > 0 && start.2.pop().is_some() {
            if let Some(lack) = differences.get_mut(&start).filter(|lack| **lack < 0) {
                let paired = surplus.min(-*lack);
                (*lack, surplus, longer) = (*lack + paired, surplus - paired, longer + paired);
            }
        }
        differences.insert(stack, surplus);
    }
    differences.retain(|_, surplus| *surplus != 0);
    longer
}
