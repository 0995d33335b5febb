"""Running the released command line, and saving what it gives."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

from thinkroom.cli import main


def printed(*args):
    """Run a command in this process and return its stdout."""
    stdout, stderr = io.StringIO(), io.StringIO()
    arguments = patch.object(sys, "argv", ["thinkroom", *args])
    with arguments, redirect_stdout(stdout), redirect_stderr(stderr), suppress(SystemExit):
        main()
    assert stdout.getvalue(), stderr.getvalue()
    return stdout.getvalue()


def json_of(*args):
    return json.loads(printed(*args, "--json"))


def save(path, content):
    Path(path).write_text(json.dumps(content, indent=1) + "\n")


def save_by_line(path, mapping):
    """Save a large mapping with one entry on each line."""
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in mapping.items()]
    Path(path).write_text("{\n" + ",\n".join(lines) + "\n}\n")
