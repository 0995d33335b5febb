"""Which strings `lint` takes for prompts, and what it suggests."""

import pytest

from thinkroom.checks.lint.rules import lint_source
from thinkroom.checks.lint.source import SourceFile

RECORD = "Current dose: 15 mg\nPrevious dose: 10 mg\n"
ASK = "Fall back to the previous dose."


def found(text, name="p.txt"):
    return lint_source(SourceFile(name, text))


NO_PROMPTS = {
    "docstrings.py": '"""ASK"""\nclass A:\n    """ASK"""\n    prompt = 1\n    """ASK"""\n    def ask(self): "ASK"',
    "raised.py": 'def f(prompt):\n    assert prompt, "ASK"\n    raise Oops(f"{prompt}: " + "ASK".strip())',
    "raised_prompt_error.py": 'raise PromptRejected("ASK")',
    "raised_later.py": 'def f():\n    text = "ASK"\n    raise Oops(text)\ndef g(text):\n    ask(text)',
    "error_class.py": 'class UndoError(Exception):\n    def __init__(self):\n        super().__init__("ASK")',
    "logs.py": 'log.info("ASK"); self._logger.bind(a=1).success("ASK"); warn("ASK"); out.print(content="ASK")',
    "help.py": 'p.add_argument("--prompt", help="ASK"); Parser(description="ASK"); USAGE_TEXT = "ASK"  # ASK',
    "people.py": 'input("ASK"); click.prompt("ASK"); Prompt.ask("ASK")',
    "tests.py": '@pytest.mark.parametrize("a", ["ASK"])\ndef test_a(a):\n    b = "ASK"',
    "defaults.py": 'def f(prompt, hint="ASK", *, error_message="ASK"): return prompt == "ASK"',
    "reports.py": 'a = "Fell back to the previous dose."; b = ["Restore the previous dose"]',
    "a.json": '{"errors": {"dose": ["ASK"]}, "tools": [{"description": "ASK"}]}',
    "a.yaml": "# ASK\nsteps:\n  - name: ASK\n    help:\n      - ASK",
    "a.toml": "# ASK\n[project]\ndescription = \"ASK\"\n[errors.dose]\nlow = '''\nASK'''",
    "a.j2": "{# a\nASK #}",
    "a.hbs": "{{! ASK }} {{!-- {{a}} ASK --}}",
    "a.md": "<!-- ASK -->",
}


@pytest.mark.parametrize("name", NO_PROMPTS)
def test_what_is_no_prompt_is_not_linted(name):
    assert found(NO_PROMPTS[name].replace("ASK", ASK), name) == []


PROMPTS = {
    "named.py": 'ERROR_PROMPT = "TEXT"',
    "nested.py": 'def test_a():\n    print(llm.invoke("TEXT"))',
    "chat.py": 'rows = [{"role": "user", "content": "TEXT"}]',
    "sent_later.py": 'def f():\n    hint = "TEXT"\n    log.debug(hint)\n    ask(hint)',
    "built.py": 'def build_prompt():\n    parts.append("TEXT")',
    "default.py": 'def f(a, system="TEXT", b=1): ...',
    "task.py": 'Task(description="TEXT")',
    "signature.py": 'class Dose(dspy.Signature):\n    """TEXT"""',
    "a.json": '{"help": {"a": 1}, "prompts": ["TEXT"]}',
    "tasks.yaml": "dose:\n  description: TEXT",
    "a.toml": 'name = "a # b"\n[agent]\ninstructions = """\n"So" \\\n  TEXT"""',
    "a.j2": "{# a #}TEXT {# b",
}


@pytest.mark.parametrize("name", PROMPTS)
def test_a_prompt_is_known_by_its_place_though_it_gives_no_order(name):
    before = PROMPTS[name].partition("TEXT")[0] + "She goes back to the "
    [finding] = found(PROMPTS[name].replace("TEXT", "She goes back to the previous dose."), name)
    assert (finding.line, finding.column) == (before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1)


def test_labels_come_only_from_what_the_model_reads_with_the_phrase():
    others = f"log.info({RECORD!r})\nOTHER_PROMPT = {RECORD + 'Check the record.'!r}\n"
    assert [f.severity for f in found(f"{others}PROMPT = {ASK!r}", "a.py")] == ["warning"]
    assert [f.severity for f in found(f"record = {RECORD!r}\nPROMPT = {ASK!r}", "a.py")] == ["error"]


@pytest.mark.parametrize(
    "text",
    [
        "Add to the previous summary, making it longer.\nCurrent summary: {a}\nNew lines: {b}\nNew summary:",
        "Previous summary: {a}\nUpdate the notes, then extend the previous summary.\nCurrent summary:",
        "Previous summary: {a}\nCurrent summary: {b}\nRevise the previous summary.",
        "Summary: {text}\nReview the previous summary.",
        "Original price: {current_price}\nSay whether the original price was fair.",
        "Old price: {a}\nNew price: {b}\nSay why the old price was too low.",
        RECORD + "Compare the current dose with the previous dose.",
    ],
)
def test_a_phrase_that_only_points_at_what_the_prompt_supplies_is_quiet(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "expression", "example"),
    [
        ("Go back to the previous dose using the pump.", "previous dose", "the dose in effect just before this change"),
        ("Restore the original settings exactly.", "original settings", "the settings in effect on 2 May"),
        (RECORD + "Revert to the previous one.", "previous one", "the value in effect just before this change"),
        ("Revert to the old analysis quickly.", "old analysis", "the value in effect just before this change"),
        ("Check the previous summary returning a list.", "previous summary", "the writer's summary from round 1"),
        ("Build on what the last agent found.", "last agent", "the writer"),
        ("The judge objects. Defend your replies.", "your replies", "the writer's replies"),
    ],
)
def test_a_suggestion_can_be_put_in_place_of_the_phrase(text, expression, example):
    [finding] = found(text)
    assert (finding.expression, finding.suggestion.split('"')[1]) == (expression, example)
    assert found(text.replace(f"the {expression}", expression).replace(expression, example)) == []
