//! Works for a moment on two threads, in code that is mostly inlined.

use std::collections::BTreeMap;

#[inline(never)]
fn tally(seed: u32) -> usize {
    let numbers = std::iter::successors(Some(seed), |last| Some(last.wrapping_mul(1103515245).wrapping_add(12345)));
    let mut counts = BTreeMap::<String, u32>::new();
    for number in numbers.take(2000) {
        *counts.entry(format!("a rather long word {}", number % 1000)).or_default() += 1;
    }
    counts.len()
}

fn main() {
    let work = || (0..400).map(tally).sum::<usize>();
    let other = std::thread::Builder::new().name("second thread".into()).spawn(work).unwrap();
    println!("done {}", work() + other.join().unwrap());
}
