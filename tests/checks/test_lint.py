import json
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import thinkroom
from benchmarks import lint as benchmark
from thinkroom.checks.lint import limits

ROOT = Path(__file__).parents[2]
RECORD = "Current dose: 15 mg\nPrevious dose: 10 mg\n"
ASK = "Fall back to the previous dose."


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def found(text, name="p.txt", encoding="utf-8"):
    return thinkroom.lint(write(name, text, encoding)).findings


@pytest.mark.parametrize(
    "labels",
    [
        RECORD,
        "Previous dose: 10 mg",
        "- **Current dose:** 15",
        "{previous_dose}",
        "{{ patient.prevDose | round }}",
        "{{ row['previous_dose'] }}",
        "${PREVIOUS_DOSE}",
        '{"previous_dose": 10}',
        "<previous_dose>10</previous_dose>",
        "| Drug | Previous dose |",
        "Dose (previous): 10",
        "Current: 15, Previous: 10",
    ],
)
def test_a_competing_label_is_an_error(labels):
    [finding] = found(f"{ASK}\n{labels}")
    assert (finding.line, finding.column, finding.expression, finding.severity) == (1, 18, "previous dose", "error")
    assert "(line 2)" in finding.message


@pytest.mark.parametrize(
    ("text", "expression"),
    [
        (ASK, "previous dose"),
        ("Change the price, then report the current price.", "current price"),
        ("Review the latest draft.", "latest draft"),
        ("Restore the original settings.", "original settings"),
        ("The grader disagrees. Defend your answer.", "your answer"),
        ("Tell the next agent to save it here.", "here"),
    ],
)
def test_a_shift_without_a_label_is_a_warning(text, expression):
    assert [(f.expression, f.severity) for f in found(text)] == [(expression, "warning")]


@pytest.mark.parametrize(
    "text",
    [
        RECORD,
        RECORD + "Fall back to the dose in effect just before this change.",
        RECORD + "Fall back to the previous dose (15 mg).",
        RECORD + "Fall back to the previous dose of 15 mg.",
        RECORD + "Fall back to the previous dose, {dose}.",
        RECORD + "Fall back to the previous dose, i.e. the one given today.",
        RECORD + 'Fall back to the value labelled "Current dose".',
        RECORD + "Fall back to the Previous dose field.",
        RECORD + ASK + ' "Previous dose" means 15 mg.',
        "Here is your task. Read the current directory, then go on to the next step. Check your answer.",
        "Current date: {date}\nUse the current date in the header.",
        "Previous answer: {answer}\nReview the previous answer.",
        "Never revert existing changes.",
    ],
)
def test_pinned_phrases_and_ordinary_prose_are_quiet(text):
    assert found(text) == []


SOURCES = {
    "a.md": "# Dosé 😀\n\n{previous_dose}\n\tFall back to the @previous\ndose.\n",
    "a.json": '[{"previous_dose": 1},\n {"content": "\\"\\u00e9\\ud83d\\ude00\\"\\nBack to the\\n@previous dose"}]',
    "b.json": '{"current_dose": 1, "t": "Fall back to the @\\u0070revious dose"}',
    "a.jsonl": '{"t": "Hello"}\n\n{"t": "Previous dose: 1\\nFall back to the @previous dose"}\n',
    "a.yaml": "previous_dose: 1\nt: &a !!str |- # the old dose\n  é\n\n  Fall back to the @previous dose\nu: *a\n",
    "b.yaml": "- >\n  Previous dose: 1\n\n  Fall back to the\n  @previous\n  dose\n",
    "c.yaml": "a: 'it''s {previous_dose}'\nb: \"\\x41\\tFall back \\\n   to the @previous dose\"\n",
    "a.py": 'é = ("😀 {previous_dose}\\n" "Fall back "  # it\'s "so"\n  r\'to the \' f"@previous dose. {é:>{9}}")\n',
    "b.py": 'é = "é"; p = f"""{{é}} {row["previous_dose"]}\\N{BULLET}\\\n Fall back to the @previous dose"""\n',
    "c.py": 'p = "Was " + previous_dose + ". Fall back to " + "the @previous dose"\n',
    "d.py": 'row = {"previous_dose": 1}\nask("é", f"\\101 Fall back to the @previous dose")\n',
}


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_places_are_those_of_the_source(name, encoding, end):
    before = SOURCES[name].partition("@")[0]
    [finding] = found(SOURCES[name].replace("@", "").replace("\n", end), name, encoding)
    assert (finding.line, finding.column) == (before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1)
    assert finding.severity == "error"


def test_rows_do_not_share_labels():
    assert [f.severity for f in found(f'{{"previous_dose": 1}}\n{{"t": "{ASK}"}}', "a.jsonl")] == ["warning"]


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("a.md", f"{ASK} <!-- thinkroom: ignore -->\n{ASK}", [2]),
        ("a.j2", f"{ASK}\n{ASK} {{# thinkroom: ignore #}}", [1]),
        ("a.jsonl", f'{{"t": "{ASK}", "note": "thinkroom: ignore"}}\n{{"t": "{ASK}"}}', [2]),
        ("a.yaml", f"a: |\n  {ASK} thinkroom: ignore\n  {ASK}\n", [3]),
        ("a.yaml", f"a: | # thinkroom: ignore\n  {ASK}\n  {ASK}\nb: {ASK}", [4]),
        ("a.py", f'a = """\n{ASK} thinkroom: ignore\n{ASK}\n"""', [3]),
        ("a.py", f'a = """\n{ASK}\n{ASK}\n"""  # thinkroom: ignore\nb = "{ASK}"', [5]),
    ],
)
def test_the_marker_silences(name, text, lines):
    assert [finding.line for finding in found(text, name)] == lines


def test_a_walk_skips_what_is_no_prompt_and_warns_of_bad_files():
    for name in ("a.txt", "in/b.md", ".git/c.txt", "node_modules/d.txt", "env/e.txt", "env/pyvenv.cfg"):
        write(f"top/{name}", ASK)
    write("top/binary", "\0\0\1\2" + ASK)
    for name in ("README.md", "CHANGELOG", "docs/undo.md", "locales/en.txt"):
        write(f"top/{name}", ASK)
    write("top/deploy", f"#!/bin/sh\n# {ASK}")
    write("top/bad.json", "{")
    result = thinkroom.lint(["top", Path("top/a.txt")])
    assert (result.files, [Path(f.path).name for f in result.findings]) == (2, ["a.txt", "b.md"])
    assert len(result.warnings) == 1 and "bad.json, line 1" in result.warnings[0]
    assert len(thinkroom.lint(["top/README.md", "top/docs"]).findings) == 2


BAD = {
    "a.json": ('{\n"a": }', "line 2: the JSON"),
    "a.jsonl": ('{}\n{"a": 1\n{}', "line 2: the JSON"),
    "a.yaml": ("a: 1\nb: c: d", "line 2: the YAML"),
    "b.yaml": ('a: "\\UFFFFFFFF"', "line 1: the YAML"),
    "a.py": ("a = 1\nb = (", "line 2: the Python"),
    "a.png": ("\x01\0\0\0", "binary"),
    "deep.json": ("[" * 100_000, "64 levels"),
    "deep.yaml": ("[" * 100_000, "64 levels"),
    "deep.py": ("1" + "+1" * 100_000, "nested too deeply"),
    "big.txt": ("a" * (limits.FILE_BYTES + 1), "4 MiB"),
    "dense.txt": ("here " * (limits.DEICTIC_WORDS + 1), "20,000 words"),
    "big.yaml": ("a" * (limits.PARSED_CHARACTERS + 1), "500,000 characters"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_one_line_and_exit_2(cli, name):
    text, cause = BAD[name]
    code, out, err = cli("lint", write(name, text))
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert name in err and cause in err


def test_the_command(cli):
    name = write("a\x1b[2J\n" + "b" * 150 + ".txt", RECORD + ASK)
    code, out, _ = cli("lint", name)
    line, summary = out.splitlines()
    assert code == 1 and ".txt:3:18: error: " in line and "just before this change" in line and "\x1b" not in out
    assert summary.startswith("Found 1 error and 0 warnings in 1 file.")
    code, out, _ = cli("lint", name, "--json")
    assert (code, json.loads(out)["findings"][0]["path"]) == (1, name)
    assert cli("lint", ROOT / "examples/prompts/pinned.txt")[0] == 0
    assert cli("lint", "absent.txt")[0] == 2


def test_aliases_are_not_expanded():
    laughs = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(40))
    assert len(found(f"a0: &a0 {ASK}\n{laughs}", "a.yaml")) == 1


@pytest.mark.parametrize("unit", [" ", "a", "\n", "{", "(a", "| ", "* ", "the previous ", "previous_", "\\"])
def test_long_input_is_quick(unit):
    began = time.process_time()
    found(json.dumps("the previous dose" + unit * (20_000 // len(unit))), "a.json")
    assert time.process_time() - began < 2


PIECES = [*"\"'\\{}[]:,#|>&*!-+()f \n\r\t\f\x85é", '"""', "\\u", "\\ud800", "a: ", ASK, RECORD, "your ", "here"]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.binary(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map(lambda p: "".join(p).encode()),
    st.sampled_from([b"", b'"', b'"""']),
    st.sampled_from(["txt", "json", "jsonl", "yaml", "py", "toml", "hbs"]),
)
def test_any_file_gives_a_result_or_an_input_error(data, quote, suffix):
    path = Path(f"any.{suffix}")
    path.write_bytes(quote + data + quote)
    try:
        thinkroom.lint(path).to_dict()
    except thinkroom.InputError as error:
        assert path.name in str(error)


def test_our_own_templates_pass():
    ours = ("strategies/prompts.py", "core/task.py", "checks/steps/procedure.py")
    result = thinkroom.lint([ROOT / "src/thinkroom" / name for name in ours])
    assert (result.files, result.findings) == (3, [])


def test_real_system_prompts_are_quiet(shared_data):
    texts = benchmark.corpus(shared_data / "traces" / "messages")["system prompts"]
    assert texts and not [alarm for text in texts for alarm in benchmark.alarms(text)]
