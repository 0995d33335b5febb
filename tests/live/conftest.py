"""The servers of the live tests. `make test-live` installs them and sets the variables that name them."""

import os
import shutil

import pytest

from tests.live import servers
from tests.live.gguf_file import write_gguf
from tests.live.served import Served, TokenCounter
from tests.support.data import ROOT, TINY
from thinkroom.models import local_convert


def _program(variable, name):
    """Return the program that a variable names, or skip. A relative path starts at the checkout, which tests leave."""
    given = os.environ.get(variable)
    if not given:
        pytest.skip(f"run `make test-live`, or set {variable} to the program {name}")
    found = shutil.which(ROOT / given) or shutil.which(given)
    if not found:
        pytest.fail(f"{variable} names {given}, which is not a program", pytrace=False)
    return os.path.abspath(found)  # noqa: PTH100  (a program finds its libraries from the path as it is given)


@pytest.fixture(scope="session")
def llama_program():
    return _program("THINKROOM_LLAMA_SERVER", "llama-server")


@pytest.fixture(scope="session")
def ollama_program():
    return _program("THINKROOM_OLLAMA", "ollama")


@pytest.fixture(scope="session")
def checkpoint():
    return local_convert.fetch(TINY.removeprefix("local/"), weights=True)


@pytest.fixture(scope="session")
def weights(checkpoint, tmp_path_factory):
    """A GGUF file that claims a short trained context, which Ollama never passes, so that a test can fill it."""
    target = tmp_path_factory.mktemp("weights") / "tiny.gguf"
    write_gguf(checkpoint, target, servers.CONTEXT)
    return target


@pytest.fixture(scope="session")
def anthropic(llama_program, request):
    """The Anthropic provider, on llama.cpp's Messages route."""
    with servers.llama_cpp(llama_program, request.getfixturevalue("weights")) as address:
        yield Served("anthropic/tiny", address)


@pytest.fixture(scope="session")
def ollama(ollama_program, request, tmp_path_factory):
    weights = request.getfixturevalue("weights")
    with servers.ollama(ollama_program, weights, "tiny", tmp_path_factory.mktemp("ollama")) as address:
        yield Served("ollama/tiny", address)


@pytest.fixture(params=["anthropic", "ollama"])
def served(request):
    """Each provider in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def count(checkpoint):
    return TokenCounter(checkpoint)
