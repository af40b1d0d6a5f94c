//! Stacks of frames, in the form that llvm-symbolizer prints them.

use std::collections::HashMap;
use std::path::Path;

use symarc::{ExtractOptions, Frames, Index, Loader, Resolver, Source};

/// Each frame's mangled function and its `file:line:column`, innermost first.
pub type Answer = Vec<(String, String)>;

/// Our frames, spelled as llvm-symbolizer would.
pub fn frames_at(frames: Frames<'_>) -> Answer {
    let text = |bytes: &[u8]| match bytes {
        [] => "??".to_owned(),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    let spelled = frames.map(|frame| {
        (text(frame.function), format!("{}:{}:{}", text(frame.file), frame.line, frame.column))
    });
    spelled.collect()
}

/// The output of `llvm-symbolizer --addresses --inlines --no-demangle`. An address may stand for a
/// run of them with one answer: `FIRST LAST`.
pub fn parse_symbolizer_output(text: &str) -> Vec<(u64, Answer)> {
    let mut answers = Vec::new();
    for paragraph in text.split_terminator("\n\n") {
        let lines: Vec<_> = paragraph.lines().collect();
        let ends = Vec::from_iter(
            lines[0].split(' ').map(|word| u64::from_str_radix(&word[2..], 16).unwrap()),
        );
        let frames: Answer =
            lines[1..].chunks(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect();
        answers.extend((ends[0]..=ends[ends.len() - 1]).map(|address| (address, frames.clone())));
    }
    answers
}

/// llvm-symbolizer's answers at every byte of every function of a recorded binary.
pub fn recorded_answers(binary: &str) -> Vec<(u64, Answer)> {
    let text = crate::bytes_of(format!("frames/{binary}.txt"));
    parse_symbolizer_output(&String::from_utf8(text).unwrap())
}

/// Asserts that the index gives these answers. Of several names for one function, the outermost
/// frame may have any.
#[track_caller]
pub fn assert_answers(index: &Index, expected: &[(u64, Answer)], what: &str) {
    assert!(!expected.is_empty(), "{what}: there is nothing to compare");
    let mut starts = HashMap::<_, Vec<u64>>::new();
    for symbol in index.symbols() {
        starts.entry(symbol.function).or_default().push(symbol.address.low);
    }
    let are_aliases = |a: &str, b: &str| {
        let [a, b] = [a, b].map(|name| starts.get(name.as_bytes()).map_or(&[][..], Vec::as_slice));
        a.iter().any(|start| b.contains(start))
    };

    let wrong = Vec::from_iter(expected.iter().filter_map(|(address, expected)| {
        let mut ours = frames_at(index.lookup(*address));
        if let Some(((name, _), (other, _))) = ours.last_mut().zip(expected.last())
            && are_aliases(name, other)
        {
            name.clone_from(other);
        }
        (ours != *expected).then_some((address, ours, expected))
    }));
    let (count, total) = (wrong.len(), expected.len());
    assert!(wrong.is_empty(), "{what}: {count} of {total} differ, such as {:#x?}", wrong[0]);
}

/// Asserts that a resolver answers as the whole index does: as its first answer, and in a shuffled order
/// with no room, with little, and with enough.
#[track_caller]
pub fn assert_lazy_answers(binary: &Path, addresses: impl IntoIterator<Item = u64>) {
    let whole = symarc::open(binary).unwrap();
    assert_lazy_answers_with(&ExtractOptions::default(), binary, &whole, Vec::from_iter(addresses));
}

/// As [`assert_lazy_answers`], where `whole` was read with `options`.
#[track_caller]
pub fn assert_lazy_answers_with(
    options: &ExtractOptions,
    binary: &Path,
    whole: &Index,
    mut addresses: Vec<u64>,
) {
    let open = |budget| {
        Loader::new()
            .extract_options(options.clone())
            .memory_budget(budget)
            .lazy_index(Source::open(binary).unwrap())
            .unwrap()
    };
    let check = |resolver: &Resolver, address| {
        let answer = resolver.lookup(address);
        assert_eq!(
            Vec::from_iter(answer.frames()),
            Vec::from_iter(whole.lookup(address)),
            "{binary:?} {address:#x}"
        );
        assert_eq!(answer.symbol(), whole.symbol_at(address), "{binary:?} {address:#x}");
    };
    addresses.iter().for_each(|&address| check(&open(1 << 30), address));
    for budget in [0, 100 << 10, 1 << 30] {
        fastrand::Rng::with_seed(budget as u64).shuffle(&mut addresses);
        let resolver = open(budget);
        addresses.iter().for_each(|&address| check(&resolver, address));
    }
}
