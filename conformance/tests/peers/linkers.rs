//! Code that a linker discards or folds. The judge is llvm-symbolizer on a link that does neither,
//! since on the other link it is fooled at times.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use rstest::rstest;
use symarc::AddressRange;
use symarc_conformance::{Answer, Scratch, assert_lazy_answers, frames_at};

use crate::llvm::answers_at;

/// The functions whose names hold `live`, by llvm-nm.
fn live_functions(binary: &Path) -> BTreeMap<String, AddressRange> {
    let listing = Scratch::default().shell(&format!("llvm-nm-22 -S --defined-only {binary:?}"));
    let mut functions = BTreeMap::new();
    for line in listing.lines() {
        if let [start, size, "t" | "T" | "W", name] = Vec::from_iter(line.split(' '))[..]
            && name.contains("live")
        {
            let [low, size] = [start, size].map(|hex| u64::from_str_radix(hex, 16).unwrap());
            functions.insert(name.to_owned(), AddressRange { low, high: low + size });
        }
    }
    functions
}

/// The judge's answer at each byte of each live function of `plain`.
fn judged(plain: &Path) -> BTreeMap<String, Vec<Answer>> {
    let functions = live_functions(plain);
    let addresses = Vec::from_iter(functions.values().flat_map(|range| range.low..range.high));
    let mut answers = answers_at(plain, &addresses).into_iter().map(|(_, frames)| frames);
    let by_name = functions.into_iter().map(|(name, range)| {
        (name, answers.by_ref().take((range.high - range.low) as usize).collect())
    });
    by_name.collect()
}

/// Each live function of `app` answers as one of the functions at its address does in `plain`.
/// Returns how many of them share their address with another.
#[track_caller]
fn assert_as_in_the_plain_link(scratch: &Scratch) -> usize {
    let (expected, functions) =
        (judged(&scratch.path("plain")), live_functions(&scratch.path("app")));
    let index = symarc::open(scratch.path("app")).unwrap();
    assert!(functions.len() >= 2);
    let mut folded = 0;
    for (name, range) in &functions {
        let ours = Vec::from_iter((range.low..range.high).map(|at| frames_at(index.lookup(at))));
        let there = Vec::from_iter(functions.iter().filter(|(_, other)| *other == range));
        folded += usize::from(there.len() > 1);
        assert!(
            there.iter().any(|(name, _)| expected[*name] == ours),
            "{name}: {ours:?}\nand not {:?}",
            expected[name]
        );
    }
    assert_lazy_answers(&scratch.path("app"), functions.values().map(|range| range.low).take(12));
    let discarded = index.symbols().filter(|symbol| symbol.function.starts_with(b"dead"));
    assert_eq!(discarded.count() + index.find_function("dead_helper").len(), 0);
    folded
}

const HELPERS: &str = "extern volatile int v;
#define HELPER(name) static inline __attribute__((always_inline)) void name(int x)
HELPER(helper) { v = x; }
HELPER(dead_helper) { v = x; }\n";

/// A discarded section of many functions, which is longer than the distance from 0 to the live
/// code. All have one size, so that gold's false addresses often are those of live functions.
#[rstest]
#[ignore = "needs gcc, clang-22, lld-22, mold and llvm-22"]
fn discarded_functions_do_not_reach_into_live_ones(
    #[values("bfd", "gold", "lld-22", "mold")] linker: &str,
    #[values("gcc -gdwarf-4", "gcc -gdwarf-5", "clang-22 -gdwarf-5")] compiler: &str,
) {
    let mut source = HELPERS.to_owned();
    for (kind, helper, count) in [("dead", "dead_helper", 700), ("live", "helper", 20)] {
        for n in 0..count {
            let section = format!("__attribute__((section(\".text.{kind}\")))");
            writeln!(source, "{section} void {kind}{n}(void) {{ {helper}({n}); }}").unwrap();
        }
    }
    let scratch = Scratch::default();
    scratch.write("a.c", source + "volatile int v; int main(void) { live0(); }");
    scratch.shell(&format!(
        "{compiler} -O2 -fno-inline -c a.c
        clang-22 -fuse-ld={linker} a.o -o plain
        clang-22 -fuse-ld={linker} a.o -o app -Wl,--gc-sections"
    ));
    assert_as_in_the_plain_link(&scratch);
}

#[rstest]
#[ignore = "needs gcc, clang-22, lld-22, mold and llvm-22"]
fn live_code_at_address_0_is_told_from_discarded_code(
    #[values(
        "ld.bfd -T zero.ld",
        "ld.gold -T zero.ld",
        "ld.lld-22 -T zero.ld",
        "mold --section-start=.text=0"
    )]
    linker: &str,
    #[values("gcc", "clang-22")] compiler: &str,
    #[values("together.c", "dead.c live.c", "live.c dead.c")] sources: &str,
) {
    let live = "void live_tick(void);
        void live_reset(void) { helper(1);\n live_tick(); v++; }
        __attribute__((noinline)) void live_tick(void) { helper(2);\n v--; }
        volatile int v;\n";
    let dead = format!(
        "void live_tick(void);
        void dead_twin(void) {{ dead_helper(1);\n live_tick(); v++; }}
        void dead_long(void) {{\n{}}}\n",
        "dead_helper(3);\n".repeat(20)
    );
    let scratch = Scratch::default();
    scratch.write("live.c", [HELPERS, live].concat());
    scratch.write("dead.c", [HELPERS, &dead].concat());
    scratch.write("together.c", [HELPERS, &dead, live].concat());
    scratch.write(
        "zero.ld",
        "SECTIONS { . = 0; .text : { *(.text*) } . = 0x10000; .bss : { *(.bss*) } }",
    );
    let objects = sources.replace(".c", ".o");
    scratch.shell(&format!(
        "{compiler} -O1 -g -fno-pie -fno-asynchronous-unwind-tables -ffunction-sections -c {sources}
        {linker} -e live_reset {objects} -o app --gc-sections
        ld.bfd -e live_reset {objects} -o plain"
    ));
    assert!(live_functions(&scratch.path("app")).values().any(|range| range.low == 0));
    assert_as_in_the_plain_link(&scratch);
}

#[rstest]
#[ignore = "needs gcc, clang-22, lld-22, mold and llvm-22"]
fn a_folded_function_never_gets_anothers_lines(
    #[values("gold", "lld-22", "mold")] linker: &str,
    #[values("g++ -fno-ipa-icf -fno-ipa-ra", "clang++-22")] compiler: &str,
    #[values("one.o two.o", "two.o one.o")] objects: &str,
) {
    // Each kind of function has equal code, in one unit and across two, in every order of names.
    let unit = |names: [&str; 2], caller: &str| {
        let mut source = HELPERS.to_owned() + "#define KEPT __attribute__((noinline))\n";
        let mut calls = String::new();
        for name in names {
            writeln!(
                source,
                "KEPT void live_plain_{name}() {{\n v = 1;\n v = 2;\n}}
                KEPT void live_inlining_{name}() {{\n helper(3);\n v = 4;\n}}
                KEPT static void live_static_{name}() {{\n v = 5;\n v = 6;\n}}"
            )
            .unwrap();
            write!(calls, "live_plain_{name}(); live_inlining_{name}(); live_static_{name}();")
                .unwrap();
        }
        format!("{source}int {caller}() {{ {calls} return 0; }}\n")
    };
    let scratch = Scratch::default();
    scratch.write("one.cpp", unit(["d", "a"], "main") + "volatile int v;");
    scratch.write("two.cpp", unit(["c", "b"], "other"));
    scratch.shell(&format!(
        "{compiler} -g -O2 -ffunction-sections -c one.cpp two.cpp
        clang++-22 -fuse-ld={linker} {objects} -o plain
        clang++-22 -fuse-ld={linker} {objects} -o app -Wl,--icf=all"
    ));
    assert!(assert_as_in_the_plain_link(&scratch) >= 8);
}

/// Without `-ffunction-sections`, what the linker folds is a unit's whole `.text`.
#[rstest]
#[ignore = "needs gcc, clang-22, lld-22, mold and llvm-22"]
fn each_function_of_a_folded_section_keeps_its_own_lines(
    #[values("gold", "lld-22", "mold")] linker: &str,
    #[values("gcc -gdwarf-4", "gcc -gdwarf-5", "clang-22")] compiler: &str,
    #[values("a.o b.o", "b.o a.o")] objects: &str,
) {
    let (scratch, mut calls, mut declared) = (Scratch::default(), String::new(), Vec::new());
    for unit in ["a", "b"] {
        let mut source = HELPERS.to_owned();
        for n in 0..3 {
            let line = source.lines().count() as u32 + 1;
            declared.push((format!("live_{unit}{n}"), format!("/{unit}.c"), line));
            writeln!(source, "void live_{unit}{n}(void) {{\n v = {n};\n v = 9;\n}}").unwrap();
            write!(calls, "void live_{unit}{n}(void); live_{unit}{n}();").unwrap();
        }
        scratch.write(&format!("{unit}.c"), source);
    }
    scratch.write("main.c", format!("volatile int v; int main(void) {{ {calls} }}"));
    scratch.shell(&format!(
        "{compiler} -g -O2 -c a.c b.c main.c
        clang-22 -fuse-ld={linker} {objects} main.o -o plain
        clang-22 -fuse-ld={linker} {objects} main.o -o app -Wl,--icf=all"
    ));
    assert_eq!(assert_as_in_the_plain_link(&scratch), 6);

    let index = symarc::open(scratch.path("app")).unwrap();
    for (name, file, line) in declared {
        let [found] = index.find_function(&name)[..] else { panic!("{name} is not found once") };
        assert!(found.file.ends_with(file.as_bytes()) && found.line == line, "{found:?}");
    }
}

#[rstest]
#[ignore = "needs gcc, clang-22, lld-22 and llvm-22"]
fn folded_functions_of_one_plain_name_get_no_lines_rather_than_wrong_ones(
    #[values("gold", "lld-22")] linker: &str,
    #[values(["A", "B"], ["B", "A"])] classes: [&str; 2],
) {
    let [first, second] = classes.map(|class| {
        format!("struct {class} {{ __attribute__((noipa)) static int live(int x) {{ return x * 7; }} }};")
    });
    let scratch = Scratch::default();
    let main = "int main(int count, char**) { return A::live(count) + B::live(count); }";
    scratch.write("a.cpp", format!("namespace {{\n{first}\n{second}\n}}\n{main}"));
    scratch.shell(&format!(
        "g++ -g -O1 -ffunction-sections -c a.cpp; clang++-22 -fuse-ld={linker} a.o -o app -Wl,--icf=all"
    ));
    let functions = live_functions(&scratch.path("app"));
    // gold drops the symbol of a static function that it folds away.
    let ranges = BTreeSet::from_iter(functions.values());
    let [one] = Vec::from_iter(ranges)[..] else { panic!("not folded: {functions:?}") };
    let frames = frames_at(symarc::open(scratch.path("app")).unwrap().lookup(one.low));
    assert!(
        matches!(&frames[..], [(name, place)] if functions.contains_key(name) && place.ends_with(":0:0"))
    );
}
