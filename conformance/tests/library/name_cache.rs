//! The cache of demangled names.

use allocation_counter::measure;
use symarc::NameCache;

/// A function with no parameters, mangled as the Itanium C++ ABI says, and its readable name.
fn function(number: usize) -> (String, String) {
    let name = format!("step{number}");
    (format!("_Z{}{name}v", name.len()), format!("{name}()"))
}

fn assert_readable(names: &NameCache, (mangled, expected): &(String, String)) {
    names.with_readable_name(mangled.as_bytes(), |name| assert_eq!(name, expected.as_bytes()));
}

#[test]
fn a_name_is_demangled_once() {
    let (names, functions) = (NameCache::new(1 << 20), Vec::from_iter((0..100).map(function)));
    let ask = || functions.iter().for_each(|function| assert_readable(&names, function));
    ask();
    assert_eq!(measure(ask).count_total, 0);
}

#[test]
fn more_names_than_fit_are_answered_within_the_budget() {
    const BUDGET: usize = 64 << 10;
    let names = NameCache::new(BUDGET);
    let ask = || (0..10_000).for_each(|number| assert_readable(&names, &function(number)));
    let peak = measure(ask).bytes_max;
    assert!(peak < BUDGET as u64, "{peak} bytes");
}

#[test]
fn a_locked_shard_is_not_waited_for() {
    let (names, outer) = (NameCache::new(1 << 20), function(0));
    assert_readable(&names, &outer);
    // The shard of the outer name is locked meanwhile, and some of the others belong in it.
    names.with_readable_name(outer.0.as_bytes(), |_| {
        (1..1000).for_each(|number| assert_readable(&names, &function(number)));
    });
}
