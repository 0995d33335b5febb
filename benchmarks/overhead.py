"""CPU and memory of thinkroom and of Inspect AI, on a loopback server that answers in 50 ms. It measures the
clients alone: no model is involved.

    python benchmarks/overhead.py [PATH_TO_INSPECT]
"""

import asyncio
import json
import os
import sys
import tempfile
import threading
from pathlib import Path

import process_usage

REPLY = json.dumps(
    {
        **{"id": "1", "object": "chat.completion", "created": 1, "model": "m"},
        "choices": [{"index": 0, "message": {"role": "assistant", "content": "Answer: 1"}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 20, "completion_tokens": 4, "total_tokens": 24},
    }
).encode()
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import match

@task
def sums():
    return Task(json_dataset("q.jsonl", FieldSpec(input="question", target="answer")), scorer=match(numeric=True))
"""
served = 0


async def serve(reader, writer):
    global served
    try:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            await asyncio.sleep(0.05)
            served += 1
            writer.write(
                b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s"
                % (len(REPLY), REPLY)
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


def measure(name, command, questions, environment=None):
    before = served
    with tempfile.TemporaryDirectory() as folder:
        rows = (json.dumps({"question": f"What is {i} to the power 0?", "answer": "1"}) for i in range(questions))
        Path(folder, "q.jsonl").write_text("\n".join(rows))
        Path(folder, "task.py").write_text(INSPECT_TASK)
        cpu, _, megabytes = process_usage.measure(command, cwd=folder, env=os.environ | (environment or {}))
    calls = served - before
    if not calls:
        sys.exit(f"{name} made no call")
    print(f"{name}: {calls:,} calls, {1000 * cpu / calls:.1f} ms of CPU each, {megabytes:.0f} MB")


def main():
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, backlog=256))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    ours = [
        sys.executable,
        "-m",
        "thinkroom",
        "run",
        "q.jsonl",
        "-m",
        "openai/m",
        "--base-url",
        url,
        "--concurrency",
        "64",
    ]
    measure("thinkroom", [*ours, "--strategy", "single"], 1000)
    for inspect in sys.argv[1:]:
        command = [
            inspect,
            "eval",
            "task.py",
            "--model",
            "openai-api/loop/m",
            "--max-connections",
            "64",
            "--display",
            "none",
        ]
        measure("Inspect AI", command, 1000, {"LOOP_BASE_URL": url, "LOOP_API_KEY": "none"})
    for size in (10, 100):
        measure(f"thinkroom, votes of {size}", [*ours, "--strategy", f"vote:n={size}"], 1000)


if __name__ == "__main__":
    main()
