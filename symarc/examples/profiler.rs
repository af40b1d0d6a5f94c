//! A profiler that prints its own hottest lines: `cargo run --example profiler`.
//!
//! It samples by work done, not by time: every so many steps the program takes a backtrace. That
//! needs no signal handler, and the addresses are symbolized just the same.

use std::collections::HashMap;
use std::hint::black_box;

use symarc::{AddressKind, Loader, Symbolizer, printable, readable_name};

const STEPS_PER_SAMPLE: u64 = 1009;

#[derive(Default)]
struct Sampler {
    steps: u64,
    return_addresses: Vec<u64>,
}

impl Sampler {
    #[inline(never)]
    fn step(&mut self) {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_PER_SAMPLE) {
            let this_function = Self::step as fn(&mut Self) as usize;
            let backtrace = backtrace::Backtrace::new_unresolved();
            let frames = backtrace.frames().iter();
            let caller =
                frames.skip_while(|frame| frame.symbol_address().addr() != this_function).nth(1);
            self.return_addresses.extend(caller.map(|frame| frame.ip().addr() as u64));
        }
    }
}

#[inline(always)]
fn collatz(mut number: u64, sampler: &mut Sampler) {
    while number > 1 {
        if number.is_multiple_of(2) {
            sampler.step();
            number = black_box(number / 2);
        } else {
            number = black_box(3 * number + 1);
            sampler.step();
        }
    }
}

fn main() -> Result<(), symarc::Error> {
    let mut sampler = Sampler::default();
    (1..10_000).for_each(|number| collatz(number, &mut sampler));

    let symbolizer = Symbolizer::new(Loader::new().on_warning(|warning| eprintln!("{warning}")));
    symbolizer.set_process(std::process::id())?;
    let addresses = sampler.return_addresses.iter().map(|&address| (address, AddressKind::Return));
    let stacks = symbolizer.lookup_all(addresses);

    let mut hits = HashMap::new();
    for frame in stacks.iter().filter_map(|stack| stack.frames().next()) {
        *hits.entry((frame.function, frame.file, frame.line)).or_insert(0) += 1;
    }
    let mut lines = Vec::from_iter(hits);
    lines.sort_by_key(|&(_, hits)| std::cmp::Reverse(hits));
    for ((function, file, line), hits) in lines.into_iter().take(3) {
        let (share, name) = (100 * hits / stacks.len(), readable_name(function));
        println!("{share:3}%  {}  {}:{line}", printable(&name), printable(file));
    }
    Ok(())
}
