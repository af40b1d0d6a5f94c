//! PLT stubs, against objdump.

use rstest::rstest;
use symarc::{Convention, readable_name};
use symarc_conformance::{Scratch, assert_lazy_answers, table_of};

/// It calls two functions, takes the address of a third, and has an indirect one of its own.
const CALLER: &str = r#"
    extern "C" int puts(const char *), getpid();
    namespace mesh { int area(int); }
    static int one() { return 1; }
    extern "C" void *choose() { return (void *)one; }
    __attribute__((visibility("hidden"), ifunc("choose"))) int chosen();
    void *volatile taken;
    int call() { taken = (void *)getpid; return puts("") + mesh::area(getpid()) + chosen(); }
"#;

/// The address of each instruction that objdump puts under a label `NAME@plt`, with that label.
fn labelled(listing: &str) -> Vec<(u64, &str)> {
    let mut instructions = Vec::new();
    let mut label = "";
    for line in listing.lines() {
        if let Some((_, name)) = line.strip_suffix(">:").and_then(|line| line.split_once(" <")) {
            label = name;
        } else if let Some((address, _)) = line.split_once(':')
            && line.starts_with(' ')
            && label.ends_with("@plt")
        {
            instructions.push((u64::from_str_radix(address.trim(), 16).unwrap(), label));
        }
    }
    instructions
}

/// The names of the stubs in the library that `link` makes, once they are compared with objdump's.
fn stubs(link: &str, objdump: &str) -> Vec<String> {
    let scratch = Scratch::default();
    scratch.write("caller.cpp", CALLER);
    let listing = scratch.shell(&format!(
        "{link} -fPIC -shared -nostdlib -s caller.cpp -o app
        {objdump} -d -j .plt -j .plt.sec -j .plt.got app"
    ));
    let (app, expected) = (scratch.path("app"), labelled(&listing));
    let index = symarc::open(&app).unwrap();
    assert!(!expected.is_empty(), "{listing}");
    for &(address, label) in &expected {
        let ours = index.lookup(address).next().map(|frame| frame.function);
        assert_eq!(ours, Some(label.as_bytes()), "{address:#x} in {listing}");
    }
    assert_lazy_answers(&app, [expected[0].0]);
    assert!(
        table_of(&app, Convention::Rocprof)
            .symbols
            .iter()
            .all(|each| !each.name.ends_with(b"@plt"))
    );

    let stubs = index.symbols().filter(|symbol| symbol.function.ends_with(b"@plt"));
    let mut names = Vec::from_iter(
        stubs.map(|symbol| String::from_utf8_lossy(&readable_name(symbol.function)).into_owned()),
    );
    names.sort();
    names
}

#[rstest]
#[case("g++ -fuse-ld=bfd")]
#[case("g++ -fuse-ld=bfd -fcf-protection -z ibtplt")]
#[case("g++ -fuse-ld=gold")]
#[case("g++ -fuse-ld=lld")]
#[case("g++ -fuse-ld=lld -fcf-protection -z force-ibt")]
#[case("g++ -fuse-ld=mold")]
#[case("clang++-22 --target=aarch64-linux-gnu -fuse-ld=bfd")]
#[case(
    "clang++-22 --target=aarch64-linux-gnu -fuse-ld=bfd -mbranch-protection=standard -z pac-plt"
)]
#[case("clang++-22 --target=aarch64-linux-gnu -fuse-ld=lld")]
#[case("clang++-22 --target=aarch64-linux-gnu -fuse-ld=lld -mbranch-protection=standard")]
#[ignore = "needs gcc, clang-22, lld, mold and binutils for aarch64"]
fn stubs_have_objdumps_names(#[case] link: &str) {
    let objdump = match (link.contains("aarch64"), link.contains("lld")) {
        (false, _) => "objdump",
        (true, false) => "aarch64-linux-gnu-objdump",
        // GNU's takes lld's stubs with BTI to be as long as those without, and mislabels them.
        (true, true) => "llvm-objdump-22",
    };
    let names = stubs(link, objdump);
    assert!(names[0].starts_with("*ABS*+0x"), "{names:?}");
    assert_eq!(names[1..], ["getpid@plt", "mesh::area(int)@plt", "puts@plt"]);
}
