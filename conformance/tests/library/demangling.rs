//! The built-in demanglers, in bounded time and on a small stack.

use rstest::rstest;
use symarc::readable_name;
use symarc_conformance::{deep_names, endless_names, invariants, nest, on_small_stack};

#[test]
fn hard_names_are_demangled_or_left_alone() {
    for name in [endless_names(), deep_names()].concat() {
        invariants::demangle(name.as_bytes());
    }
}

#[test]
fn deep_nesting_is_demangled_on_a_small_stack() {
    let name = format!("_Z1f{}", nest("P", "i", "", 90));
    let text = on_small_stack(|| readable_name(name.as_bytes()));
    assert_eq!(*text, *format!("f(int{})", "*".repeat(90)).as_bytes());
}

/// The expected texts are those of GNU c++filt 2.40.
#[rstest]
#[case("_ZN1AcvT_IiEEv", "A::operator int<int>()")]
#[case("_ZN1AcvT_I1BI1CS3_EEEv", "A::operator B<C, C><B<C, C> >()")]
#[case("_ZThn8_N1A1fEv", "non-virtual thunk to A::f()")]
#[case("_ZZ1fvENKUliE0_clEi", "f()::{lambda(int)#2}::operator()(int) const")]
#[case("_ZN1AB5cxx111fEM1BKFvvE.cold", "A[abi:cxx11]::f(void (B::*)() const) [clone .cold]")]
#[case("_Z1fI1AENT_1bEPAsrS1_1n_i", "A::b f<A>(int (*) [A::n])")]
fn rarer_grammar_is_still_demangled(#[case] name: &str, #[case] expected: &str) {
    assert_eq!(str::from_utf8(&readable_name(name.as_bytes())).unwrap(), expected);
}
