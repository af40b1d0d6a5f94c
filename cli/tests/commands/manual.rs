//! The commands in the manual print what it shows.

use std::fs;
use std::thread;

use symarc_conformance::tree;

use crate::shell::Shell;

#[test]
fn console_examples() {
    check_blocks("console");
}

#[test]
#[ignore = "needs Python"]
fn shell_session_examples() {
    check_blocks("shell-session");
}

/// One command, and the lines that the manual shows below it.
struct Example {
    /// Its page and line, such as `docs/jobs.md:23`.
    name: String,
    command: String,
    shown: String,
}

/// Runs all pages side by side, and prints a verdict for each example.
fn check_blocks(language: &str) {
    let pages = Vec::from_iter(pages().iter().map(|page| examples_of(page, language)));
    let outputs = thread::scope(|scope| {
        let runs = Vec::from_iter(pages.iter().map(|examples| scope.spawn(|| run(examples))));
        Vec::from_iter(runs.into_iter().flat_map(|run| run.join().unwrap()))
    });
    assert!(!outputs.is_empty(), "the manual has no `{language}` example");

    let mut failed = Vec::new();
    for (Example { name, command, shown }, printed) in pages.iter().flatten().zip(outputs) {
        // `.ci/released-manual.py` reads these verdicts.
        if printed.trim_end() == shown.trim_end() {
            println!("example {name} ... ok");
        } else {
            println!("example {name} ... FAILED");
            println!("$ {command}\n-- the manual shows:\n{shown}-- it printed:\n{printed}");
            failed.push(name);
        }
    }
    assert!(failed.is_empty(), "{failed:?} do not print what the manual shows");
}

fn pages() -> Vec<String> {
    let files = fs::read_dir(tree().join("docs")).unwrap();
    let paths = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    let mut pages = Vec::from_iter(paths.filter(|path| path.ends_with(".md")));
    pages.push("README.md".into());
    pages.sort();
    pages
}

fn examples_of(page: &str, language: &str) -> Vec<Example> {
    let text = fs::read_to_string(tree().join(page)).unwrap();
    let (mut examples, mut is_in_block) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(tag) = line.strip_prefix("```") {
            is_in_block = tag == language;
        } else if is_in_block && let Some(command) = line.strip_prefix("$ ") {
            let name = format!("{page}:{number}");
            examples.push(Example { name, command: command.into(), shown: String::new() });
        } else if is_in_block {
            let example = examples.last_mut().expect("a block starts with a command");
            example.shown += &format!("{line}\n");
        }
    }
    examples
}

/// What each of a page's examples prints. They run in order, in one folder.
fn run(examples: &[Example]) -> Vec<String> {
    let (shell, mut setup, mut outputs) = (Shell::new(), String::new(), Vec::new());
    for Example { command, .. } in examples {
        // Each command has a shell of its own, so variables must be set again.
        if !command.contains(' ') && command.contains('=') {
            setup += &format!("{command}\n");
        }
        // The manual shows the messages of Debian's Python.
        let command = command.replace(" python3 ", " /usr/bin/python3 -S ");
        outputs.push(shell.run(&format!("exec 2>&1\n{setup}{command}")).out);
    }
    outputs
}
