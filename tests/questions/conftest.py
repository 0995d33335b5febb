import pytest

from thinkroom.questions import read_questions


@pytest.fixture
def read(tmp_path):
    def read(content, name="q.csv", **columns):
        """What follows a `#` in the name is not part of the file's."""
        (tmp_path / name.partition("#")[0]).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_questions(tmp_path / name, columns)

    return read
