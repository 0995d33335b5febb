"""`serve` in front of real models, called by real clients."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pyarrow.parquet
import pytest

import thinkroom
from tests.live.served import FACT, STORY
from tests.support.data import ROOT, TINY
from tests.support.serving import serving, wait_until, write_plan

HERE = Path(__file__).parent


def installed(variable):
    """Return the path that a variable names, or skip."""
    if not os.environ.get(variable):
        pytest.skip(f"run `make test-live`, or set {variable}")
    return ROOT / os.environ[variable]


def output_of(*command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, env=os.environ | environment)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture
def llama(anthropic):
    """The same llama.cpp server, by its OpenAI route."""
    return f"openai/tiny,base_url={anthropic.url}/v1"


@pytest.fixture(params=["embedded", "llama", "anthropic", "ollama"])
def model(request):
    if request.param == "embedded":
        return TINY
    served = request.getfixturevalue(request.param)
    return served if isinstance(served, str) else f"{served.name},base_url={served.url}"


def test_a_stream_comes_in_pieces_that_add_up_and_a_hang_up_ends_it(model):
    with serving(model=f"{model},temperature=0", record=True) as site:
        create = site.openai.chat.completions.create
        *pieces, last = create(model="m", messages=[{"role": "user", "content": FACT}], max_tokens=40, stream=True)
        with create(model="m", messages=[{"role": "user", "content": STORY}], max_tokens=400, stream=True) as story:
            next(story)
        wait_until(lambda: site.metric("lost_attempts_total") == 1)
    text = "".join(piece.choices[0].delta.content or "" for piece in pieces)
    assert ("Paris" in text, len(pieces) > 3, last.choices[0].finish_reason) == (True, True, "stop")
    run = thinkroom.run(".thinkroom/ledger.db", f"{model},temperature=0", strategy="single", grader="whole", limit=1)
    assert (run.answers[0].text, run.billed_calls) == (text, 0)


@pytest.mark.parametrize("model", ["embedded", "llama"], indirect=True)
def test_from_traffic_to_a_served_vote(model):
    lands = ["France", "Italy", "Spain", "Japan"]
    asked = [{"messages": [{"role": "user", "content": f"Name the capital of {land}."}]} for land in lands]
    with serving(model=model, record=True) as site:
        for body in asked:
            site.post(**body, max_tokens=24).raise_for_status()
    grader = "regex:(Paris|Rome|Madrid|Tokyo)"
    plan = thinkroom.plan(".thinkroom/ledger.db", model, strategies=["vote:n=5"], samples=3, grader=grader)
    plan.save("capitals.json")
    assert (plan.questions, plan.billed_calls) == (4, 4 * 2)
    with serving("capitals.json") as site:
        reply = site.openai.chat.completions.create(model="capitals", **asked[0])
    assert (reply.thinkroom["answer"], reply.thinkroom["calls"]) == ("Paris", 5)
    assert "Paris" in reply.choices[0].message.content


@pytest.mark.parametrize("strategy", ["single:cap=40", "vote:n=2,cap=40"])
def test_the_javascript_client(llama, strategy):
    Path("node_modules").symlink_to(installed("THINKROOM_NODE_MODULES"))
    shutil.copy(HERE / "clients.mjs", ".")
    with serving(write_plan(strategy, f"{llama},temperature=0", grader="regex:(Paris)")) as site:
        found = json.loads(output_of("node", "clients.mjs", site.url, "sums", FACT))
    assert all("Paris" in text for text in found["texts"])
    assert len(set(found["tokens"])) == 1 and found["tokens"][0] > 0  # every route counts the same call alike
    assert (found["answer"], found["refusal"]) == ("Paris", [404, "unknown_route"])


@pytest.mark.parametrize("strategy", ["single:cap=40", "vote:n=2,cap=40"])
def test_langchain(llama, strategy):
    python = installed("THINKROOM_LIVE_PYTHON")
    with serving(write_plan(strategy, f"{llama},temperature=0", grader="regex:(Paris)")) as site:
        found = json.loads(output_of(python, HERE / "langchain_client.py", site.url, "sums", FACT))
    assert all("Paris" in text for text in found["texts"])
    assert len(set(found["tokens"])) == 1 and found["tokens"][0] > 0  # every route counts the same call alike
    assert found["cities"] == ["Paris", "Paris"]


def test_the_ray_recipe_runs_on_a_local_cluster(llama):
    python = installed("THINKROOM_LIVE_PYTHON")
    (recipe,) = re.findall(r"^```py\n(.*?)^```", (ROOT / "docs/serving.md").read_text(), re.M | re.S)
    start = 'import ray; ray.init("local", num_cpus=4, include_dashboard=False, _node_ip_address="127.0.0.1")\n'
    Path("recipe.py").write_text(start + recipe)
    Path("questions.csv").write_text("question\n" + f"{FACT}\n" * 6)
    write_plan("vote:n=2,cap=40", f"{llama},temperature=0", name="plan", grader="regex:(Paris)", prompt="{question}")
    # Without this file in its home, Ray asks the clouds' metadata addresses where it runs, even with statistics off.
    Path("ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    output_of(python, "recipe.py", HOME=str(Path.cwd()), RAY_USAGE_STATS_ENABLED="0")
    assert pyarrow.parquet.read_table("answers")["answer"].to_pylist() == ["Paris"] * 6
