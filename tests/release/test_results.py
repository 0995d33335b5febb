"""Every released JSON key is in its command's output, and is an attribute of its function's result."""

import json

import pytest

from tests.release import scripted
from tests.release.frozen import read, values_at
from tests.release.usage import call, command_line, examples, written_files
from tests.support.data import read_rows

SURFACE = read("surface.json")
UP_TO_THE_FORECAST = (
    "recommended.rule.",
    "candidates[].rule.",
    "reading.",
    "revisions[].",
    "theory{",
    "task.templates{",
)
"""The parts that a new plan may leave empty. The tests of the old plans find all their keys."""


def absent(paths, roots, *, attributes=False):
    """Return the paths that reach no value in any of the roots."""
    return [path for path in paths if not sum(len(values_at(root, path, attributes=attributes)) for root in roots)]


@pytest.mark.parametrize("function", SURFACE["keys"])
def test_every_key_is_still_there(cli, server, function):
    server.script = scripted.serve
    printed, results = [], []
    for keywords in examples(server.url)[function]:
        files = written_files(function, keywords)
        outputs = ["-o", files["-o"]] if "-o" in files else []
        code, out, error = cli(*command_line(function, keywords), *outputs, "--json")
        assert code == (1 if function == "lint" else 0), error
        for flag, file in files.items():
            assert absent(SURFACE["columns"][function][flag], read_rows(file)) == [], flag
        printed.append(json.loads(out))
        results.append(call(function, keywords))

    paths = SURFACE["keys"][function]
    missing = absent(paths, printed)
    missing += absent(paths, [result.to_dict() for result in results])
    missing += absent(paths, results, attributes=True)
    assert [path for path in missing if not path.startswith(UP_TO_THE_FORECAST)] == []
