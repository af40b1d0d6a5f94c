//! GPU code as LLVM's own tools embed it.

use symarc::Source;
use symarc_conformance::Scratch;
use symarc_conformance::invariants::code_objects;

/// Builds `k.hsaco`, a code object with an array of this many numbers, nearly all zero.
fn build_code_object(scratch: &Scratch, array_length: usize) {
    scratch.write("k.c", format!("int table[{array_length}] = {{1}};"));
    scratch.shell(
        "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -c k.c
        ld.lld-22 -shared k.o -o k.hsaco",
    );
}

#[test]
#[ignore = "needs clang-22, clang-tools-22, lld-22 and llvm-22"]
fn an_openmp_library_gives_the_code_objects_that_llvm_extracts() {
    let scratch = Scratch::default();
    scratch
        .write("a.c", "#pragma omp declare target\nint total = 7;\n#pragma omp end declare target");
    scratch.shell(
        "flags='-fopenmp --offload-arch=gfx90a:xnack+ --offload-arch=gfx1030 -nogpulib -g'
        clang-22 $flags -nogpuinc -fPIC -c a.c
        clang-22 $flags -nostdlib -shared -fuse-ld=lld a.o -o a.so
        for target in gfx90a:xnack+ gfx1030; do
            llvm-offload-binary-22 a.so --image=file=$target.hsaco,arch=$target
        done",
    );
    let library = scratch.read("a.so");
    let objects = code_objects(&library).unwrap();
    let mut targets = Vec::from_iter(objects.iter().map(|object| object.target()));
    targets.sort_unstable();
    assert_eq!(targets, ["gfx1030", "gfx90a:xnack+"]);
    for object in &objects {
        let expected = scratch.read(&format!("{}.hsaco", object.target()));
        assert!(object.read(library.clone()).unwrap() == expected, "{}", object.target());
    }
}

#[test]
#[ignore = "needs clang-22, clang-tools-22 and lld-22"]
fn a_device_finds_code_where_the_bundler_does() {
    let scratch = Scratch::default();
    build_code_object(&scratch, 1);
    let prefix = "hipv4-amdgcn-amd-amdhsa--gfx90a";
    for built_for in ["", ":xnack+", ":xnack-", ":sramecc-", ":sramecc+:xnack-"] {
        scratch.shell(&format!(
            "clang-offload-bundler-22 --type=bc --targets=host-x86_64-unknown-linux-gnu,{prefix}{built_for} \
                --input=/dev/null --input=k.hsaco --output=bundle"
        ));
        let source = Source::from_bytes("bundle", scratch.read("bundle"));
        for device in [":xnack-", ":sramecc+:xnack-", ":sramecc-:xnack+"] {
            scratch.shell(&format!(
                "clang-offload-bundler-22 --type=bc --unbundle --allow-missing-bundles \
                    --targets={prefix}{device} --input=bundle --output=found"
            ));
            assert_eq!(
                source.code_object(&format!("gfx90a{device}")).is_ok(),
                !scratch.read("found").is_empty(),
                "code for gfx90a{built_for} on gfx90a{device}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang-22, clang-tools-22 and lld-22"]
fn a_bundle_of_mostly_zeros_is_read() {
    let scratch = Scratch::default();
    build_code_object(&scratch, 3 << 20);
    scratch.shell(
        "clang-offload-bundler-22 --type=bc --compress --input=/dev/null --input=k.hsaco --output=bundle \
            --targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx90a",
    );
    let (bundle, expected) = (scratch.read("bundle"), scratch.read("k.hsaco"));
    assert!(expected.len() > 10_000 * bundle.len());
    assert!(code_objects(&bundle).unwrap()[0].read(bundle).unwrap() == expected);
}
