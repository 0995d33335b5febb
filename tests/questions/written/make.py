"""Runs Inspect AI and lm-evaluation-harness against the loopback server, and keeps the files that they write.

Needs `pip install inspect-ai openai "lm-eval[api]"`. Logs hold paths, so copy this file and `tests/support/server.py`
to an empty folder such as /tmp/evals, and run it there. The files appear in `written/`.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import choice, match, model_graded_qa
from inspect_ai.solver import generate, multiple_choice
from server import DIALECTS, Raw, Say, Server, openai_reply, openai_request

SUMS = [(2, 3), (10, 7), (6, 6)]
ROWS = [{"question": f"What is {a} plus {b}?", "answer": str(a + b), "options": ["5", "12", "17"]} for a, b in SUMS]
OUT = Path("written")
SERVER = Server()


def reply(asked):
    if "GRADE" in asked.prompt:
        return Say("GRADE: I" if re.search("makes 18|Let me think", asked.prompt) else "GRADE: C", 1000, 5000)
    a, b = map(int, re.findall(r"(\d+) plus (\d+)", asked.prompt)[-1])
    if "A)" in asked.prompt:
        return Say(f"ANSWER: {'ABC'[(a + asked.repeat // 2) % 3]}", 4 + asked.repeat, 60 + a)
    if (a, asked.repeat, asked.body["model"]) == (6, 1, "flaky"):
        return Raw(400, {"error": {"message": "The server is out of order."}})
    if (a, asked.repeat) == (2, 2):
        return Say("Let me think about", 64, 20 + a, cut=True)
    total = a + b + (a == 10 and asked.repeat != 1)
    return Say(
        "I add the two numbers. " * 5 + f"That makes {total}. The answer is {total}", 30 + a + asked.repeat, 20 + a
    )


def full_reply(say):
    """Both tools need fields that thinkroom does without."""
    body = openai_reply(say)
    body["choices"][0]["index"] = 0
    body["usage"]["total_tokens"] = say.input + say.output
    return {**body, "id": "1", "model": "m", "object": "chat.completion", "created": 0}


def inspect(name, model, solver, scorer, options=False):
    SERVER.asked.clear()
    samples = [
        Sample(row["question"], row["options"], "ABC"[row["options"].index(row["answer"])])
        if options
        else Sample(row["question"], target=row["answer"])
        for row in ROWS
    ]
    task = Task(samples, solver=solver, scorer=scorer, epochs=3, name="sums")
    settings = {"fail_on_error": False, "max_samples": 1, "display": "none", "log_format": name.rpartition(".")[2]}
    (log,) = eval(task, f"openai-api/local/{model}", **settings)
    data = Path(log.location).read_bytes()
    if name.endswith(".json"):
        name, data = f"{name}.gz", gzip.compress(data, mtime=0)
    (OUT / name).write_bytes(data)


def harness(name, **task):
    SERVER.asked.clear()
    data = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": "sums.jsonl"}}, "test_split": "test"}
    task |= {"task": name, "doc_to_text": "Q: {{question}}\nA:", "doc_to_target": "answer", **data}
    Path("tasks", f"{name}.yaml").write_text(json.dumps(task))
    chat = task["output_type"] == "generate_until"
    model = ["local-chat-completions", "--apply_chat_template"] if chat else ["dummy"]
    address = ["--model_args", f"model=steady,base_url={SERVER.url}/chat/completions"] if chat else []
    options = ["--tasks", name, "--include_path", "tasks", "--log_samples", "--output_path", name]
    subprocess.run([sys.executable, "-m", "lm_eval", "--model", *model, *address, *options], check=True)
    shutil.copy(next(Path(name).rglob("samples_*.jsonl")), OUT / f"samples_{name}.jsonl")


SERVER.script = reply
DIALECTS["/chat/completions$"] = (openai_request, full_reply)
os.environ |= {"LOCAL_BASE_URL": SERVER.url, "LOCAL_API_KEY": "none", "HF_HUB_OFFLINE": "1", "HF_HOME": "cache"}
OUT.mkdir()
Path("tasks").mkdir()
Path("sums.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))

inspect("sums.eval", "flaky", generate(), match(numeric=True))
inspect("sums.json", "flaky", generate(), match(numeric=True))
inspect("choices.eval", "steady", multiple_choice(), choice(), options=True)
inspect("judged.eval", "steady", generate(), model_graded_qa())

FIND = {"function": "regex", "regex_pattern": r"The answer is (\d+)"}
FILTERS = [
    {"name": "first", "filter": [FIND, {"function": "take_first"}]},
    {"name": "vote", "filter": [FIND, {"function": "majority_vote"}, {"function": "take_first"}]},
]
METRICS = [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}]
harness("sums", output_type="generate_until", repeats=3, filter_list=FILTERS, metric_list=METRICS)
harness("likelihood", output_type="multiple_choice", doc_to_choice="options")
