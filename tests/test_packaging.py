import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import ROOT, sums, write_rows


def run(*command, **environment):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_wheel_runs_the_main_job_outside_the_checkout():
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", ROOT)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", *Path().glob("*.whl"))
    assert Path("site/thinkroom/py.typed").exists()
    assert run(sys.executable, "-c", "import thinkroom; print(thinkroom.__file__)", PYTHONPATH="site").startswith(
        str(Path.cwd())
    )
    out = run(
        "site/bin/thinkroom",
        "plan",
        "example:sums",
        "--max-calls",
        3,
        "--json",
        "--report",
        "p.html",
        PYTHONPATH="site",
    )
    assert json.loads(out)["recommended"] and "<svg" in Path("p.html").read_text()
    tickets = run("site/bin/thinkroom", "run", "example:tickets", "--strategy", "single", "--json", PYTHONPATH="site")
    assert len(json.loads(tickets)["labels"]) == 6


def test_version_and_completion(cli):
    assert cli("--version")[1] == f"thinkroom {thinkroom.__version__}\n"
    asked = {"_THINKROOM_COMPLETE": "complete_bash", "COMP_WORDS": "thinkroom check re", "COMP_CWORD": "2"}
    assert run(sys.executable, "-m", "thinkroom", **asked).split() == ["referents", "retention"]


@pytest.mark.parametrize(
    ("module", "model"), [("anthropic", "anthropic"), ("ollama", "ollama"), ("ctranslate2", "local")]
)
def test_a_missing_extra_names_its_install_command(module, model):
    write_rows("q.jsonl", sums(1))
    code = f"import sys; sys.modules[{module!r}] = None; from thinkroom.cli import main; main()"
    args = ["run", "q.jsonl", "--strategy", "single", "-m", f"{model}/m", "--base-url", "http://127.0.0.1:9"]
    done = subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True)
    assert f'pip install ".[{model}]"' in done.stderr and "Traceback" not in done.stderr


def test_named_models_and_prices(cli, server):
    write_rows("q.jsonl", sums(1))
    Path("thinkroom.toml").write_text(
        f'[models.fast]\nmodel = "openai/m"\nbase_url = "{server.url}"\ntemperature = 0.5\neffort = "low"\n'
        '[prices]\n"openai/m" = { input = 1, output = 2 }\n'
    )
    result = thinkroom.run("q.jsonl", "fast,effort=high", strategy="single")
    assert (server.asked[0].body["temperature"], server.asked[0].body["reasoning_effort"]) == (0.5, "high")
    assert result.usd == pytest.approx((20 + 2 * 10) / 1e6)
    assert "one of: fast" in cli("run", "q.jsonl", "-m", "slow", "--strategy", "single")[2]
    Path("thinkroom.toml").write_text("\n[model.fast\n")
    code, _, error = cli("run", "q.jsonl", "-m", "fast", "--strategy", "single")
    assert (code, "thinkroom.toml" in error, "line 2" in error) == (2, True, True)
