"""Files as public data sets and other tools really write them."""

import csv
import json
from pathlib import Path

import pytest

import thinkroom
from tests.support.data import write_rows
from thinkroom.questions import read_questions


def write_csv(rows, path="q.csv", **format):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **format).writerows(rows)
    return path


def asked(source, **keywords):
    """Return the first prompt that a file leads to."""
    result = thinkroom.run(source, lambda prompt: "", strategy="single", dry_run=True, ledger=None, **keywords)
    return result.first_request["messages"][-1]["content"]


def run(source, reply=None, strategy="single", **keywords):
    model = None if reply is None else (lambda prompt: reply)
    return thinkroom.run(source, model, strategy=strategy, ledger=None, **keywords)


def test_the_reported_files(shared_cases):
    files = shared_cases / "files"

    def first(name, **columns):
        question = read_questions(files / name, columns)[0]
        return question.text, question.choices, question.gold

    assert run(files / "prediction_is_reply.jsonl").accuracy == 1
    assert run(files / "vote_split.jsonl", strategy="vote:n=5").accuracy == 1
    assert asked(files / "passage_dropped.jsonl").startswith("The ferry leaves")
    assert first("target_scores.json")[1:] == (("Yes", "No"), "A")
    assert run(files / "promptfoo_expected.csv", "It is LIMA.").accuracy == 0.5
    assert first("empty_answer_hides_label.jsonl")[2] == "A"
    assert "\nA. tin\n" in asked(files / "options_lettered.jsonl")
    assert first("nested_stem.jsonl") == first("nested_stem.jsonl", question="question.stem")
    assert first("nested_stem.jsonl")[1:] == (("pond", "oven"), "B")
    assert first("python_list_choices.csv")[1:] == (("tin", "oak", "wool"), "A")
    assert run(files / "chat_input.jsonl", "Yes").accuracy == 1
    assert first("headerless.tsv", question="1", answer="2")[2] == "20"
    with pytest.raises(thinkroom.InputError, match="--column question=1"):
        first("headerless.tsv")


@pytest.mark.parametrize("column", ["passage", "Body", "context", "article", "story"])
def test_a_passage_is_sent_before_its_question(column):
    rows = [{column: "Ann has 3 pens.", "Question": "How many?", "Answer": 3}]
    assert asked(rows).startswith("Ann has 3 pens.\n\nHow many?")
    assert asked(rows, prompt=f"{{question}} [{{{column}}}]") == "How many? [Ann has 3 pens.]"
    assert asked(rows, columns={"passage": ""}).startswith("How many?")


def test_passages_in_other_forms():
    assert asked([{"contexts": ["One.", "Two."], "question": "Q?"}]).startswith("One.\n\nTwo.\n\nQ?")
    assert asked([{"context": "[1] One.", "question": "Q?"}]).startswith("[1] One.\n\nQ?")
    assert asked([{"passage": None, "question": "Q?"}]).startswith("Q?")
    assert asked([{"passage": "One.", "question": "One. Q?"}]).startswith("One. Q?")
    assert asked([{"memo": "One.", "question": "Q?"}], columns={"passage": "memo"}).startswith("One.\n\nQ?")
    rows = [{"passage": text, "question": "How many?", "gold": text, "response": "1"} for text in "1122"]
    assert [len(question.recording) for question in read_questions(rows)] == [2, 2]


def test_a_client_sends_a_passage_as_its_plan_did():
    prompts = set()

    def model(prompt):
        prompts.add(prompt)
        return "Answer: 3"

    plan = thinkroom.plan(
        [{"context": "Ann has 3.", "question": "How many?", "answer": 3}], model, revisions=0, ledger=None
    )
    with thinkroom.Client(plan, model, ledger=None) as client:
        client.answer("How many?", context="Ann has 3.")
    assert len(prompts) == 1


@pytest.mark.parametrize(
    ("reply", "gold"),
    [
        ("Both are closed. So the answer is (B).", "(B)"),
        ("<think>It may be 7.</think>8", "8"),
        ("She buys 3 more, and so she has 8 pens in all.", "8"),
        ("Sort them. So the answer is ant bee cow.", "ant bee cow"),
    ],
)
def test_recorded_answers_that_are_whole_replies(reply, gold):
    assert run([{"input": "Q?", "prediction": reply, "target": gold}]).accuracy == 1
    result = run([{"answers": [reply, reply], "gold": gold}])
    assert (result.accuracy, "replies from 'answers'" in result.how_read[0]) == (1, True)


def test_extracted_answers_stay_as_they_are():
    title = "The Answer Is Blowing in the Wind, and Other Songs"
    rows = [{"answers": [title, "Help"], "gold": title}, {"answers": ["Help", "Jude"], "gold": "Help"}]
    assert run(rows).accuracy == 1
    assert run([{"q": "2 + 2?", "a": "4", "response": "Answer: 4"}]).accuracy == 1


def test_explanations_are_not_golds():
    worked = [{"question": "Q?", "answer": "Two and two make four. The answer is 4."}]
    assert run(worked, "Answer: 4").accuracy == 1
    assert (
        run([{"question": "Q?", "answer": r"Halve it to get $\boxed{\frac{1}{2}}$ of the pie."}], "0.5").accuracy == 1
    )
    assert run([{"question": "Q?", "target": "No. Whales breathe air."}], "Answer: no").accuracy == 1
    beside = [{"question": "Q?", "answer": "She has two pens and buys two more, so 4 in all.", "final_answer": 4}]
    assert read_questions(beside)[0].gold == "4"
    lettered = [{"question": "Q?", "options": ["A)3", "B)4"], "rationale": "Add them.", "correct": "B"}]
    assert read_questions(lettered)[0].gold == "B"
    assert read_questions(lettered, {"answer": "correct"})[0].gold == "B"
    assert run(worked, "4", grader=lambda answer, gold: gold.startswith("Two and two")).accuracy == 1


def test_a_gold_that_says_more_than_yes_gets_a_warning_unless_it_is_a_label():
    result = run([{"question": "Q?", "answer": "Yes, within 30 days."}], "Yes, within 5 years.")
    assert "only the yes or no is graded" in result.warnings[0]
    labelled = run([{"question": "Q?", "answer": gold} for gold in ["Yes, fully", "Yes, in part"] * 3], "Yes, fully")
    assert labelled.accuracy == 0.5
    assert not any("yes or no is graded" in warning for warning in labelled.warnings)


def test_what_may_belong_to_the_question_is_named_where_it_is_left_out():
    assert "left out: 'text'" in run([{"text": "Tom has 3.", "question": "How many?"}], "3").how_read[0]
    result = run([{"input": {"question": "Is it right?", "answer": "4"}, "expected": "yes"}], "Yes")
    assert (result.accuracy, "left out: 'input.answer'" in result.how_read[0]) == (1, True)


def test_scores_of_options():
    examples = [{"input": "Even?", "target_scores": {"1": 0, "2": 1, "4": 1}, "comment": "Two are."}]
    Path("task.json").write_text(json.dumps({"task_prefix": "Pick a number.", "examples": examples}))
    assert asked("task.json").startswith("Pick a number.\n\nEven?\n\nA. 1\nB. 2\nC. 4")
    assert [run("task.json", f"Answer: {letter}").accuracy for letter in "ABC"] == [0, 1, 1]
    with_target = [{"input": "Q?", "target_scores": {"Yes": 1, "No": 0}, "target": "Yes"}]
    assert read_questions(with_target, {"answer": "target"})[0].gold == "Yes"
    assert "target_scores" not in read_questions("task.json")[0].columns
    with pytest.raises(thinkroom.InputError, match="row 1: 'target_scores' must give each option a number"):
        read_questions([{"input": "Q?", "target_scores": {"Yes": "high"}}])
    with pytest.raises(thinkroom.InputError, match="scores above 0"):
        read_questions([{"input": "Q?", "target_scores": {"Yes": None, "No": 0}}])


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (["equals:Lima"], "Lima", "Lima, Peru"),
        (["contains: Lima"], "It is Lima.", "It is lima."),
        (["icontains:lima"], "It is LIMA.", "Cusco"),
        ([r"regex:^\d{2}$"], "Six sevens.\nAnswer: 42", "420"),
        (["contains:Lima", "icontains:peru"], "Lima, Peru", "Lima"),
    ],
)
def test_assertions_are_applied(expected, right, wrong):
    header = ["question", *(f"__expected{place}" for place in range(1, len(expected) + 1))]
    path = write_csv([header, ["Q?", *expected]])
    assert [run(path, reply).accuracy for reply in (right, wrong)] == [1, 0]


def test_other_assertions_are_named():
    rows = [
        ["text", "__expected"],
        ["a", "Lima"],
        ["b", "llm-rubric: is polite"],
        ["c", "is-json"],
        ["d", "not-contains:x"],
    ]
    result = run(write_csv(rows), "Lima")
    assert (result.questions, result.accuracy) == (1, 1)
    assert "row 3: these assertions are unsupported: llm-rubric, is-json, not-contains" in result.warnings[0]
    with pytest.raises(thinkroom.InputError, match="unsupported: similar"):
        run(write_csv([rows[0], ["a", "similar(0.8):Lima"]]), "Lima")
    with pytest.raises(thinkroom.InputError, match="row 2: the regex is not valid"):
        run(write_csv([rows[0], ["a", "regex:("]]), "Lima")
    mixed = [{"question": "a", "expected": "Lima"}, {"question": "b", "expected": "icontains:lima"}]
    assert run(mixed, "Lima").accuracy == 1
    tests = [{"vars": {"question": "Q?"}, "assert": [{"type": "icontains", "value": "lima"}]}]
    assert run(write_rows("tests.jsonl", tests), "Lima!").accuracy == 1


def test_replies_that_vote_together_are_checked_apart():
    rows = [
        {"question": f"Q{n}", "__expected": "contains:Peru", "texts": ["Peru.\nAnswer: Lima", "Answer: Lima"] * 2}
        for n in range(4)
    ]
    assert thinkroom.plan(rows, ledger=None).probes[0].accuracy == 0.5


def test_an_empty_column_hides_no_other():
    choice = {"question": "Which?", "options": ["tin", "oak"], "label": "B", "answer": None}
    cloze = {"question": "How many?", "options": None, "label": None, "answer": "7"}
    assert [question.gold for question in read_questions([choice, cloze])] == ["B", "7"]
    (question,) = read_questions(write_csv([["question", "prompt", "gold", "answer"], ["", "Q?", "", "4"]]))
    assert (question.text, question.gold) == ("Q?", "4")
    rows = [{"question": "a", "answer": "4", "label": 4}, {"question": "b", "answer": None, "label": 5}]
    assert read_questions(rows)[1].gold == "5"
    rows = [{"question": "a", "gold": "4", "answer": "4"}, {"question": "b", "gold": None, "answer": "5"}]
    assert read_questions(rows)[1].gold is None
    # A category stands in for no missing gold, and nor does a model's own answer.
    rows = [{"question": "a", "answer": "4", "label": "maths"}, {"question": "b", "answer": None, "label": "maths"}]
    assert read_questions(rows)[1].gold is None
    assert read_questions([{"question": "a", "gold": None, "answer": "4", "outcome": "ungraded"}])[0].gold is None


def test_parquet_reads_nested_cells_and_names_the_text_that_it_passes_over():
    import pyarrow.parquet

    rows = [{"data": {"ask": "Q?"}, "context": "One.", "notes": "Two.", "answer": 4}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "q.parquet")
    columns = {"question": "data.ask"}
    assert asked("q.parquet", columns=columns).startswith("One.\n\nQ?")
    assert "left out: 'notes'" in run("q.parquet", "4", columns=columns).how_read[0]


def test_nested_cells():
    row = {"data": {"ask": "Q?", "facts": ["One."]}, "meta": {"golds": ["4", "5"]}}
    columns = {"question": "data.ask", "passage": "data.facts.0", "answer": "meta.golds.1"}
    as_csv = write_csv([list(row), [str(row["data"]), json.dumps(row["meta"])]])
    for source in ([row], as_csv):
        (question,) = read_questions(source, columns)
        assert (question.text, question.gold, "meta" in question.columns) == ("One.\n\nQ?", "5", False)
    (question,) = read_questions([{"input": {"question": "Q?", "context": "One."}, "expected": "4"}])
    assert question.text == "One.\n\nQ?"
    assert read_questions([{"a.b": "Q?"}], {"question": "a.b"})[0].text == "Q?"
    with pytest.raises(thinkroom.InputError, match=r"no column 'data\.asc'"):
        read_questions([row], {"question": "data.asc"})
    spread = [{"question": "Q?", "opa": "tin", "opb": "oak", "cop": "oak"}]
    assert read_questions(spread, {"choices": "opa,opb", "answer": "cop"})[0].gold == "B"


@pytest.mark.parametrize(
    ("options", "gold", "read"),
    [
        (["(A)tin", "(B)oak"], "(B)oak", ("tin", "oak")),
        (["A)A)21", "B)B)22"], "B", ("21", "22")),
        (["a ) 3", "b ) 4"], "b", ("3", "4")),
        (["A. tin", "B. oak"], "oak", ("tin", "oak")),
        (["A.D.", "B.C."], "B.C.", ("A.D.", "B.C.")),
        (["B. cereus", "A. niger"], "A. niger", ("B. cereus", "A. niger")),
    ],
)
def test_options_are_lettered_once(options, gold, read):
    (question,) = read_questions([{"question": "Q?", "options": options, "answer": gold}])
    assert (question.choices, question.gold) == (read, "B")


def test_options_that_the_question_lists_are_not_repeated():
    assert asked([{"query": "Which? (A)tin (B)oak", "choices": ["(A)tin", "(B)oak"]}]).count("oak") == 1


@pytest.mark.parametrize(
    "cell",
    [
        """['tin', "it's"]""",
        """['tin'\n "it's"]""",
        """{'text': array(['tin', "it's"], dtype=object), 'label': array(['A', 'B'], dtype=object)}""",
        """[{'label': 'A', 'text': 'tin'}\n {'label': 'B', 'text': "it's"}]""",
    ],
)
def test_lists_as_python_prints_them(cell):
    assert read_questions(write_csv([["question", "choices"], ["Q?", cell]]))[0].choices == ("tin", "it's")


def test_other_cells_as_python_prints_them():
    chat = [{"role": "user", "content": "Q?"}]
    (question,) = read_questions(
        write_csv([["messages", "gold", "texts", "tokens"], [chat, ["a", "b"], ["a", None], "[ 4 12]"]])
    )
    assert (question.chat.as_list(), question.accepted) == (chat, ("a", "b"))
    assert (question.recording.texts, question.recording.tokens) == (["a", None], [4, 12])
    assert read_questions(write_csv([["question", "gold"], ["Q?", {"paid": True}]]))[0].gold == '{"paid": true}'


@pytest.mark.parametrize("cell", ["[open('made', 'w')]", "['a', ...]", "[" * 500, "{**x}"])
def test_code_in_a_cell_is_refused(cell):
    with pytest.raises(thinkroom.InputError, match="row 2"):
        read_questions(write_csv([["question", "choices"], ["Q?", cell]]))
    assert not Path("made").exists()


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
@pytest.mark.parametrize("columns", [("1", "2-3", "4"), ("0", "1,2", "3")])
def test_a_table_with_no_header(delimiter, columns):
    rows = [["Which, then; or not?", "input", "output", "B"], ["And now?", "1", "2", "A"]]
    columns = dict(zip(("question", "choices", "answer"), columns, strict=True))
    for header in ([], [["question", "one", "other", "result"]]):
        questions = read_questions(write_csv(header + rows, delimiter=delimiter), columns)
        assert [[question.text, *question.choices, question.gold] for question in questions] == rows


def test_positions_in_other_tables():
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Q?", 4])
    book.save("q.xlsx")
    assert read_questions("q.xlsx", {"question": "1", "answer": "2"})[0].gold == "4"
    numbered = write_csv([["", "0", "1"], ["0", "Q?", "4"]])
    assert [question.text for question in read_questions(numbered, {"question": "0", "answer": "1"})] == ["Q?"]
    with pytest.raises(thinkroom.InputError, match="positions"):
        read_questions(write_csv([["Q?", "4"]]), {"question": "1", "answer": "7"})
