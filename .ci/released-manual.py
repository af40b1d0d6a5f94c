#!/usr/bin/env python3
"""Checks that the examples of the last release's manual work on today's code.

Usage: .ci/released-manual.py WORK_FOLDER

It gives the release's files to the tests that run today's manual, in $SYMARC_TREE.
An example must pass, unless `changed-examples.toml` lists it, and then it must fail.

Needs the git history, g++, pkg-config and valgrind. The Python that runs it needs
today's package, installed with its `test` extra.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIST = ".ci/changed-examples.toml"

# All of the workspace, so that the features are those that are built already.
CARGO_TEST = ["cargo", "test", "--locked", "--workspace"]

# The crates that a Rust example may use. Hidden lines use the last to find samples.
CRATES = [
    "serde",
    "symarc",
    "symarc_formats",
    "symarc_model",
    "symarc_testkit",
    "symarc_conformance",
]

# Each C program, and the test in conformance/tests/peers/c_interface.rs that runs it.
C_TESTS = {
    "capi/examples/agent.c": "the_agent_example_names_a_stack_until_its_ended_process_is_removed",
    "capi/examples/profiler.c": "the_example_prints_its_own_hottest_line_and_nothing_leaks",
    "conformance/peers/c_interface.c": "every_function_works_and_nothing_leaks",
    "conformance/peers/forking_host.c": "a_child_may_be_forked_at_any_time_and_a_small_stack_is_enough",
    "docs/c.md": "the_manuals_example_prints_the_recorded_frames",
}

RUST_FENCE = re.compile(r"```rust(?!,ignore)")
EXAMPLE_START = re.compile(rf"{RUST_FENCE.pattern}|```python|```pycon|\$ ")


@dataclass
class Change:
    """An entry of the list."""

    examples: list[str]
    changelog: str


@dataclass
class Outcome:
    """How an example went, and all that its runner printed."""

    example: str
    passed: bool
    log: str


def output_of(*command: str | Path) -> bytes:
    """Runs a command that must succeed."""
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout


def run_tests(command: list[str], verdict: str, folder: Path = ROOT) -> list[Outcome]:
    """`verdict` matches a runner's line for one test, with its name and its result."""
    ran = subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    outcomes = [
        Outcome(name, result in ("ok", "PASSED"), ran.stdout)
        for name, result in re.findall(verdict, ran.stdout, re.MULTILINE)
    ]
    if not outcomes:
        sys.exit(f"{ran.stdout}\nno example was run by: {' '.join(command)}")
    return outcomes


def unpack(release: str, tree: Path) -> None:
    if tree.exists():
        shutil.rmtree(tree)
    tree.mkdir(parents=True)
    archive = output_of("git", "archive", release)
    subprocess.run(["tar", "-x"], cwd=tree, input=archive, check=True)


def pages_of(tree: Path) -> list[Path]:
    return [tree / "README.md", *sorted(tree.glob("docs/*.md"))]


def examples_of(tree: Path) -> set[str]:
    """The names of all that must be run, so that no runner can leave one out unseen."""
    examples = set()
    for page in pages_of(tree):
        for number, line in enumerate(page.read_text().split("\n"), 1):
            if EXAMPLE_START.match(line):
                examples.add(f"{page.relative_to(tree)}:{number}")
    for file in [*pages_of(tree), *tree.rglob("*.c")]:
        if b"#include <symarc.h>" in file.read_bytes():
            examples.add(str(file.relative_to(tree)))
    return examples


def built_libraries() -> Iterator[tuple[str, Path]]:
    """Builds the tests, and gives each Rust library that they link with its crate."""
    flags = ["--quiet", "--no-run", "--message-format=json-render-diagnostics"]
    for line in output_of(*CARGO_TEST, "--tests", *flags).splitlines():
        message = json.loads(line)
        for file in message.get("filenames", []):
            if file.endswith(".rlib"):
                yield message["target"]["name"], Path(file)


def run_rust(tree: Path) -> Iterator[Outcome]:
    """Cargo runs only the pages that a crate includes, so this calls rustdoc itself."""
    rustdoc = ["rustdoc", "--test", "--edition=2024"]
    for crate, file in built_libraries():
        if crate in CRATES:
            rustdoc += [f"--extern={crate}={file}", f"-Ldependency={file.parent}"]
    verdict = r"^test .*\(line (\d+)\).* \.\.\. (ok|FAILED)$"
    for page in pages_of(tree):
        if RUST_FENCE.search(page.read_text()):
            for block in run_tests([*rustdoc, str(page)], verdict):
                name = f"{page.relative_to(tree)}:{block.example}"
                yield Outcome(name, block.passed, block.log)


def run_commands() -> list[Outcome]:
    flags = ["--include-ignored", "--show-output", "manual::"]
    verdict = r"^example (\S+) \.\.\. (ok|FAILED)$"
    return run_tests([*CARGO_TEST, "--test", "commands", "--", *flags], verdict)


def run_python() -> list[Outcome]:
    pytest = [sys.executable, "-m", "pytest", "--verbose", "-p", "no:cacheprovider"]
    test = "python/tests/test_package.py::test_the_manuals_examples_run"
    return run_tests([*pytest, test], r"\[(\S+)\] (PASSED|FAILED)")


def run_c(tree: Path, prefix: Path) -> Iterator[Outcome]:
    """With the release's header, a program is as if it had been built back then."""
    output_of(ROOT / "capi/install", prefix, "--debug")
    shutil.copy(tree / "capi/include/symarc.h", prefix / "include")
    os.environ["SYMARC_PREFIX"] = str(prefix)
    programs = {f"c_interface::{test}": program for program, test in C_TESTS.items()}
    flags = ["--ignored", "--exact", *programs]
    verdict = r"^test (\S+) \.\.\. (ok|FAILED)$"
    for test in run_tests([*CARGO_TEST, "--test", "peers", "--", *flags], verdict):
        yield Outcome(programs[test.example], test.passed, test.log)


def unwrapped(text: str) -> str:
    return " ".join(text.split())


def faults_of_list(changes: list[Change], tree: Path) -> Iterator[str]:
    examples = examples_of(tree)
    changelog = unwrapped((ROOT / "CHANGELOG.md").read_text())
    released_changelog = unwrapped((tree / "CHANGELOG.md").read_text())
    for change in changes:
        for example in change.examples:
            if example not in examples:
                yield f"{LIST}: the release has no example {example}"
        entry = unwrapped(change.changelog)
        if entry not in changelog:
            yield f'{LIST}: CHANGELOG.md does not say "{entry}"'
        elif entry in released_changelog:
            yield f'{LIST}: "{entry}" was in CHANGELOG.md at the release already'


def main(work: Path) -> None:
    settings = tomllib.loads((ROOT / LIST).read_text())
    changes = [Change(**change) for change in settings.get("change", [])]
    listed = {example for change in changes for example in change.examples}
    tree = work / "tree"
    unpack(settings["release"], tree)
    if faults := list(faults_of_list(changes, tree)):
        sys.exit("\n".join(faults))

    os.environ["SYMARC_TREE"] = str(tree)
    prefix = work / "prefix"
    outcomes = [*run_rust(tree), *run_commands(), *run_python(), *run_c(tree, prefix)]
    passed = {outcome.example for outcome in outcomes if outcome.passed}
    failed = {outcome.example for outcome in outcomes if not outcome.passed}

    broken, not_run = failed - listed, examples_of(tree) - passed - failed
    for log in dict.fromkeys(each.log for each in outcomes if each.example in broken):
        print(log, flush=True)
    faults = [
        *(f"{name} fails: mend the code, or list it in {LIST}" for name in broken),
        *(f"{name} passes: take it out of {LIST}" for name in passed & listed),
        *(f"{name} was not run" for name in not_run),
    ]
    if faults:
        sys.exit("\n".join([f"In the release's files, under {tree}:", *sorted(faults)]))
    print(f"{len(passed)} released examples pass, and {len(failed)} change on purpose")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
