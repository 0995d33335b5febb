"""thinkroom's own server on a loopback port, and plans for it to serve."""

import json
import threading
import time
from contextlib import contextmanager

import httpx
import openai
from prometheus_client.parser import text_string_to_metric_families

import thinkroom
from thinkroom.core.plan import Candidate
from thinkroom.core.task import Task
from thinkroom.server.command import Server
from thinkroom.server.options import ServeOptions

QUESTION = [{"role": "user", "content": "What is 0 + 1?"}]


class Site:
    """A running server, with the official client and a plain one."""

    def __init__(self, url, key="none"):
        self.url = url
        self.http = httpx.Client(base_url=url.removesuffix("/v1"), trust_env=False, verify=False, timeout=30)
        self.openai = openai.OpenAI(base_url=url, api_key=key, max_retries=0)

    def post(self, headers=None, **body):
        return self.http.post("/v1/chat/completions", json={"messages": QUESTION} | body, headers=headers)

    def events(self, path="/v1/chat/completions", **body):
        """Return the JSON of each event of a stream, and its other lines as they are."""
        lines = filter(None, self.http.post(path, json={"stream": True} | body).text.split("\n"))
        return [json.loads(line[6:]) if line.startswith("data: {") else line for line in lines]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == f"thinkroom_{name}"]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


@contextmanager
def serving(*plans, **options):
    """Serve on a thread for the length of a block."""
    server = Server(ServeOptions(list(plans), port=0, **options))
    thread = threading.Thread(target=server.run)
    thread.start()
    site = Site(server.url)
    try:
        yield site
    finally:
        site.http.close()
        site.openai.close()
        server.stop()
        thread.join()


def write_plan(strategy, *models, name="sums", of_requests=True, **task):
    """Write a plan that recommends a strategy, with no probe behind it, and return its path."""
    figures = {"accuracy": 1, "interval": (0, 1), "gain": 0, "gain_interval": (0, 0), "calls": 1, "rounds": 1}
    pick = Candidate(strategy=strategy, models=list(models), tokens=None, usd=None, basis="probe", **figures)
    plan = thinkroom.Plan(
        models=list(models), recommended=pick, task=Task(**{"grader": "number"} | task), of_requests=of_requests
    )
    plan.save(f"{name}.json")
    return f"{name}.json"


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def sse(*events):
    """Return these as server-sent events. A text is sent as it is."""
    return [f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in events]


def chunk(finish=None, **delta):
    return {"id": "up-1", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


USAGE_CHUNK = {"id": "up-1", "choices": [], "usage": {"prompt_tokens": 20, "completion_tokens": 10}}
