//! The manual's links lead to files and headings that exist.

use std::fs;
use std::path::Path;

#[test]
fn no_link_is_broken() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|file| file.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));

    let (mut count, mut broken) = (0, Vec::new());
    for page in pages.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name))) {
        let text = prose_of(&page).join("\n");
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            if !target.exists() || !anchor.is_empty() && !has_heading(&target, anchor) {
                broken.push(format!("{}: {link}", page.file_name().unwrap().display()));
            }
            count += 1;
        }
    }
    assert!(count > 0 && broken.is_empty(), "{broken:#?}");
}

/// The lines outside blocks of code.
fn prose_of(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("\n```").step_by(2).flat_map(str::lines).map(String::from).collect()
}

/// GitHub makes an anchor of a heading's letters and digits, with hyphens for its spaces.
fn has_heading(page: &Path, anchor: &str) -> bool {
    prose_of(page).iter().filter(|line| line.starts_with('#')).any(|line| {
        let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
            == anchor
    })
}
