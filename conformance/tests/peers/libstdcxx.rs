//! Filters against libstdc++'s own `std::regex`.

use symarc::{FilterMode, Scope, ScopeFilter};
use symarc_conformance::Scratch;

const PIECES: &str = r"a a b b ab : < . * + ? | ( ) ( ) (?: (?= (?! [ ] [^ - { } {2} {1,} {0,2} ^ $ \b \B \d \w \S \< \. \x61 \1 [[:alpha:]] [a-c] [:digit:] && é";
const TEXTS: [&str; 8] = ["", "a", "abab", "b a", "aa:12", "x<a-b>", "{é}", "[a]&&."];

#[test]
#[ignore = "needs g++"]
fn seeded_patterns_get_its_answers() {
    let (pieces, mut random) = (Vec::from_iter(PIECES.split(' ')), fastrand::Rng::with_seed(3));
    let patterns = Vec::from_iter((0..6000).map(|_| {
        String::from_iter((0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]))
    }));
    let scratch = Scratch::default();
    let cases =
        patterns.iter().flat_map(|pattern| TEXTS.map(|text| format!("{pattern}\n{text}\n")));
    scratch.write("cases", String::from_iter(cases));
    let printed = scratch.shell("g++ $PEERS/regex_peer.cpp -o peer; ./peer <cases");
    let expected = Vec::from_iter(printed.lines());
    assert_eq!(expected.len(), patterns.len() * TEXTS.len());

    let mut wrong = Vec::new();
    for (pattern, expected) in patterns.iter().zip(expected.chunks(TEXTS.len())) {
        let filter = ScopeFilter::new(FilterMode::Include, Scope::SOURCE, pattern);
        let ours = TEXTS.map(|text| match &filter {
            Ok(filter) if filter.passes(text.as_bytes()).unwrap() => "found",
            Ok(_) => "absent",
            Err(_) => "invalid",
        });
        if ours != expected {
            wrong.push(format!("{pattern}  ours {ours:?}, not {expected:?} {:?}", filter.err()));
        }
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
}
