//! Tells what a C++ name would cost libstdc++ to demangle, before libstdc++ sees it.
//!
//! It cannot be stopped once it runs, and some short names take it for ever:
//!
//! - It has no bound on its output, which doubles with each pair of back-references.
//! - Release 12 can loop for ever after it fails inside a scope of the form `sr 1a 1b E`.
//! - It reads the template arguments after a conversion operator's `T_` twice.
//!
//! The built-in demangler cannot vouch for a name, since libstdc++ numbers some back-references and
//! resolves some parameters in its own way.
//!
//! So a **survey** walks the grammar of the Itanium C++ ABI (section 5.1) once, never backs up, and
//! builds nothing. Each of its functions passes over one production, and returns a [`Length`](length::Length), or
//! `None` if the name is not well formed. The terms are those of [`itanium`](super::itanium).

mod expressions;
mod length;
mod names;
mod types;
mod walk;

use walk::Walk;

/// How many bytes libstdc++ may be let read for one name, counting those that it reads again.
const MAX_REREADING: usize = 1 << 20;

/// libstdc++ writes no more bytes than this, which may be far above the truth. `None` for a name
/// that it would not read.
pub(super) fn length_bound(name: &[u8]) -> Option<usize> {
    let mut walk = Walk::new(name);
    let mut length = walk.whole_name()?;
    if walk.has_undercounted_expansion {
        let longest_pack = walk.longest_pack;
        walk = Walk::new(name);
        walk.longest_pack = longest_pack;
        length = walk.whole_name()?;
    }
    // Where libstdc++ may back up, each level of nesting at most doubles its work.
    if walk.may_back_up && name.len() > MAX_REREADING.checked_shr(walk.deepest).unwrap_or(0) {
        return None;
    }
    if walk.has_listed_scope && walk.may_fail_libstdcxx {
        return None;
    }
    Some(length.in_bytes(walk.longest_argument))
}

#[cfg(test)]
mod tests {
    use super::length_bound;
    use crate::demangle::built_in;

    fn seeded_names(head: &str, pieces: &str, count: u64) -> Vec<String> {
        let pieces = Vec::from_iter(pieces.split(' '));
        let name = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let tail = (0..random.usize(1..12)).map(|_| pieces[random.usize(..pieces.len())]);
            format!("{head}{}", String::from_iter(tail))
        };
        (0..count).map(name).collect()
    }

    #[test]
    fn seeded_names_are_no_longer_than_their_bounds() {
        let long = format!("200{}", "x".repeat(200));
        let types = format!(
            "S_ S0_ S1_ S2_ S3_ S_IS1_S1_E S_IS2_S3_E T_ T0_ DpT_ DpS1_ RK P Ss y A9_ FvS1_E MS_ \
             NS0_1bE NS0_C1E Z1gIS0_EvT_T_E1c NS0_UlS1_E_E DTplstS0_stT0_E {long}"
        );
        let mut compared = 0;
        for name in seeded_names(&format!("_Z1fIJ{long}iiE{long}Ev"), &types, 5000) {
            if let Some(bound) = length_bound(name.as_bytes())
                && let Some(text) = built_in(name.as_bytes())
            {
                assert!(text.len() <= bound, "{name}");
                compared += 1;
            }
        }
        assert!(compared > 1000, "{compared}");
    }
}
