"""Tool errors and subagents' reports in Codex's rollouts, in each layout that Codex writes."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import thinkroom
from tests.support.data import write_rows
from thinkroom.agents.readers import read_log

BRIEF = "List the parsers."
REPORT = "They are in lib/parse.py."


def row(row_type, **payload):
    return {"type": row_type, "payload": payload}


def call(call_id, tool, **arguments):
    return row("response_item", type="function_call", call_id=call_id, name=tool, arguments=json.dumps(arguments))


def output(call_id, text):
    return row("response_item", type="function_call_output", call_id=call_id, output=text)


def event(event_type, **fields):
    return row("event_msg", type=event_type, **fields)


def item(item_type, item_id="exec-1", **fields):
    return event("item_completed", item={"type": item_type, "id": item_id, **fields})


def command(item_id="exec-1", **fields):
    return item("CommandExecution", item_id, **{"status": "failed", "exit_code": 3, **fields})


def script(call_id, *events, state="completed", printed=""):
    blocks = [{"type": "input_text", "text": text} for text in (f"Script {state}\nOutput:\n", printed)]
    start = row("response_item", type="custom_tool_call", call_id=call_id, name="exec", input="await go()")
    return [start, *events, row("response_item", type="custom_tool_call_output", call_id=call_id, output=blocks)]


def said(text):
    return row("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}])


def started(call_id="s", thread="kid", path="/root/a"):
    return item("SubAgentActivity", call_id, kind="started", agent_thread_id=thread, agent_path=path)


def spawn(call_id="s", thread="kid", path="/root/a", brief=BRIEF):
    return [
        call(call_id, "spawn_agent", task_name="a", message=brief),
        started(call_id, thread, path),
        output(call_id, json.dumps({"task_name": path})),
    ]


def envelope(text, kind="FINAL_ANSWER"):
    return f"Message Type: {kind}\nTask name: /root\nSender: /root/a\nPayload:\n{text}"


def mail(text, kind="FINAL_ANSWER", author="/root/a", encrypted=False):
    content = [{"type": "input_text", "text": envelope(text, kind)}]
    if encrypted:
        content.append({"type": "encrypted_content", "encrypted_content": "opaque"})
    return row("response_item", type="agent_message", author=author, content=content)


def write_thread(rows, thread="top", **description):
    return write_rows(f"{thread}.jsonl", [row("session_meta", id=thread, **description), *rows])


def read(rows, **description):
    log = read_log(write_thread(rows, **description))
    assert log.broken_count == 0
    return log.agents[0]


def errors(rows):
    agent = read(rows)
    assert agent.errors <= agent.results_with_status
    return agent.errors, agent.refusals


def handoffs(rows):
    return [(handoff.child_id, handoff.brief_size, handoff.report_size) for handoff in read(rows).handoffs]


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda id_: command(id_), (1, 0)),
        (lambda id_: command(id_, status="completed"), (1, 0)),
        (lambda id_: command(id_, exit_code=None), (1, 0)),
        (lambda id_: command(id_, status="completed", exit_code=0), (0, 0)),
        (lambda id_: command(id_, status="declined", exit_code=-1), (1, 1)),
        (lambda id_: command(id_, source="user_shell"), (0, 0)),
        (lambda id_: item("FileChange", id_, status="failed"), (1, 0)),
        (lambda id_: item("FileChange", id_, status="declined"), (1, 1)),
        (lambda id_: item("FileChange", id_), (0, 0)),
        (lambda id_: item("McpToolCall", id_, status="failed", error={"message": "No route"}), (1, 0)),
        (lambda id_: item("McpToolCall", id_, error={"message": "user cancelled MCP tool call"}), (1, 1)),
        (lambda id_: item("McpToolCall", id_, status="completed", result={"isError": True}), (1, 0)),
        (lambda id_: item("McpToolCall", id_, status="completed", result={"content": []}), (0, 0)),
        (lambda id_: item("DynamicToolCall", id_, status="completed", success=False), (1, 0)),
        (lambda id_: item("CollabAgentToolCall", id_, tool="send_input", status="failed"), (1, 0)),
        (lambda id_: item("Extension", id_, status="failed", result=""), (1, 0)),
        (lambda id_: item("Reasoning", id_, status="failed"), (0, 0)),
        (lambda id_: event("patch_apply_end", call_id=id_, success=False), (1, 0)),
        (lambda id_: event("mcp_tool_call_end", call_id=id_, result={"Err": "No route"}), (1, 0)),
        (lambda id_: event("mcp_tool_call_end", call_id=id_, result={"Ok": {"isError": True}}), (1, 0)),
        (lambda id_: event("mcp_tool_call_end", call_id=id_, result={"Ok": {"isError": False}}), (0, 0)),
    ],
)
def test_an_event_decides_for_a_script_and_for_a_direct_call_on_either_side_of_its_result(make, expected):
    assert errors(script("c", make("exec-1"))) == expected
    assert errors([*script("c"), make("exec-1")]) == expected
    assert errors([call("c", "tool"), make("c"), output("c", "Text")]) == expected
    assert errors([call("c", "tool"), output("c", "Text"), make("c")]) == expected


EXITED = "Process exited with code 3\nOutput:\n"
RUNNING = [call("c", "exec_command"), output("c", "Process running with session ID 7\nOutput:\n")]
POLL = [call("p", "write_stdin", session_id=7), output("p", EXITED)]
PRINTED = '{"chunk_id":"ab","wall_time_seconds":0.1,"exit_code":3,"output":""}'


@pytest.mark.parametrize(
    "rows",
    [
        [call("c", "exec_command"), command("c"), event("exec_command_end", call_id="c"), output("c", EXITED)],
        [call("c", "exec_command"), command("other"), output("c", EXITED)],
        [*RUNNING, command("c"), *POLL],
        [*RUNNING, *POLL, command("c", process_id="7")],
        [*RUNNING, command("c")],
        [*RUNNING, event("exec_command_end", call_id="c", exit_code=3), *POLL],
        [*script("c"), command(process_id="7"), *POLL],
        [*script("c"), *POLL, command(process_id="7")],
        [*script("c"), command(), *script("d", printed=PRINTED)],
        [*script("c", command()), *script("d", event("exec_command_end", call_id="exec-1", exit_code=3))],
        [*script("c", command()), *script("d")],
        [
            *script("c", state="running with cell ID 4"),
            command(),
            call("w", "wait", cell_id="4"),
            output("w", "Script failed\nOutput:\n"),
        ],
        script("c", command(), state="failed"),
        script("c", command(), command("exec-2")),
        script("c", state="failed"),
        script("c", printed=PRINTED),
        script("c", command())[:-1],
    ],
)
def test_a_call_fails_once_however_often_the_log_says_so(rows):
    assert errors(rows) == (1, 0)


def test_separate_failures_count_separately():
    assert errors([*script("c", command()), *script("d", command("exec-2"))]) == (2, 0)
    first, second = script("c", command()), script("d", command("exec-2"))
    assert errors([row for pair in zip(first, second, strict=True) for row in pair]) == (2, 0)
    assert errors([call("c", "shell"), output("c", EXITED)] * 2) == (2, 0)
    assert errors([*RUNNING, *POLL] * 2) == (2, 0)


def test_quoted_failures_are_none_and_refusals_are_told_apart():
    assert errors(script("c", printed=f"Script failed\n{EXITED}")) == (0, 0)
    assert errors(script("c", command(status="declined"), state="failed")) == (1, 1)
    assert errors([call("c", "shell"), command("c"), output("c", "aborted by user after 3.0s")]) == (1, 1)


@pytest.mark.parametrize("number", [int, float, str])
def test_a_fork_leaves_out_its_parents_events(number):
    rows = [*script("c", command()), *spawn(), mail(REPORT), *script("d")]
    numbered = [one | {"ordinal": number(ordinal)} for ordinal, one in enumerate(rows, 1)]
    agent = read(numbered, subagent_history_start_ordinal=8)
    assert (agent.tool_calls, agent.errors, agent.handoffs) == (1, 0, [])


NOTIFICATION = "<subagent_notification>" + json.dumps({"agent_path": "/root/a", "status": {"completed": REPORT}})


@pytest.mark.parametrize(
    "delivery",
    [
        [mail(REPORT)],
        [row("inter_agent_communication", author="/root/a", content=envelope(REPORT))],
        [said(json.dumps({"author": "/root/a", "recipient": "/root", "content": NOTIFICATION, "trigger_turn": False}))],
        [mail("Half done.", "MESSAGE"), mail("", "MESSAGE", encrypted=True), mail(REPORT)],
        [mail("From below.", author="/root/a/b"), mail(REPORT)],
        [mail("Agent errored: no quota"), mail(REPORT)],
        [
            mail(REPORT),
            call("f", "followup_task", target="a", message="More."),
            item("SubAgentActivity", "f", kind="interacted", agent_thread_id="kid", agent_path="/root/a"),
            output("f", ""),
            mail("No more."),
        ],
    ],
)
def test_the_report_is_the_first_final_answer(delivery):
    assert handoffs([*spawn(), *delivery]) == [("kid", len(BRIEF), len(REPORT))]


def test_each_way_to_start_a_subagent():
    start, _, answer = spawn()
    legacy = event("sub_agent_activity", event_id="s", kind="started", agent_thread_id="kid", agent_path="/root/a")
    whole = [("kid", len(BRIEF), len(REPORT))]
    assert handoffs([start, legacy, answer, started(), mail(REPORT)]) == whole
    assert handoffs([start, answer, mail(REPORT)]) == [(None, len(BRIEF), len(REPORT))]
    assert handoffs([*script("c", started("exec-1")), mail(REPORT)]) == [("kid", None, len(REPORT))]

    fields = {"tool": "spawn_agent", "prompt": BRIEF, "receiver_thread_ids": ["kid"]}
    waited = item("CollabAgentToolCall", "exec-2", tool="wait", agents_states={"kid": {"completed": REPORT}})
    assert handoffs(script("c", item("CollabAgentToolCall", **fields), waited)) == whole
    direct = [start, item("CollabAgentToolCall", "s", **fields), output("s", '{"agent_id": "kid"}')]
    status = json.dumps({"status": {"kid": {"completed": REPORT}}})
    assert handoffs([*direct, call("w", "wait_agent"), output("w", status)]) == whole


def test_a_spawn_that_fails_is_an_error_and_no_delegation():
    rows = [call("s", "spawn_agent", message=BRIEF), output("s", "That name is taken.")]
    assert (errors(rows), handoffs(rows)) == ((1, 0), [])


def test_what_is_encrypted_or_missing_has_no_size():
    assert handoffs([*spawn(brief="gAAAAABxyz"), mail(REPORT)]) == [("kid", None, len(REPORT))]
    for delivery in ([mail("", encrypted=True), mail("A later answer.")], [mail("")], [mail("Agent shut down.")]):
        assert handoffs([*spawn(), *delivery]) == [("kid", len(BRIEF), None)]


def test_reports_find_their_handoffs_out_of_order_and_when_a_path_is_used_again():
    rows = [*spawn(), *spawn("t", "two", "/root/b"), mail("22", author="/root/b"), mail("1")]
    rows += [*spawn("u", "three"), mail("333")]
    assert [(child, size) for child, _, size in handoffs(rows)] == [("kid", 1), ("two", 2), ("three", 3)]


def test_nested_agents_make_one_run_and_a_task_begins_a_turn():
    def below(parent):
        return {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}

    write_thread([*spawn(), mail(REPORT), call("r", "shell", cmd="cat lib/parse.py")])
    write_thread([*spawn("s", "leaf", "/root/a/b"), mail(REPORT, author="/root/a/b")], "kid", source=below("top"))
    write_thread([said("One."), mail("Again.", "NEW_TASK"), said("Two.")], "leaf", source=below("kid"))
    found = thinkroom.audit(".")
    assert (found.runs, found.totals.delegations, found.totals.model_calls) == (1, 2, 5)
    assert "2 briefs with reports" in found.estimates["delegation_size"].basis
    assert read_log("top.jsonl").agents[0].handoffs[0].used == [b"lib/parse.py"]


def test_the_shared_cases(shared_data):
    folder = shared_data.parent / "cases/files"
    if not (folder / "codex_v2_report").is_dir():
        pytest.skip("the made-up Codex cases are absent: they belong in cases/files, beside the data sets")
    assert thinkroom.audit([folder / "codex_exec_errors"]).totals.tool_errors == 1
    assert thinkroom.audit([folder / "codex_v2_report"]).estimates["delegation_size"].basis.startswith("6 briefs")


FIELDS = "id status result error exit_code process_id source tool prompt receiver_thread_ids agents_states kind"
FIELDS += " agent_thread_id agent_path author content item message Ok completed"
TYPES = "CommandExecution McpToolCall mcp_tool_call_end CollabAgentToolCall SubAgentActivity agent_message"
ODD_VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["s", "failed", "started", "spawn_agent", "/root/a", envelope("")]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=2),
    max_leaves=4,
)


@settings(suppress_health_check=list(HealthCheck), max_examples=50, deadline=None)
@given(st.sampled_from(TYPES.split()), st.dictionaries(st.sampled_from(FIELDS.split()), ODD_VALUES, max_size=6))
def test_a_malformed_record_costs_no_more_than_its_line(record_type, fields):
    record = fields | {"type": record_type}
    odd = [event("item_completed", item=record), row("event_msg", **record), row("response_item", **record)]
    log = read_log(write_thread([*script("c", *odd), *spawn("t", "two", "/root/b"), mail(REPORT, author="/root/b")]))
    assert log.broken_count <= len(odd)
    assert log.agents[0].handoffs[-1].report_size == len(REPORT)
