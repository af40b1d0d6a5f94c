//! Demangling with libstdc++. That choice holds for a whole process, so these tests have their own.

use symarc::{Text, use_libstdcxx_demangler};
use symarc_conformance::{Scratch, deep_names, endless_names, from_environment, invariants};

#[test]
#[ignore = "needs libstdc++"]
fn hard_names_are_demangled_or_left_alone() {
    assert!(use_libstdcxx_demangler());
    for name in [endless_names(), deep_names()].concat() {
        invariants::demangle(name.as_bytes());
    }
}

/// The expected text is that of GNU c++filt 2.40.
#[test]
#[ignore = "needs libstdc++"]
fn the_group_of_an_inherited_constructor_reaches_libstdcxx() {
    assert!(use_libstdcxx_demangler());
    assert_eq!(Text::from("_ZN1BCI51AEi").demangled(), b"B::A(int)");
}

/// No release of libstdc++ reads a name of over 1,024 bytes.
#[test]
#[ignore = "needs libstdc++"]
fn a_name_that_libstdcxx_refuses_is_readable_but_keeps_the_cpps_dfunc() {
    assert!(use_libstdcxx_demangler());
    let long = "x".repeat(2000);
    for version in ["", "@V1"] {
        let name = Text::from(format!("_Z2000{long}i{version}").as_str());
        assert_eq!(name.demangled(), name.as_bytes());
        assert_eq!(*name.readable(), *format!("{long}(int){version}").as_bytes());
    }
}

#[test]
#[ignore = "needs g++, binutils and the workloads"]
fn the_names_of_real_libraries_get_libstdcxxs_own_text() {
    assert!(use_libstdcxx_demangler());
    let workloads = from_environment("SYMARC_WORKLOADS");
    let printed = Scratch::default().shell(&format!(
        "g++ $PEERS/demangle_peer.cpp -o peer
        nm --just-symbols {workloads:?}/stdcxx {workloads:?}/ceph | grep ^_Z | ./peer"
    ));
    let mut wrong = Vec::new();
    for line in printed.lines() {
        let (name, expected) = line.split_once(' ').unwrap();
        if Text::from(name).demangled() != expected.as_bytes() {
            wrong.push(name);
        }
    }
    assert!(printed.lines().count() > 20_000);
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
}
