"""The tutorial's commands, run in a shell as they stand, with simulated models in place of the provider."""

import ast
import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.data import ROOT
from tests.support.sheets import fill_sheet
from tests.support.ticket_desk import SimulatedRouters, queue_of, ticket

TICKETS = [ticket(number) for number in range(60)]
LABELS = 50
URL_IN_TUTORIAL = "http://127.0.0.1:8008/v1"


@contextmanager
def second_terminal(command):
    """Run a `serve` command on a free port, and yield its base URL."""
    with subprocess.Popen([*shlex.split(command), "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[1] for line in process.stderr if (found := re.search(r"Serving at (\S+/v1)", line)))
        finally:
            process.terminate()


def follow_the_tutorial(tickets):
    """Do as the page says, and return what each command printed."""
    page = (ROOT / "docs/tutorial.md").read_text()
    (application,) = re.findall(r"^```py\n(.*?)^```", page, re.M | re.S)
    Path("tickets.txt").write_text("\n".join(tickets))
    printed = []
    with ExitStack() as running:
        for command in re.findall(r"^```bash\n(.*?)^```", page, re.M | re.S):
            if command.startswith("thinkroom serve"):
                running.close()
                url = running.enter_context(second_terminal(command))
                Path("route.py").write_text(application.replace(URL_IN_TUTORIAL, url))
                continue
            done = subprocess.run(["bash", "-ec", command], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            printed.append(done.stdout)
            if "--to-label" in command:
                fill_sheet(lambda row: queue_of(row["question"]), LABELS)
    return printed


def test_requests_without_labels_become_a_served_plan_that_is_cheaper_and_good_enough(server, monkeypatch):
    server.script = SimulatedRouters()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    *_, unlabelled, labelled, _, served = follow_the_tutorial(TICKETS)

    assert "agreement" in unlabelled
    assert "Paid for 0 calls" in labelled
    plan = json.loads(Path("tickets.json").read_text())
    assert (plan["labels_used"], len(plan["variants"])) == (LABELS, 6)
    assert plan["recommended"]["usd"] < plan["baseline"]["usd"]

    replies = [ast.literal_eval(line.partition("} ")[2]) for line in served.splitlines()]
    kept = [(reply, text) for reply, text in zip(replies, TICKETS, strict=True) if not reply["abstained"]]
    assert sum(reply["answer"] == queue_of(text) for reply, text in kept) >= 0.92 * len(kept) > len(TICKETS) / 2
