//! The manual's `console` examples print what they show.

use std::path::PathBuf;

use rstest::rstest;

use crate::shell::Shell;

#[rstest]
fn console_examples(
    #[files("../README.md")]
    #[files("../docs/*.md")]
    #[exclude("/(c|python|rust|model|formats|from-cpp|performance|contributing)\\.md$")]
    page: PathBuf,
) {
    let (shell, text) = (Shell::new(), std::fs::read_to_string(page).unwrap());
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    let examples = Vec::from_iter(blocks.flat_map(|block| block.split("\n$ ").skip(1)));
    assert!(!examples.is_empty());

    let mut setup = String::new();
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        // Each command has a shell of its own, so variables must be set again.
        if !command.contains(' ') && command.contains('=') {
            setup += &format!("{command}\n");
        }
        let printed = shell.run(&format!("exec 2>&1\n{setup}{command}")).out;
        assert_eq!(printed.trim_end(), shown.trim_end(), "{command}");
    }
}
