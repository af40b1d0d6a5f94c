//! Says whether our name for a sample conflicts with a judge's.
//!
//! The judge is perf. Where it has another name, nm or kallsyms must list both at one address. For a
//! PLT stub it is objdump, since perf mixes those up.

use std::collections::HashMap;

use symarc::Stack;
use symarc_conformance::Scratch;

use super::perf::Sample;

#[derive(Default)]
pub(super) struct Judge {
    /// For each module, the addresses of each name.
    modules: HashMap<String, HashMap<String, Vec<u64>>>,
}

impl Judge {
    pub(super) fn accepts(&mut self, sample: &Sample, ours: &Stack, name: &str) -> bool {
        if name.ends_with("@plt") {
            let start =
                ours.binary_address().unwrap() - (sample.address - ours.symbol().unwrap().low);
            return self.addresses(&sample.module, name).contains(&start);
        }
        let Some(theirs) = &sample.function else { return true };
        // Go's linker marks assembly functions in the symbol table, but not in its own table.
        if name == theirs || theirs.strip_suffix(".abi0") == Some(name) {
            return true;
        }
        let addresses = self.addresses(&sample.module, name);
        self.addresses(&sample.module, theirs).iter().any(|other| addresses.contains(other))
    }

    fn addresses(&mut self, module: &str, name: &str) -> Vec<u64> {
        let names = self.modules.entry(module.to_owned()).or_insert_with(|| names_in(module));
        names.get(without_version(name)).cloned().unwrap_or_default()
    }
}

fn names_in(module: &str) -> HashMap<String, Vec<u64>> {
    let listing = Scratch::default().shell(&match module {
        "[kernel.kallsyms]" => "cat /proc/kallsyms".to_owned(),
        _ => format!(
            "set +e; id=$(readelf -n {module} | sed -n 's/.*Build ID: //p')
            nm {module} /usr/lib/debug/.build-id/${{id:0:2}}/${{id:2}}.debug; nm -D {module}
            objdump -d -j .plt -j .plt.sec -j .plt.got {module} | sed -n 's/ <\\(.*@plt\\)>:$/ T \\1/p'
            true"
        ),
    });
    let mut names = HashMap::<_, Vec<_>>::new();
    for line in listing.lines() {
        if let [address, _, name, ..] = Vec::from_iter(line.split_whitespace())[..]
            && let Ok(address) = u64::from_str_radix(address, 16)
        {
            names.entry(without_version(name).to_owned()).or_default().push(address);
        }
    }
    names
}

fn without_version(name: &str) -> &str {
    if name.ends_with("@plt") { name } else { name.split('@').next().unwrap() }
}
