import shutil
import socket

import pytest

from tests.release.frozen import FOLDER
from tests.release.scripted import NamedModel


@pytest.fixture(autouse=True)
def _frozen_files(tmp_path):
    """Each test works on its own copy, since opening an old ledger may migrate it."""
    for name in ("inputs", "plans"):
        shutil.copytree(FOLDER / name, tmp_path / name)
    shutil.copy(FOLDER / "ledger.db", tmp_path)


@pytest.fixture
def no_new_calls(monkeypatch):
    """Refuse every connection and every call of a named model, and fail the test if there was one."""
    attempts = []

    def connect(self, address):
        attempts.append(address)
        raise ConnectionRefusedError

    def complete(self, prompt, cap, sample):
        attempts.append(prompt)
        raise LookupError("this call is not in the released ledger")

    monkeypatch.setattr(socket.socket, "connect", connect)
    monkeypatch.setattr(NamedModel, "__call__", complete)
    yield
    assert not attempts, "a stored call was made again"
