//! Says whether our name for a sample conflicts with a judge's.
//!
//! The judge is perf. Where it has another name, nm or kallsyms must list both at one address. perf
//! cannot judge two cases:
//!
//! - It mixes up PLT stubs, so objdump judges those.
//! - After a label in a function it gives either name, depending on how many other symbols there are.
//!   nm's sizes judge that, and only the function is right.

use std::collections::HashMap;
use std::ops::Range;

use symarc::Stack;
use symarc_conformance::Scratch;

use super::perf::Sample;

/// For each name of a module, its ranges. A range is empty if no size is known.
type Names = HashMap<String, Vec<Range<u64>>>;

#[derive(Default)]
pub(super) struct Judge {
    modules: HashMap<String, Names>,
}

impl Judge {
    pub(super) fn accepts(&mut self, sample: &Sample, ours: &Stack, name: &str) -> bool {
        if name.ends_with("@plt") {
            let start =
                ours.binary_address().unwrap() - (sample.address - ours.symbol().unwrap().low);
            return self.ranges(&sample.module, name).iter().any(|range| range.start == start);
        }
        let Some(theirs) = &sample.function else { return true };
        // Go's linker marks assembly functions in the symbol table, but not in its own table.
        if name == theirs || theirs.strip_suffix(".abi0") == Some(name) {
            return true;
        }
        let our_ranges = self.ranges(&sample.module, name);
        let holds_the_sample =
            |range: &Range<u64>| ours.binary_address().is_some_and(|at| range.contains(&at));
        self.ranges(&sample.module, theirs).iter().any(|other| {
            our_ranges.iter().any(|range| {
                let is_alias = range.start == other.start && range.is_empty() == other.is_empty();
                let is_label = other.is_empty() && range.contains(&other.start);
                is_alias || (is_label && holds_the_sample(range))
            })
        })
    }

    fn ranges(&mut self, module: &str, name: &str) -> Vec<Range<u64>> {
        let names = self.modules.entry(module.to_owned()).or_insert_with(|| names_in(module));
        names.get(without_version(name)).cloned().unwrap_or_default()
    }
}

fn names_in(module: &str) -> Names {
    // Each line is `NAME TYPE ADDRESS`, and then a size if there is one.
    let listing = Scratch::default().shell(&match module {
        "[kernel.kallsyms]" => "awk '{ print $3, $2, $1 }' /proc/kallsyms".to_owned(),
        _ => format!(
            "set +e; id=$(readelf -n {module} | sed -n 's/.*Build ID: //p')
            nm --format=posix {module} /usr/lib/debug/.build-id/${{id:0:2}}/${{id:2}}.debug
            nm --format=posix -D {module}
            objdump -d -j .plt -j .plt.sec -j .plt.got {module} | sed -n 's/\\(.*\\) <\\(.*@plt\\)>:$/\\2 T \\1/p'
            true"
        ),
    });
    let mut names = Names::new();
    for line in listing.lines() {
        let fields = Vec::from_iter(line.split_whitespace());
        let hex = |position: usize| u64::from_str_radix(fields.get(position)?, 16).ok();
        if let Some(address) = hex(2) {
            let range = address..address + hex(3).unwrap_or(0);
            names.entry(without_version(fields[0]).to_owned()).or_default().push(range);
        }
    }
    names
}

fn without_version(name: &str) -> &str {
    if name.ends_with("@plt") { name } else { name.split('@').next().unwrap() }
}
