//! `include/symarc.h` is what cbindgen makes of this crate.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let builder =
        cbindgen::Builder::new().with_config(cbindgen::Config::from_root_or_default(root));
    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("symarc.h");
    builder.with_src(root.join("src/lib.rs")).generate().unwrap().write_to_file(&fresh);

    let [header, expected] = [&root.join("include/symarc.h"), &fresh].map(std::fs::read);
    assert!(header.ok() == Some(expected.unwrap()), "copy {} to include/", fresh.display());
}
