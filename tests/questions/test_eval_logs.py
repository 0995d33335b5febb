"""Logs that Inspect AI and lm-evaluation-harness wrote: see written/make.py."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from thinkroom.core.errors import InputError
from thinkroom.questions import limits, read_questions
from thinkroom.unpack import member

WRITTEN = Path(__file__).parent / "written"
quick = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {info.filename: json.loads(member(archive, info, 10**8)) for info in archive.infolist()}


def deflated(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in parts.items():
            archive.writestr(name, json.dumps(value))
    return data.getvalue()


def totals(questions):
    samples = [(q.recording.input_tokens, count) for q in questions for count in q.recording.tokens if count]
    return tuple(map(sum, zip(*samples, strict=True)))


def reported(header):
    (usage,) = header["stats"]["model_usage"].values()
    accuracy = header["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    return accuracy, usage["input_tokens"], usage["output_tokens"]


@pytest.fixture
def result(cli):
    def result(*args):
        code, out, err = cli(*args, "--json")
        assert code == 0, err
        return json.loads(out)

    return result


@pytest.fixture(scope="module")
def sample():
    return members(WRITTEN / "judged.eval")["samples/2_epoch_1.json"]


@pytest.fixture
def one(read, sample):
    return lambda **changes: read(deflated({"header.json": {}, "samples/a.json": sample | changes}), "a.eval")[0]


@pytest.mark.parametrize(("name", "judge"), [("choices.eval", (0, 0)), ("judged.eval", (9 * 5000, 9 * 1000))])
def test_accuracy_and_tokens_are_inspects_without_the_judges(result, name, judge):
    accuracy, read, written = reported(members(WRITTEN / name)["header.json"])
    assert totals(read_questions(WRITTEN / name)) == (read - judge[0], written - judge[1])
    (single,) = result("plan", WRITTEN / name, "--strategy", "single")["candidates"]
    assert single["accuracy"] == pytest.approx(accuracy)
    assert single["tokens"] == pytest.approx((read + written - sum(judge)) / 9)


def test_every_container_gives_the_same_samples_and_keeps_errors(read):
    parts = members(WRITTEN / "sums.eval")
    zstandard, *others = (
        read_questions(WRITTEN / "sums.eval"),
        read_questions(WRITTEN / "sums.json.gz"),
        read(deflated(dict(reversed(parts.items()))), "old.eval"),
    )
    for other in others:
        assert [(q.id, q.text, q.gold, q.recording) for q in other] == [
            (q.id, q.text, q.gold, q.recording) for q in zstandard
        ]
    assert totals(zstandard) == reported(parts["header.json"])[1:]
    assert [q.recording.answers for q in zstandard] == [["5", "5", None], ["18", "17", "18"], ["12", None, "12"]]
    assert [q.recording.finish_reasons[1:] for q in zstandard[::2]] == [["stop", "max_tokens"], ["failed", "stop"]]
    assert zstandard[2].recording.tokens == [36, None, 38]


def test_logs_run_and_compare_with_no_flags(result):
    assert result("run", WRITTEN / "sums.eval", "--strategy", "vote:n=3")["outcomes"]["right"] == 2
    assert result("compare", WRITTEN / "sums.eval", WRITTEN / "judged.eval")["questions_used"] == 3


def test_replies_can_be_graded_afresh():
    recording = read_questions(WRITTEN / "sums.eval", {"prediction": ""})[0].recording
    assert recording.answers is None
    assert recording.texts[0].endswith("The answer is 5")


def test_attachments_blocks_and_chats(one):
    content = [{"type": "reasoning", "reasoning": "Answer: 1"}, {"type": "text", "text": "attachment://b"}]
    question = one(
        input=[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "attachment://a"}],
        output={"choices": [{"message": {"content": content}}]},
        scores={"judge": {"value": float("nan")}},
        attachments={"a": "Why?", "b": "Answer: 9"},
    )
    assert (question.text, question.recording.texts, question.recording.answers) == ("Why?", ["Answer: 9"], ["9"])


def test_any_accepted_target_is_right_and_several_options_are_a_set(one):
    question = one(target=["Rome", "Roma"], scores={"match": {"value": "C", "answer": "Roma"}})
    assert (question.gold, question.recording.answers) == ("Rome", ["Rome"])
    assert one(target=["B", "A"], choices=["x", "y"]).gold == "A, B"


@pytest.mark.parametrize(("total", "counts"), [(15, (10, 5)), (115, (110, 5)), (118, (110, 8))])
def test_cache_and_reasoning_count_once(one, total, counts):
    usage = {"input_tokens": 10, "output_tokens": 5, "input_tokens_cache_read": 100, "reasoning_tokens": 3}
    call = {"event": "model", "output": {"usage": usage | {"total_tokens": total}}}
    assert totals([one(events=[call, {"event": "step", "type": "scorer", "action": "begin"}, call])]) == counts
    assert one(events=[call, {"event": "model", "output": {}}]).recording.tokens is None


def test_limits_and_empty_logs(read, monkeypatch):
    with pytest.raises(InputError, match="no samples"):
        read(deflated({"header.json": {}}), "a.eval")
    with pytest.raises(InputError, match="no xlsx workbook or Inspect log"):
        read(deflated({"a.txt": {}}), "a.zip")
    monkeypatch.setattr(limits, "LOG_BYTES", 50_000)
    with pytest.raises(InputError, match="once decompressed"):
        read_questions(WRITTEN / "sums.eval")


def test_real_inspect_logs_match_their_own_totals(shared_data):
    for path in shared_data.glob("traces/inspect/*/*.eval"):
        questions, header = read_questions(path), members(path)["header.json"]
        if header["stats"].get("model_usage"):
            right = [answer == q.gold for q in questions for answer in q.recording.answers]
            assert (sum(right) / len(right), *totals(questions)) == pytest.approx(reported(header))


@pytest.mark.parametrize(("metric", "strategy"), [("first", "single"), ("vote", "vote:n=3")])
def test_the_harness_filters_agree_with_our_strategies(result, metric, strategy):
    path = WRITTEN / "samples_sums.jsonl"
    scores = [row["exact_match"] for row in map(json.loads, path.read_text().splitlines()) if row["filter"] == metric]
    run = result("run", path, "--strategy", strategy)
    assert (run["questions"], run["accuracy"], run["tokens"]) == (3, pytest.approx(sum(scores) / 3), None)
    assert [len(q.recording) for q in read_questions(path)] == [3, 3, 3]


def test_older_and_unusable_harness_logs(read):
    row = {"doc_id": 0, "target": "['4']", "arguments": [["Sum?", {"until": []}]], "resps": [["4", "5"]]}
    (question,) = read(json.dumps([row]), "old.json")
    assert (question.text, question.gold, question.recording.texts) == ("Sum?", "4", ["4", "5"])
    assert read(json.dumps([row | {"target": "['4', 'four']"}]), "old.json")[0].golds == ("4", "four")
    for rows, message in [
        ([row, row | {"resps": [["6"]]}], r"row 2.*also in row 1"),
        ([row | {"arguments": [["Sum?"]], "resps": [["-3.5"]]}], "log-likelihoods"),
    ]:
        with pytest.raises(InputError, match=message):
            read(json.dumps(rows), "old.json")
    with pytest.raises(InputError, match=r"row 1.*log-likelihoods.*generate_until"):
        read_questions(WRITTEN / "samples_likelihood.jsonl")


odd = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.sampled_from(["", "C", "[{", "model", "attachment://x"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["value", "event", "output", "usage", "role", "content"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@quick
@given(st.sampled_from(["id", "epoch", "input", "target", "choices", "output", "scores", "events", "error"]), odd)
def test_any_inspect_sample_is_read_or_refused(one, key, value):
    try:
        assert one(**{key: value}).recording
    except InputError as error:
        assert "a.eval" in str(error)


@quick
@given(st.sampled_from(["doc_id", "target", "arguments", "resps"]), odd)
def test_any_harness_row_is_read_or_refused(read, key, value):
    row = json.loads((WRITTEN / "samples_sums.jsonl").read_text().partition("\n")[0])
    try:
        assert read(json.dumps([row | {key: value}]), "s.json")[0].recording
    except InputError as error:
        assert "s.json" in str(error)


@quick
@given(st.sampled_from(["sums.eval", "sums.json.gz"]), st.integers(1, 2000), st.binary(max_size=3), st.booleans())
def test_a_damaged_log_is_read_or_refused(read, name, offset, noise, near_end):
    data = (WRITTEN / name).read_bytes()
    data = gzip.decompress(data) if name.endswith(".gz") else data
    offset = len(data) - offset if near_end else offset * len(data) // 2001
    try:
        read(data[:offset] + noise + data[offset + max(1, len(noise)) :], "damaged.log")
    except InputError as error:
        assert "damaged.log" in str(error)
