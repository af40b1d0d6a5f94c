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

/// The expected texts are those of GNU c++filt 2.40.
#[rstest]
#[case(
    "_Z1fIiENSt9enable_ifIXsr1AIT_E5valueES2_E4typeES2_",
    "std::enable_if<A<int>::value, int>::type f<int>(int)"
)]
#[case("_Z1fIJiRcEEvDpOT_", "void f<int, char&>(int&&, char&)")]
#[case("_Z1fRA2_A3_KiPFPFvcEiEM1Ai", "f(int const (&) [2][3], void (*(*)(int))(char), int A::*)")]
#[case("_ZZ1fvENKUlT_E_clIiEEDaS_", "auto f()::{lambda(auto:1)#1}::operator()<int>(int) const")]
#[case("_Z1fIJilEEDTfrplfp_EDpT_", "decltype (({parm#1}+...)) f<int, long>(int, long)")]
#[case("_ZNW4mill4Sack5weighEv", "Sack@mill::weigh()")]
#[case("_ZTC1B8_1A", "construction vtable for A-in-B")]
fn gccs_names_are_spelled_as_by_binutils(#[case] name: &str, #[case] expected: &str) {
    assert_eq!(str::from_utf8(&readable_name(name.as_bytes())).unwrap(), expected);
}

/// The expected texts are those of llvm-cxxfilt 22.
#[rstest]
#[case("_Z5grindITk5SmalliET_S0_", "int grind<int>(int)")]
#[case("_Z4siftIiQ5SmallIT_EEvv", "void sift<int>()")]
#[case("_ZN4SackIiE5weighEiQ5SmallIT_E", "Sack<int>::weigh(int) requires Small<T>")]
#[case("_ZN4SackIiEF4peekES0_Q5SmallIT_E", "Sack<int>::friend peek(Sack<int>) requires Small<T>")]
#[case("_ZNH4Sack4fillES_", "Sack::fill(this Sack)")]
#[case("_Z5fixedITnDaXtl2PtLi1ELi2EEEEiv", "int fixed<Pt{1, 2}>()")]
#[case("_Z1fIiEvu7__decayIT_E", "void f<int>(__decay(int))")]
#[case("_Z1fPU3AS1KfS0_", "f(float const AS1*, float const AS1*)")]
#[case("_ZDC2bx2byE", "[bx, by]")]
fn clangs_names_are_spelled_as_by_llvm(#[case] name: &str, #[case] expected: &str) {
    assert_eq!(str::from_utf8(&readable_name(name.as_bytes())).unwrap(), expected);
}

/// Clang's name for `template <class T> requires Small<T> T sift(T)`. LLVM leaves the `T`s.
#[test]
fn a_parameter_that_a_constraint_mentions_first_is_resolved() {
    assert_eq!(*readable_name(b"_Z4siftIiQ5SmallIT_EES0_S0_"), *b"int sift<int>(int)");
}

#[test]
fn a_long_name_is_demangled() {
    let name = format!("_ZN6SolverIJ{}EE3runEv", "6Option".repeat(5000));
    let expected = format!("Solver<{}>::run()", ["Option"; 5000].join(", "));
    assert_eq!(*readable_name(name.as_bytes()), *expected.as_bytes());
}
