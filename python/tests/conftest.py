import pytest

from recordings import PROFILE, of_rank


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with a cache of its own and no debuginfod server."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYMARC_CACHE_DIR", str(tmp_path / "user-cache"))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


@pytest.fixture
def run(tmp_path):
    """A cluster run's folder, with the recorded profile for each of three ranks.

    Each rank has its number before its startup times, so that its runs are its own.
    """
    for rank in (1, 2, 10):
        folder = tmp_path / f"run/rank-{rank}"
        folder.mkdir(parents=True)
        (folder / "experiments.json").write_bytes(of_rank(PROFILE, rank))
    return tmp_path / "run"
