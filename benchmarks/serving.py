"""The CPU and the memory that `serve` takes for a request, beside LiteLLM's proxy and optillm, and how it holds up.

    python benchmarks/serving.py cpu [--peers VENV]
    python benchmarks/serving.py soak [--record]

All run against benchmarks/upstream.py on loopback, and need Linux. VENV is an environment with `litellm[proxy]`, and
with `optillm` installed with --no-deps, plus flask, cerebras_cloud_sdk and whatever else its import asks for.
"""

import argparse
import asyncio
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import aiohttp

import thinkroom

SYSTEM = "Route the support ticket, and say which order it is about. " * 4
OPEN = 32
"""The requests that are open at once while CPU is measured."""
KEY = f"sk-{secrets.token_hex(32)}"
ENVIRONMENT = os.environ | {"THINKROOM_API_KEY": KEY, "LITELLM_MASTER_KEY": KEY, "OPENAI_API_KEY": "none"}
ENVIRONMENT["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or both peers would fetch a list of prices


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(command, port):
    """Run a server for the length of a block, which begins once it listens."""
    with (
        Path("log").open("ab") as log,
        subprocess.Popen(map(str, command), env=ENVIRONMENT, stdout=log, stderr=log) as process,
    ):
        try:
            while True:
                assert process.poll() is None, Path("log").read_text()[-2000:]
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


def upstream(port, seconds):
    return running([sys.executable, Path(__file__).with_name("upstream.py"), port, seconds], port)


def family(pid):
    """Return a process and all its descendants."""
    children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in read(path).split()]
    return [pid, *(each for child in children for each in family(child))]


def read(path):
    try:
        return Path(path).read_text()
    except OSError:  # a thread may end at any moment
        return ""


def cpu_seconds(pid):
    fields = [read(f"/proc/{each}/stat").rpartition(")")[2].split() for each in family(pid)]
    return sum(int(own[11]) + int(own[12]) for own in fields) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, key="VmRSS"):
    lines = [line for each in family(pid) for line in read(f"/proc/{each}/status").splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith(key)) * 1024 / 1e6


def messages(number):
    return [{"role": "system", "content": SYSTEM}, {"role": "user", "content": f"Where is my order {number}"}]


def write_plan(strategy, model):
    rows = [{"messages": messages(number), "answer": number} for number in range(20)]
    thinkroom.plan(rows, model, strategies=[strategy], samples=2, ledger=None).save("plan.json")
    return "plan.json"


async def load(port, numbers, at_once, fields, each=lambda done: None):
    """Send a request for each number, and count the outcomes. A reply is right if it has its own request's number."""
    outcomes = Counter()
    waiting = iter(numbers)

    async def caller(session):
        for number in waiting:
            body = {"model": "m", "messages": messages(number), **fields}
            try:
                async with session.post(f"http://127.0.0.1:{port}/v1/chat/completions", json=body) as response:
                    text = await response.text()
                outcomes["right" if f"Answer: {number}" in text else response.status] += 1
            except aiohttp.ClientError as error:
                outcomes[type(error).__name__] += 1
            each(outcomes.total())

    is_optillm = "k" in fields  # it would take a key for the upstream's, and make a new client for each request
    headers = {} if is_optillm else {"authorization": f"Bearer {KEY}"}
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), headers=headers) as session:
        await asyncio.gather(*(caller(session) for _ in range(at_once)))
    return outcomes


def measure(name, command, requests, fields=None):
    port = free_port()
    with running([*command, "--port", port], port) as process:
        asyncio.run(load(port, range(100), OPEN, fields or {}))
        before = cpu_seconds(process.pid)
        outcomes = asyncio.run(load(port, range(100, 100 + requests), OPEN, fields or {}))
        milliseconds = 1000 * (cpu_seconds(process.pid) - before) / requests
        print(
            f"| {name} | {milliseconds:.1f} ms | {megabytes(process.pid, 'VmHWM'):.0f} MB | {dict(outcomes)} |",
            flush=True,
        )


def cpu(peers):
    port = free_port()
    url = f"http://127.0.0.1:{port}/v1"
    model = f"openai/gpt-4o-mini,base_url={url}"
    serve = [sys.executable, "-m", "thinkroom", "serve"]
    with upstream(port, 0.05):
        measure("thinkroom, passing through", [*serve, "-m", model], 2000)
        measure("thinkroom, a single call", [*serve, write_plan("single", model)], 2000)
        measure("the same, with --record and --spend", [*serve, "plan.json", "--record", "--spend", "9usd/day"], 2000)
        measure("thinkroom, a vote of 8", [*serve, write_plan("vote:n=8", model)], 1000)
        measure("the same, with --record and --spend", [*serve, "plan.json", "--record", "--spend", "9usd/day"], 1000)
        if peers:
            entry = f"{{model_name: m, litellm_params: {{model: openai/gpt-4o-mini, api_base: '{url}'}}}}"
            Path("litellm.yaml").write_text(f"model_list: [{entry}]")
            measure(
                "LiteLLM, a single call",
                [peers / "bin/litellm", "--config", "litellm.yaml", "--host", "127.0.0.1"],
                1000,
            )
            optillm = [peers / "bin/optillm", "--base-url", url, "--host", "127.0.0.1"]
            measure("optillm, a vote of 8", optillm, 300, {"model": "majority_voting-m", "k": 8})


def soak(requests, record):
    """Hold 500 requests open on a vote of 3, through two storms of 429s and a kill of the upstream."""
    port, own_port = free_port(), free_port()
    with ExitStack() as servers:
        first = servers.enter_context(upstream(port, 0.5))
        plan = write_plan("vote:n=3", f"openai/gpt-4o-mini,base_url=http://127.0.0.1:{port}/v1")
        command = [sys.executable, "-m", "thinkroom", "serve", plan, "--port", own_port, *["--record"] * record]
        process = servers.enter_context(running(command, own_port))

        def disturb(done):
            loop = asyncio.get_running_loop()
            if done in (requests // 5, 4 * requests // 5):
                Path("storm").touch()
                loop.call_later(10, Path("storm").unlink, True)
            if done == requests // 2:
                first.kill()
                loop.call_later(1, loop.run_in_executor, None, servers.enter_context, upstream(port, 0.5))
            if done % (requests // 10) == 0:
                print(f"{done:,} requests: {megabytes(process.pid):.0f} MB", flush=True)

        started = time.perf_counter()
        outcomes = asyncio.run(load(own_port, range(requests), 500, {}, disturb))
        seconds = time.perf_counter() - started
        print(f"{dict(outcomes)} in {seconds:.0f} s; at most {megabytes(process.pid, 'VmHWM'):.0f} MB")
        if record:
            print(f"{thinkroom.ledger().requests:,} were recorded")
        print(Path("log").read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cpu", "soak"])
    parser.add_argument("--peers", type=lambda path: Path(path).absolute())
    parser.add_argument("--requests", type=int, default=50_000)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if arguments.what == "cpu":
            cpu(arguments.peers)
        else:
            soak(arguments.requests, arguments.record)
