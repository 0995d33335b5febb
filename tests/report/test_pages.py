import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import thinkroom
from tests.support.data import bank, solution, sums, write_rows
from tests.support.logs import assistant, result, use

MARKUP = "<img src=x onerror=alert(1)></svg></text><script>alert(1)</script> $^$ 日本\x1b"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def model(reply, name=MARKUP):
    def answer(prompt):
        return {"text": f"{MARKUP}\n{reply(prompt)}", "input_tokens": 50, "output_tokens": 10 + len(prompt) % 90}

    answer.name = name
    return answer


def logs():
    for index in range(12):
        turns = [
            (assistant(f"{index} {n}", use(str(n), "Bash"), read=99 + n), result(str(n), "x"))
            for n in range(3 + 90 * index)
        ]
        turns += [(assistant(f"d{index}", use("d", "Task")), result("d", "", toolUseResult={"totalToolUseCount": 9}))]
        opening = {"type": "user", "sessionId": str(index), "message": {"content": f"Do {MARKUP}"}}
        write_rows(f"{index}.jsonl", [opening, *(row | {"sessionId": str(index)} for turn in turns for row in turn)])
    return "."


QUESTIONS = [row | {"question": f"{row['question']} {MARKUP}"} for row in sums(40)]
SOLVER = model(lambda prompt: f"Answer: {solution(prompt)}")
RESULTS = {
    "plan": (4, lambda: thinkroom.plan(write_rows("<img src=x onerror=alert(1)>.jsonl", bank(40, 4)), max_calls=5)),
    "run": (0, lambda: thinkroom.run(QUESTIONS, SOLVER, strategy="single")),
    "compare": (1, lambda: thinkroom.compare(QUESTIONS, [SOLVER, model(lambda _: "Answer: 0", "wrong")])),
    "steps": (1, lambda: thinkroom.check_steps(model(lambda _: "S3 = 0"), limit=20)),
    "referents": (0, lambda: thinkroom.check_referents(model(lambda _: '{"score": "correct"}'), limit=30)),
    "retention": (1, lambda: thinkroom.check_retention(model(lambda prompt: prompt[:200]), limit=21)),
    "audit": (2, lambda: thinkroom.audit(logs(), quote=True)),
    "tree": (2, lambda: thinkroom.tree(1000)),
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Made before the browser starts, whose event loop would otherwise be running."""
    with pytest.MonkeyPatch.context() as patch:
        for name, (_, make) in RESULTS.items():
            patch.chdir(tmp_path_factory.mktemp(name))
            thinkroom.write_report(make(), tmp_path_factory.getbasetemp() / f"{name}.html")
    return tmp_path_factory.getbasetemp()


def test_pages_in_a_browser(pages):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 360, "height": 700}, bypass_csp=True)  # escaping must hold alone
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        for name, (plots, _) in RESULTS.items():
            page.goto((pages / f"{name}.html").as_uri())
            assert (page.locator("img, script").count(), page.locator("svg").count()) == (0, plots), name
            assert name == "tree" or "<img src=x" in page.locator("article").text_content(), name
            page.eval_on_selector_all("details", "all => all.forEach(folded => folded.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
            hidden = page.eval_on_selector_all(".table", "all => all.map(t => t.scrollWidth - t.clientWidth)")
            assert max(hidden) <= 1, name  # no column is out of sight
            assert all(page.locator("h2, summary").all_text_contents()), name
            assert page.locator("h1").bounding_box()["y"] < 80, name
            heights = page.eval_on_selector_all("svg text", "all => all.map(t => t.getBoundingClientRect().height)")
            assert min(heights, default=10) >= 10, name
        assert len(requests) == len(RESULTS)


def test_the_flag_and_the_notebook(cli):
    code, out, _ = cli("tree", "--findings", 10, "--json", "--report", "tree.html")
    assert (code, json.loads(out)["tiers"]) == (0, 1)
    shown = thinkroom.tree(10)._repr_html_()
    assert "<html" not in shown and shown.strip() in Path("tree.html").read_text()
    assert [cli("tree", "--findings", 10, "--report", path)[0] for path in ("questions.csv", "no/page.html")] == [2, 2]


def test_results_with_nothing_to_plot_have_a_page(cli):
    write_rows("q.jsonl", sums(3))
    unsent = ["-m", "openai/m", "--base-url", "http://127.0.0.1:9/v1", "--dry-run"]
    for args in (
        ["plan", "q.jsonl"],
        ["compare", "q.jsonl", "-m", "openai/n"],
        *(["check", c] for c in ("steps", "referents", "retention")),
    ):
        assert cli(*args, *unsent, "--limit", 6, "--report", "page.html")[0] == 0
        assert "Dry run: at most" in Path("page.html").read_text()
