//! Tells what a C++ name would cost to demangle, before any demangler sees it.
//!
//! Neither demangler can be stopped once it runs, and each has short names that take it for ever:
//!
//! - When cpp_demangle fails in the middle of a name, it backs up and tries other readings. That
//!   doubles its work with each level of nesting. It is linear on a name that it accepts.
//! - libstdc++ has no bound on its output, which doubles with each pair of back-references.
//! - libstdc++ 12 can loop for ever after it fails inside a scope of the form `sr 1a 1b E`.
//! - Both read the template arguments after a conversion operator's `T_` twice.
//!
//! So a **survey** walks the grammar of the Itanium C++ ABI (section 5.1) once, never backs up, and
//! builds nothing. Each of its functions passes over one production, and returns a [`Length`], or
//! `None` if the name is not well formed. It uses these terms:
//!
//! - A **candidate** is an earlier part of the name, which a **back-reference** (`S_`, `S0_`, …)
//!   can repeat. The ABI calls that a substitution.
//! - A **parameter** (`T_`, `T0_`, …) stands for a template argument of the enclosing function.
//! - A **pack** is a list of template arguments. A **pack expansion** repeats a pattern for each.
//!
//! In `_Z1fI1AEvT_S0_`, which is `void f<A>(A, A)`, the candidates are `f`, `A` and `T_`. The
//! parameter `T_` stands for `A`, and `S0_` refers back to `A`.

mod expressions;
mod length;
mod names;
mod types;
mod walk;

use length::Length;
use walk::Walk;

/// How many bytes a demangler may be let read for one name, counting those that it reads again.
const MAX_REREADING: usize = 1 << 20;

pub(super) struct Survey {
    /// libstdc++ writes no more bytes than this. It may be far above the truth, and is huge where
    /// libstdc++ might not finish.
    pub(super) length_bound: usize,
    /// Whether cpp_demangle finishes soon. If not, it must not try.
    pub(super) suits_built_in: bool,
}

/// `None` for a name that no demangler should see.
pub(super) fn survey(name: &[u8]) -> Option<Survey> {
    let mut walk = Walk::new(name);
    let mut length = walk.whole_name()?;
    if walk.has_undercounted_expansion {
        let longest_pack = walk.longest_pack;
        walk = Walk::new(name);
        walk.longest_pack = longest_pack;
        length = walk.whole_name()?;
    }
    // Where a demangler may back up, each level of nesting at most doubles its work.
    if walk.may_back_up && name.len() > MAX_REREADING.checked_shr(walk.deepest).unwrap_or(0) {
        return None;
    }
    if walk.has_listed_scope && walk.may_fail_libstdcxx {
        length += Length::UNBOUNDED;
    }
    let length_bound = length.in_bytes(walk.longest_argument);
    let suits_built_in = walk.suits_built_in && !(walk.may_back_up && walk.may_lose_place);
    Some(Survey { length_bound, suits_built_in })
}

#[cfg(test)]
mod tests {
    use cpp_demangle::Symbol;

    use super::survey;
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
            if let Some(survey) = survey(name.as_bytes())
                && let Some(text) = built_in(name.as_bytes())
            {
                assert!(text.len() <= survey.length_bound, "{name}");
                compared += 1;
            }
        }
        assert!(compared > 1000, "{compared}");
    }

    /// The bound on cpp_demangle's time rests on this, so a new release of it must pass too.
    #[test]
    fn cpp_demangle_accepts_every_seeded_name_that_suits_it() {
        let pieces = "i 1a 1a 1- E E E E N I I J X DT Li1E L L_Z Z S_ S1_ S3_ St Sa T_ T_ P R K V F \
                      M A A3_ Dp Dv Do U Ul Ut_ _ _0 B C C1 D5 on pl ng cl sr srN sp sZ fp_ dt gs \
                      nw pi tl st dn Q Tn Ts v";
        let mut compared = 0;
        for head in ["_Z", "_ZN1a", "_Z1fI", "_Z1fIiEDT", "_Z1fIiEDTsr"] {
            for name in seeded_names(head, pieces, 40_000) {
                if survey(name.as_bytes()).is_some_and(|survey| survey.suits_built_in) {
                    assert!(Symbol::new(&name).is_ok(), "{name}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 1000, "{compared}");
    }
}
