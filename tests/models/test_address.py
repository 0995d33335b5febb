import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import sums, write_rows
from tests.support.ledgers import downgrade
from tests.support.server import Raw, Say
from thinkroom.models import open_model
from thinkroom.models.address import Address

KEY = "Zx81kQp0vTn3"
each_provider = pytest.mark.parametrize("model", ["openai/m", "anthropic/m", "google/m", "ollama/m"])


def run(model, url, **options):
    return thinkroom.run(sums(1), model, strategy="single", base_url=url, **options)


@pytest.mark.parametrize(
    "path",
    [
        "/api/v1",
        "/v1beta/openai",
        "/compatible-mode/v1",
        "/openai/deployments/gpt4o2024Prod?api-version=2024-10-21",
        "/v1beta1/projects/acme-428113902/locations/us-central1/endpoints/openapi",
        "/serving-endpoints/Llama3-70b/v1",
    ],
)
def test_an_ordinary_address_is_shown_whole(path):
    assert Address(f"https://example.org{path}").shown == f"https://example.org{path}"


@pytest.mark.parametrize(
    "part", [KEY, "sk-abc", "key/abc", "my-secret", "0f8fad5b-d9cb-469f-a165-70867728950e", "a1" * 16, "ABCDEFGHIJ"]
)
def test_what_may_be_a_key_is_hidden_for_good(part):
    shown = Address(f"https://example.org/{part}/v1").shown
    assert (part in shown, Address(shown).shown, Address(shown).lacks_its_key) == (False, shown, True)


@each_provider
def test_a_query_goes_after_the_route(server, model):
    assert run(model, f"{server.url}?tenant=a%20b").accuracy == 1
    assert server.asked[0].path.replace("+", "%20").endswith("?tenant=a%20b")


@pytest.mark.parametrize("path", ["", "/openai/deployments/m", "/openai/deployments/m/chat/completions"])
def test_azure_gets_its_version_and_its_key_also_from_a_plan_file(server, monkeypatch, path):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    url = f"{server.root}{path}?api-version=2024-10-21"
    thinkroom.plan(sums(1), "openai/m", base_url=url, strategies=["single"]).save("plan.json")
    thinkroom.run(sums(1, 5), plan="plan.json")
    assert {(asked.path, asked.headers["api-key"]) for asked in server.asked} == {
        ("/openai/deployments/m/chat/completions?api-version=2024-10-21", KEY)
    }


def test_an_azure_resource_gets_the_route_without_versions():
    assert str(open_model("openai/m", "https://acme.openai.azure.com/").client.base_url).endswith(".com/openai/v1/")


@each_provider
@pytest.mark.parametrize("url", ["http://{host}/{key}/v1", "http://{host}/v1?a=b&code={key}", "http://{key}@{host}/v1"])
def test_a_key_in_the_address_reaches_no_file_or_message(server, cli, model, url):
    def script(asked):
        echo = f"{asked.path} {asked.headers.get('authorization')} {KEY}"
        return Raw(400, {"error": {"message": echo}}) if "is 2 " in asked.prompt else Say()

    server.script = script
    url = url.format(host=server.root.removeprefix("http://"), key=KEY)
    common = [write_rows("q.jsonl", sums(3)), "--json", "--ledger", "ledger.db"]
    shown = [
        cli("plan", *common, "-m", f"{model},base_url={url}", "--max-calls", 1, "-o", "plan.json"),
        cli("run", *common, "--plan", "plan.json", "--base-url", url, "-o", "out.jsonl", "--report", "run.html"),
        cli("compare", *common, "-m", model, "-m", f"{model}2", "--base-url", url),
        cli("ledger", "--ledger", "ledger.db", "--calls", "calls.csv"),
    ]
    assert [code for code, _, _ in shown] == [0] * 4
    assert (json.loads(shown[1][1])["reused_calls"], "differ from the plan" in shown[1][2]) == (2, False)
    assert KEY not in str([shown, [path.read_bytes() for path in Path().iterdir()]])


def test_a_query_that_chooses_a_model_has_its_own_calls_and_a_new_key_keeps_them(server):
    queries = ["", "?key=old", "?key=new", "?deployment=a", "?deployment=b"]
    assert [run("openai/m", server.url + query).billed_calls for query in queries] == [1, 0, 0, 1, 1]


@pytest.mark.parametrize("rest", [f"/{KEY}/v1", f"/v1?key={KEY}&api-version=1"])
def test_a_plan_whose_address_was_hidden_asks_for_it(server, rest):
    thinkroom.plan(sums(1), "openai/m", base_url=server.root + rest, strategies=["single"]).save("plan.json")
    with pytest.raises(thinkroom.InputError, match="--base-url"):
        thinkroom.run(sums(1), plan="plan.json")


def test_an_older_ledger_and_plan_lose_the_key_and_keep_their_calls(server):
    url = f"{server.root}/{KEY}/v1"
    plan = thinkroom.plan(sums(1), "openai/m", base_url=url, strategies=["single"], ledger="old.db")
    plan.save("old.json")
    stored_before = f"openai/m,base_url={url}"
    Path("old.json").write_text(Path("old.json").read_text().replace(plan.models[0], stored_before))
    with closing(sqlite3.connect("old.db")) as db, db:
        db.execute("UPDATE prompts SET model = ?", (stored_before,))
    downgrade("old.db", 3)
    assert open_model(stored_before).identity == f"{url} openai/m"  # what the older releases hashed

    assert thinkroom.ledger("old.db").models[0].model == plan.models[0]
    result = thinkroom.run(sums(1), plan="old.json", ledger="old.db")
    assert (result.billed_calls, KEY in str(result.to_dict())) == (0, False)
    assert KEY.encode() not in Path("old.db").read_bytes()
