import bz2
import gzip
import json
import lzma
import tarfile
from pathlib import Path

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import thinkroom
from tests.support.data import write_rows
from tests.support.logs import assistant, result, use
from thinkroom.agents.collect import read_logs
from thinkroom.agents.items.extraction import items_in_result
from thinkroom.agents.items.matching import ItemIndex
from thinkroom.agents.readers import read_log
from thinkroom.report import page_of

COUNTS = ("model_calls", "input_tokens", "output_tokens", "tool_calls", "tool_errors", "delegations", "compactions")
SESSION = [
    {"type": "user", "sessionId": "s", "message": {"content": "A secret plan"}},
    assistant("m1", use("t1", "Bash", command="ls"), output=1),
    assistant("m1", use("t2", "Bash", command="pwd"), output=30),
    result("t1", "a"),
    result("t2", "no", True),
    assistant("m2", read=200),
]


def totals(*paths):
    found = thinkroom.audit(list(paths)).totals
    return tuple(getattr(found, name) for name in COUNTS)


def test_totals_equal_the_published_ones(shared_data):
    for name, expected in json.loads((shared_data / "traces/expected_totals.json").read_text()).items():
        assert totals(shared_data / "traces" / name) == tuple(expected[count] for count in COUNTS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("messages/tau-bench/gpt-4o-airline.json.gz", (2454, None, None, 1164, 73, 0, 0)),
        ("messages/webdancer/sample_traj.jsonl", (422, None, None, 222, None, 0, 0)),
        ("atif/phoenix-client/harbor_terminus2_summarization.json", (7, 6502, 690, 7, None, 0, 1)),
        ("atif/phoenix-client/v17_embedded_subagents.json", (2, 67, 21, 1, None, 1, 1)),
        ("otel/agentevals/helm.json", (2, 3776, 130, 1, 0, 0, 0)),
        ("otel/agent-prism/quo_tav_agent.json", (6, None, None, 2, 0, 0, 0)),
        ("otel/strands-evals/claude_live_spans.json", (1, 132, 850, 6, 0, 3, 0)),
        ("otel/strands-evals/smolagents_live_spans.json", (2, 6256, 163, 2, 0, 0, 0)),
        ("inspect/inspect-ai/log_formats.eval", (1, 66, 2, 0, 0, 0, 0)),
    ],
)
def test_the_traps_of_other_formats(shared_data, name, expected):
    assert totals(shared_data / "traces" / name) == expected


def test_all_cores_give_what_one_does(shared_data, cli):
    logs = read_logs([str(shared_data / "traces/codex")])
    assert [log.agents for log in logs] == [read_log(log.path).agents for log in logs]
    Path("a.json").write_text(cli("audit", shared_data / "traces", "--json")[1])
    audited = json.loads(Path("a.json").read_text())
    assert set(audited["formats"]) == {"claude-code", "codex", "otel", "atif", "inspect", "messages"}
    assert (
        json.loads(cli("tree", "--findings", 100, "--from", "a.json", "--json")[1])["crossover"] == audited["crossover"]
    )


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: zstandard.compress(data[:99]) + zstandard.compress(data[99:]),
        lambda data: data.decode().encode("utf-16"),
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\0\0"),
        lambda data: data.replace(b'"no"', b'"\\ud83d \xff"'),
    ],
)
def test_packings(pack):
    Path("log").write_bytes(pack(Path(write_rows("plain", SESSION)).read_bytes()))
    assert totals("log") == totals("plain") == (2, 300, 40, 2, 1, 0, 0)


def test_broken_lines_and_unknown_files_are_named(cli, monkeypatch):
    monkeypatch.setattr("thinkroom.agents.readers.streams.MAX_DOCUMENT_BYTES", 1000)
    data = Path(write_rows("a.jsonl", SESSION)).read_bytes()
    Path("a.jsonl").write_bytes(b'{"cut\n' + data + b"[1]\n")
    Path("b.gz").write_bytes(gzip.compress(data.replace(b'"m', b'"n'))[:-8])
    Path("c.txt").write_text("Notes")
    Path("d.gz").write_bytes(gzip.compress(b"0" * 5000))
    code, out, error = cli("audit", ".", "--json")
    unread = {one["path"]: (one["problem"] or "")[:7] or one["first_broken"] for one in json.loads(out)["unread"]}
    assert (code, unread) == (0, {"a.jsonl": [1, 8], "b.gz": "damaged", "c.txt": "not JSO", "d.gz": "a line "})
    assert "a.jsonl: line 1 is broken" in error
    assert cli("audit", "c.txt")[0] == cli("audit", "absent")[0] == 2


def test_a_file_cut_short_and_an_archive_are_named():
    data = Path(write_rows("a.jsonl", SESSION)).read_bytes()
    Path("cut.zst").write_bytes(zstandard.compress(data)[:-9])
    with tarfile.open("logs.tgz", "w:gz") as archive:
        archive.add("a.jsonl")
    assert [one.problem[:10] for one in thinkroom.audit(".").unread] == ["damaged or", "an archive"]


def test_a_trace_in_several_files_and_a_copied_file_count_once():
    def span(id_, parent, operation, tokens):
        about = {"gen_ai.operation.name": operation, "gen_ai.usage.input_tokens": tokens}
        return {"trace_id": "t", "span_id": id_, "parent_span_id": parent, "attributes": about}

    for name in ("1.json", "1 copy.json"):
        write_rows(name, [span("a", "top", "chat", 100), span("b", "top", "chat", 200)])
        write_rows(f"chat {name}", [{"messages": [{"role": "assistant", "content": "Hello"}]}] * 2)
    write_rows("2.json", [span("top", None, "invoke_agent", 300)])
    assert totals(".")[:2] == (4, 300)


def test_a_compaction_counts_once_in_resumed_logs():
    first, second = ({"type": "system", "subtype": "compact_boundary", "sessionId": "s", "uuid": name} for name in "ab")
    write_rows("first.jsonl", [*SESSION, first, assistant("m3")])
    write_rows("resumed.jsonl", [first, assistant("m3"), second, assistant("m4")])
    assert totals(".")[::6] == (4, 2)


def test_copies_count_once():
    write_rows("first.jsonl", SESSION)
    write_rows("resumed.jsonl", [*SESSION, assistant("m3", read=300)])
    write_rows("fork.jsonl", [*SESSION[:5], assistant("m4", read=400)])
    write_rows("agent-aside.jsonl", [row | {"isSidechain": True, "agentId": "aside"} for row in SESSION])
    assert totals(".") == (4, 1000, 60, 2, 1, 0, 0)


@pytest.mark.parametrize("place", ["inline", "unnamed", "beside", "folder", "progress"])
def test_the_subagent_hop_wherever_the_child_is_logged(place):
    for index in range(5):
        child = [
            {"type": "user", "message": {"content": "Find it"}},
            assistant(f"c{index}", use("g", "Glob", pattern="*")),
            result("g", "src/a.py\nsrc/b.py\nlib/a.py\nsrc/c.py"),
        ]
        named = {} if place == "unnamed" else {"agentId": f"k{index}"}
        rows = [
            r | named | {"isSidechain": True, "uuid": f"{index}{n}", "parentUuid": f"{index}{n - 1}"}
            for n, r in enumerate(child)
        ]
        if place == "progress":
            rows = [
                {"type": "progress", "parentToolUseID": "d", "data": {"type": "agent_progress", "message": r, **named}}
                for r in child
            ]
        if place in ("beside", "folder"):
            folder = Path(f"s{index}/subagents" if place == "folder" else ".")
            folder.mkdir(parents=True, exist_ok=True)
            write_rows(folder / f"agent-k{index}.jsonl", rows)
            rows = []
        report = result("d", "See /repo/src/a.py and b.py.", toolUseResult=named)
        parent = [assistant(f"p{index}", use("d", "Task", prompt="Find it")), *rows, report]
        write_rows(f"s{index}.jsonl", [*parent, assistant(f"q{index}", use("r", "Read", file_path="/repo/src/a.py"))])
    found = thinkroom.audit([f"s{index}.jsonl" for index in range(5)])
    assert (found.runs, found.totals.model_calls, found.totals.delegations) == (5, 15, 5)
    hop = [found.estimates[f"subagent_{name}"].value for name in ("found_named", "found_used", "named_used")]
    assert (hop, found.constants["delegation_size"].value) == ([0.5, 0.25, 0.5], pytest.approx(35))


def test_the_runs_that_overpaid_and_no_prompt_text_unless_asked(cli):
    long = [row for n in range(900) for row in (assistant(f"l{n}", use(f"t{n}", "Bash")), result(f"t{n}", "x"))]
    write_rows("long.jsonl", [SESSION[0], *long])
    told = {"status": "completed", "totalToolUseCount": 20}
    write_rows("short.jsonl", [assistant("d", use("d", "Agent", prompt="Go")), result("d", "Done", toolUseResult=told)])
    errand = [assistant("e", use("e", "Agent", prompt="Go")), result("e", "", toolUseResult={"totalToolUseCount": 1})]
    own = [row for n in range(300) for row in (assistant(f"n{n}", use(f"t{n}", "Bash")), result(f"t{n}", "x"))]
    write_rows("nearly-flat.jsonl", [*own, *errand])
    write_rows("small.jsonl", SESSION)
    found = thinkroom.audit(".")
    assert [one.tokens is None for one in found.overpaid] == [False, True]
    assert [(one.path, one.should_have) for one in found.overpaid] == [
        ("long.jsonl", "delegated"),
        ("short.jsonl", "stayed flat"),
    ]
    assert (found.crossover, found.share_past_crossover, found.share_delegating) == (
        pytest.approx(403.1, 0.001),
        0.25,
        0.5,
    )
    assert "secret" not in cli("audit", ".")[1] + cli("audit", ".", "--json")[1]
    assert "secret" in cli("audit", ".", "--quote")[1]


@pytest.mark.parametrize(("delegating", "verdict"), [(1, "cannot tell"), (12, "too often")])
def test_runs_are_called_overpaid_only_under_a_verdict(delegating, verdict):
    told = {"status": "completed", "totalToolUseCount": 3}
    for index in range(12):
        tool = "Agent" if index < delegating else "Bash"
        rows = [assistant(f"m{index}", use("d", tool, prompt="Go")), result("d", "x" * 4000, toolUseResult=told)]
        if index == 11:  # one run is of a size about which the model is in doubt
            rows += [
                row
                for n in range(300)
                for row in (assistant(f"l{n}", use(f"t{n}", "Bash")), result(f"t{n}", "x" * 4000))
            ]
        write_rows(f"{index}.jsonl", [row | {"sessionId": str(index)} for row in rows])
    found = thinkroom.audit(".")
    assert (found.verdict, len(found.overpaid)) == (verdict, 0 if verdict == "cannot tell" else 5)
    assert any("overpaid" in table.title and table.rows for table in page_of(found).tables) is (verdict == "too often")


def test_inspect_subagents_scorers_and_compactions():
    def model(span, tokens):
        return {"event": "model", "span_id": span, "output": {"usage": {"input_tokens": tokens, "output_tokens": 1}}}

    def span(id_, kind, parent=None):
        return {"event": "span_begin", "id": id_, "type": kind, "parent_id": parent, "span_id": id_}

    tool = {
        "event": "tool",
        "span_id": "t",
        "id": "1",
        "function": "ask",
        "arguments": {"q": "Why?"},
        "agent_span_id": "c",
    }
    events = [
        *(span("top", "agent"), model("top", 100), span("t", "tool", "top"), tool | {"result": "attachment://x"}),
        *(span("c", "agent", "t"), model("c", 20), model("c", 5) | {"cache": "read"}),
        *({"event": "compaction", "span_id": "top"}, model("top", 30), span("s", "scorers"), model("s", 999)),
    ]
    Path("log.json").write_text(
        json.dumps({"samples": [{"epoch": 1, "events": events, "attachments": {"x": "So."}}]}, indent=1)
    )
    parent, child = read_log("log.json").agents
    assert (totals("log.json"), parent.compactions) == ((3, 150, 3, 1, 0, 1, 1), [0.3])
    assert [(h.brief_size, h.report_size, h.child_id) for h in parent.handoffs] == [(4, 3, child.id)]


def test_items():
    listed = b"1. [Santa Claus (horse) - Wikipedia](https://en.example.org/wiki/Santa_Claus_(horse))\n"
    (item,) = items_in_result("web", listed, b"which horse")
    assert item.title_words == {b"santa", b"claus"}
    assert ItemIndex([item]).named_in(b"(see http://en.example.org/wiki/Santa_Claus_%28horse%29/).") == {item.key}
    files = ItemIndex(items_in_result("files", b"Found 3\n./a/x.go:1:y.Z()\nb/x.go\nREADME.md\n12:os.Exit\nv1.2", b""))
    assert list(files.rank) == [b"a/x.go", b"b/x.go", b"README.md"]
    assert [files.named_in(text) for text in (b"/r/a/x.go", b"In x.go.", b"c/x.go")] == [
        {b"a/x.go"},
        {b"b/x.go"},
        set(),
    ]


KEYS = "type sessionId message content usage payload info role tool_calls spanId attributes steps schema_version"
KEYS += " epoch events id output"
WORDS = "assistant user session_meta token_count response_item function_call ATIF-v1 tool_use model tool"
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5),
    max_leaves=15,
)


@settings(suppress_health_check=list(HealthCheck))
@given(st.sampled_from([[], SESSION[:2], [{"type": "session_meta", "payload": {}}]]), st.lists(VALUES, max_size=4))
def test_any_json_is_read_or_named(opening, rows):
    log = read_log(write_rows("any.jsonl", [*opening, *rows]))
    assert log.broken_count <= 15 * len(rows)
