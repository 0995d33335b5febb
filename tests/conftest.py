import gc
import os
import ssl
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.server import Server
from thinkroom.cli import main

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does, before NumPy loads
os.environ.setdefault("OMP_NUM_THREADS", "1")  # or the embedded model's threads wait on the other worker's core
gc.set_threshold(50_000)  # as the command line does
settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
shared_ssl_context = cache(ssl.create_default_context)


def pytest_collection_finish():
    gc.freeze()  # every library is loaded by now, and the collector need not walk them again and again


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("THINKROOM_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("the public data sets are absent: set THINKROOM_DATA to their folder")
    return folder.resolve()


@pytest.fixture
def shared_cases(shared_data):
    folder = shared_data.parent / "cases"
    if not folder.is_dir():
        pytest.skip("the reported cases are absent: they belong in cases/, beside the folder of data sets")
    return folder


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test has its own ledger, and none of the user's keys or servers."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OLLAMA_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr("thinkroom.calls.retries.FIRST_WAIT", 0.005)


@pytest.fixture
def server(monkeypatch):
    # Each new client of a provider would read all certificates again, which takes longer than most tests.
    monkeypatch.setattr("ssl.create_default_context", shared_ssl_context)
    with Server() as running:
        yield running
        running.shutdown()


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process, and returns its exit code, stdout and stderr."""

    def run(*args):
        monkeypatch.setattr("sys.argv", ["thinkroom", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def few_draws(monkeypatch):
    """Spares a test that looks at no crossover's interval the draws behind it."""
    monkeypatch.setattr("thinkroom.delegation.constants._DRAWS", 2)
