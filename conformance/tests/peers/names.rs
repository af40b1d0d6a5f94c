//! The names that today's compilers make are readable, and can be found.

use bstr::ByteSlice;
use rstest::rstest;
use symarc::{Index, Loader, Source, readable_name};
use symarc_conformance::{Scratch, from_environment};

fn index_of(scratch: &Scratch, binary: &str) -> Index {
    Loader::new().index(Source::open(scratch.path(binary)).unwrap()).unwrap()
}

/// Each mangled name in `binaries` that a peer can read is readable without libstdc++.
fn assert_readable(scratch: &Scratch, binaries: &str, least_count: usize) {
    let printed = scratch.shell(&format!(
        "nm --just-symbols {binaries} | grep ^_Z | cut -d@ -f1 | sort -u >names
        paste names <(llvm-cxxfilt-22 <names) <(c++filt <names)"
    ));
    assert!(printed.lines().count() > least_count);
    for line in printed.lines() {
        let (name, by_peers) = line.split_once('\t').unwrap();
        if by_peers.split('\t').any(|text| text != name) {
            assert_ne!(readable_name(name.as_bytes()).as_bstr(), name);
        }
    }
}

#[test]
#[ignore = "needs binutils, llvm-22 and the workloads"]
fn the_names_of_real_libraries_are_readable() {
    let workloads = from_environment("SYMARC_WORKLOADS");
    let binaries = format!("{workloads:?}/stdcxx {workloads:?}/ceph");
    assert_readable(&Scratch::default(), &binaries, 20_000);
}

#[rstest]
#[ignore = "needs g++, clang-22 and llvm-22"]
fn the_names_of_a_cpp20_program_are_readable(#[values("g++", "clang++-22")] compiler: &str) {
    let scratch = Scratch::default();
    scratch.write(
        "app.cpp",
        r"#include <algorithm>
        #include <ranges>
        #include <variant>
        #include <vector>
        template <class T> concept Small = sizeof(T) <= 8;
        template <class T> struct Sack { int weigh(T x) requires Small<T> { return x; } };
        int main(int n, char **) {
            std::vector<int> all(n);
            std::ranges::sort(all);
            auto odd = all | std::views::filter([](auto x) { return x & 1; });
            for (int x : odd | std::views::transform([]<Small T>(T x) { return x; })) n += x;
            std::visit([&](auto x) { n += x; }, std::variant<int, char>());
            return Sack<int>().weigh(n);
        }",
    );
    scratch.shell(&format!("{compiler} -std=c++20 app.cpp -o app"));
    assert_readable(&scratch, "app", 200);
    assert_eq!(index_of(&scratch, "app").find("Sack::weigh").len(), 1);
}

#[test]
#[ignore = "needs gfortran and binutils"]
fn fortran_is_found_by_the_names_in_its_source() {
    let scratch = Scratch::default();
    scratch.write(
        "app.f90",
        "module tides
        contains
          subroutine ebb
          end subroutine
        end module
        subroutine flood
        end subroutine
        program shore
        end program",
    );
    let listed = scratch.shell("gfortran -g app.f90 -o app; nm app");
    let index = index_of(&scratch, "app");
    for (query, symbol) in [("ebb", "__tides_MOD_ebb"), ("flood", "flood_"), ("Shore", "MAIN__")] {
        let line = listed.lines().find(|line| line.ends_with(symbol)).unwrap();
        let address = u64::from_str_radix(&line[..16], 16).unwrap();
        assert_eq!(Vec::from_iter(index.find(query).iter().map(|it| it.address.low)), [address]);
        assert_eq!(index.lookup(address).next().unwrap().function.as_bstr(), symbol);
    }
}
