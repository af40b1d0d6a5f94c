//! Mangled names that cost a demangler far more time or stack than their length suggests.

use std::thread;

/// Runs `work` on a thread with 128 KiB of stack, which is musl's default.
pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let small = thread::Builder::new().stack_size(128 << 10);
        small.spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

/// `core` inside `depth` pairs of `opening` and `closing`.
pub fn nest(opening: &str, core: &str, closing: &str, depth: usize) -> String {
    [opening.repeat(depth), core.to_owned(), closing.repeat(depth)].concat()
}

/// Names that a demangler without bounds would not finish in a lifetime.
pub fn endless_names() -> Vec<String> {
    let mut names = vec![
        // Arguments are read twice in a conversion operator.
        format!("_ZN1acv{}Ev", nest("T_I", "i", "E", 50)),
        format!("_ZN1acv{}", nest("T_I", "i", "", 50)),
        format!("_ZN1acv{}Ev", nest("DTsrT_I", "i", "E1aE", 50)),
        // On the first reading `S2_` is a fault, after which the identifier is taken for grammar.
        format!("_ZN1acvT_ILSt1aI92xE{}S2_E1EEEv", "SaI".repeat(30)),
        // Each expansion repeats the next one for all of the pack.
        format!("_Z1fIJiiiiiiiiEEv{}", nest("DpFvT_", "i", "E", 20)),
        // The class of a pointer to member is shown twice.
        format!("_Z1f{}", nest("MFv", "i", "Ei", 50)),
        // Each function shows the one inside it four times.
        format!("_Z1f{}", nest("Z1gI", "i", "EvT_T_T_E1a", 20)),
        // An expansion that finds no pack in its pattern goes through that again.
        format!("_Z1fIiEv{}", nest("Dp", "i", "", 60)),
        // libstdc++ 12 neither reads the `D` nor gives up.
        "_Z1fIXsr1aDOE1bEEv".to_owned(),
        "_Z1fIXsr1aITnDOT_EFivELi1EEE1bEEvv".to_owned(),
    ];
    // A fault at the core makes a parser that backs up try each level again in another way.
    for opening in ["S_I", "SaI", "St1aI", "1aIL1aI", "DTsrT_I"] {
        for fault in ["", "SZZ_", "1-", "IE1aIE"] {
            names.push(format!("_Z1fIiEv{}", nest(opening, &format!("S_I{fault}E"), "E", 30)));
        }
    }
    names
}

/// Names that nest as deep as a demangler allows, or deeper.
pub fn deep_names() -> Vec<String> {
    let mut names = vec![
        format!("_ZN1a{}Ev", "pl".repeat(100_000)),
        // These fill libstdc++'s table of templates for parameters.
        format!("_Z1fIiEv1aI{}{}ESCA_", "S_IE".repeat(120), "RT_".repeat(160)),
    ];
    for depth in [40, 90, 180, 480, 100_000] {
        names.push(format!("_Z1f{}", nest("P", "i", "", depth)));
        names.push(format!("_Z1f{}", nest("1aI", "i", "E", depth)));
        names.push(format!("_Z1fIiEDT{}Ev", nest("ng", "T_", "", depth)));
        names.push(format!("_Z1f{}", nest("Z1gI", "i", "EvvE1a", depth)));
        names.push(format!("_Z1fI{}iEvv", nest("Tt", "Ty", "E", depth)));
        names.push(format!("_Z1fvQ{}", nest("rqQ", "T_", "E", depth)));
        names.push(format!("_R{}", nest("I", "C1a", "lE", depth)));
    }
    names
}
