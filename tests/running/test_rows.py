"""`run -o` writes rows as they come."""

import asyncio
import gc
import time
from pathlib import Path

import thinkroom
from tests.support.data import read_rows, solution, sums, write_rows
from tests.support.server import Raw, Say


def run(cli, server, count, *flags):
    model = ["-m", "openai/m", "--base-url", server.url]
    return cli("run", write_rows("q.jsonl", sums(count)), *model, "--strategy", "single", "-o", "out.jsonl", *flags)


def test_rows_are_written_as_they_come_and_are_not_kept(cli, server):
    written, alive = [], []

    def script(asked):
        written.append(len(read_rows("out.jsonl")) if Path("out.jsonl").exists() else 0)
        if solution(asked.prompt) == 40:  # an answer is not tracked by the collector, but its list of calls is
            alive.extend(each for each in gc.get_objects() if type(each) is list and each and is_call(each[0]))
        return Say()

    def is_call(value):
        return type(value).__name__ == "Call" and value.model.startswith(f"openai/m,base_url={server.url}")

    server.script = script
    assert run(cli, server, 40, "--concurrency", 1)[0] == 0
    assert written == list(range(40))
    assert 0 < len(alive) < 5


def test_rows_keep_the_order_of_the_questions(cli, server):
    server.script = lambda asked: time.sleep(0.2 if solution(asked.prompt) == 1 else 0) or Say()
    run(cli, server, 20)
    assert [row["id"] for row in read_rows("out.jsonl")] == list(range(20))


def test_a_failed_run_keeps_its_rows_in_a_new_file_and_leaves_an_old_one_alone(cli, server):
    server.script = lambda asked: Say() if solution(asked.prompt) <= 3 else Raw(401, {})
    assert run(cli, server, 9, "--concurrency", 1)[0] == 1
    assert len(read_rows("out.jsonl")) == 3

    Path("out.jsonl").write_text("last week's answers")
    assert run(cli, server, 9, "--concurrency", 1)[0] == 1
    assert Path("out.jsonl").read_text() == "last week's answers"
    assert sorted(path.name for path in Path().iterdir()) == [".thinkroom", "out.jsonl", "q.jsonl"]


def test_the_function_returns_the_rows_that_the_command_writes(cli, server):
    run(cli, server, 5)
    answers = thinkroom.run("q.jsonl", "openai/m", base_url=server.url, strategy="single").answers
    assert [(answer.id, answer.outcome) for answer in answers] == [
        (row["id"], row["outcome"]) for row in read_rows("out.jsonl")
    ]


def test_large_votes_keep_the_model_busy_with_few_questions_open():
    """Every waiting call holds memory, so 16 votes of 40 must not be begun at once to fill 16 places."""
    flying, open_tasks, most_flying = set(), [], []

    async def model(prompt, sample):
        flying.add((prompt, sample))
        open_tasks.append(len(asyncio.all_tasks()))
        await asyncio.sleep(0.02)
        most_flying.append(len(flying))
        flying.remove((prompt, sample))
        return "Answer: 1"

    assert thinkroom.run(sums(20), model, strategy="vote:n=40", concurrency=16, ledger=None).questions == 20
    assert max(most_flying) == 16
    assert max(open_tasks) < 16 * 40 / 2
