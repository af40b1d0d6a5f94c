"""The package as a whole, and the manual's examples of it."""

import contextlib
import doctest
import importlib.metadata
import inspect
import os
import re
import subprocess
import sys
import tomllib
import typing
from pathlib import Path

import pytest

import symarc
from recordings import ROOT

BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# `.ci/released-manual.py` names the last release's files here.
TREE = Path(os.environ.get("SYMARC_TREE", ROOT))
PAGES = [
    page
    for page in [TREE / "README.md", *sorted(TREE.glob("docs/*.md"))]
    if BLOCK.search(page.read_text())
]


class Example(typing.NamedTuple):
    """A `python` or `pycon` block of the manual."""

    page: Path
    line: int
    language: str
    code: str

    def name(self) -> str:
        return f"{self.page.relative_to(TREE)}:{self.line}"

    def run(self, variables: dict[str, object]) -> None:
        """A `pycon` block must print what it shows."""
        if self.language == "python":
            exec(compile("\n" * self.line + self.code, self.page, "exec"), variables)  # noqa: S102
        else:
            session = doctest.DocTestParser().get_doctest(
                self.code, variables, self.page.name, str(self.page), self.line
            )
            outcome = doctest.DocTestRunner().run(session, clear_globs=False)
            variables.update(session.globs)
            assert outcome.failed == 0


def examples_of(page: Path) -> list[Example]:
    text = page.read_text()
    return [
        Example(page, 1 + text.count("\n", 0, block.start()), block[1], block[2])
        for block in BLOCK.finditer(text)
    ]


def test_the_version_is_the_workspaces():
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    assert symarc.__version__ == importlib.metadata.version("symarc") == version


def test_the_installed_package_is_tested_and_has_its_types():
    folder = Path(symarc.__file__).parent
    assert folder != ROOT / "python/package/symarc"
    assert (folder / "py.typed").exists() and (folder / "_native.pyi").exists()


@pytest.mark.parametrize("module", [symarc, symarc.testkit])
def test_everything_public_has_a_docstring(module):
    for item in (getattr(module, name) for name in module.__all__):
        # A dataclass with none gets its signature as one.
        assert item.__doc__ and not item.__doc__.startswith(f"{item.__name__}("), item
        if inspect.isclass(item):
            for name, member in vars(item).items():
                if not name.startswith("_") and (
                    inspect.isfunction(member) or isinstance(member, property)
                ):
                    assert member.__doc__, (item, name)


@pytest.mark.parametrize(
    ("owner", "attribute", "source", "never_given"),
    [
        (symarc.Error, "kind", "formats/src/error.rs", set()),
        (symarc.SymarcWarning, "kind", "python/src/warning.rs", set()),
        (symarc.Answer, "reason", "symarc/src/reason.rs", {"out-of-scope"}),
        (symarc.testkit.Finding, "problem", "testkit/src/trial/report.rs", {"hang"}),
    ],
)
def test_a_literal_type_has_all_the_librarys_names(owner, attribute, source, never_given):
    names = set(re.findall(r'=> "([a-z-]+)",', (ROOT / source).read_text()))
    literal = inspect.get_annotations(owner)[attribute]
    if typing.get_origin(literal) is not typing.Literal:
        literal, _ = typing.get_args(literal)
    assert set(typing.get_args(literal)) == names - never_given


def test_the_manual_has_examples():
    assert TREE / "docs/python.md" in PAGES


@pytest.mark.parametrize(
    "example", [example for page in PAGES for example in examples_of(page)], ids=Example.name
)
def test_the_manuals_examples_run(example: Example) -> None:
    """An example has the variables and the files that those above it on its page have left."""
    for name in ("archives", "binaries", "gpu", "scoped"):
        Path(name).symlink_to(TREE / "conformance/recorded" / name)
    Path("conformance").symlink_to(TREE / "conformance")
    variables: dict[str, object] = {"__name__": "__main__"}
    examples = examples_of(example.page)
    for earlier in examples[: examples.index(example)]:
        # If it fails, its own test says so.
        with contextlib.suppress(Exception):
            earlier.run(variables)
    example.run(variables)


def test_the_manuals_examples_pass_a_type_checker():
    for page in PAGES:
        parts = []
        for language, code in BLOCK.findall(page.read_text()):
            if language == "python":
                parts.append(code)
            else:
                parts += [each.source for each in doctest.DocTestParser().get_examples(code)]
        Path(f"page_{page.stem.replace('-', '_')}.py").write_text("".join(parts))
    # pandas and pyarrow have no types of their own.
    # Dask's would take longer to read than all else.
    Path("mypy.ini").write_text("[mypy]\n[mypy-dask.*]\nfollow_imports = skip\n")
    flags = ["--strict", "--disable-error-code=import-untyped"]
    subprocess.run([sys.executable, "-m", "mypy", *flags, "."], check=True)
