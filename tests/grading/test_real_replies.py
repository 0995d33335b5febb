"""Replies as models and servers really send them. Each goes through `run`, with its kind detected from the gold."""

import json

import pytest

import thinkroom
from tests.support.tasks import graded, voted
from thinkroom.grading.reasoning import visible

METALS = ["iron", "slate", "birch", "linen"]


def outcome(reply, gold, **row):
    return graded(reply, gold, row=row).outcome


def test_the_reported_cases(shared_cases):
    rows = [json.loads(line) for line in (shared_cases / "grading.jsonl").read_text().splitlines()]
    asked = [{key: row[key] for key in ("question", "choices") if key in row} for row in rows]
    verdicts = [outcome(row["text"], row["gold"], **more) == "right" for row, more in zip(rows, asked, strict=True)]
    assert [row["text"] for row, verdict in zip(rows, verdicts, strict=True) if verdict != row["right"]] == []


YES = [
    "Answer: Yes, the coin is still heads up.",
    "Answer: Yes it is",
    "Answer: **Yes** - two flips cancel out.",
    "The answer (yes or no) is yes; no one flips it.",
    "Answer: Yes, 2 flips cancel out.",
    "Answer: True, as two flips cancel.",
    "Yes, it is. No one turned it over.",
    "Ann flips it and Bo flips it back. So, yes, it is heads up.",
    "I think the answer is probably yes.",
    "No, wait. Two flips cancel. Yes, it is heads up.",
    "Short answer: Yes.\n\nLong answer: Two flips cancel out, in either order.",
    "Final answer: Yes (it was flipped twice)",
]


@pytest.mark.parametrize("grader", ["auto", "text", "label"])
@pytest.mark.parametrize("reply", YES)
def test_a_yes_with_a_reason(reply, grader):
    rows = [{"question": "Heads?", "gold": gold, "texts": [reply]} for gold in ("yes", "no", "yes", "no")]
    run = thinkroom.run(rows, strategy="single", grader=grader, ledger=None)
    assert [answer.outcome for answer in run.answers[:2]] == ["right", "wrong"]


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: No one knows.",
        "Answer: Yes, or no",
        "Answer: yes/no",
        "Yes: 20%\nNo: 80%",
        "I cannot say yes with confidence.",
        "There is no doubt.",
    ],
)
def test_what_only_looks_like_a_yes_or_no(reply):
    rows = [{"question": "Heads?", "gold": gold, "texts": [reply]} for gold in ("yes", "no", "yes", "no")]
    assert thinkroom.run(rows, strategy="single", ledger=None).accuracy == 0
    assert "right" not in (outcome(reply, "yes"), outcome(reply, "no"))


def test_reasoned_yeses_vote_together_and_a_title_is_no_yes():
    replies = ["Answer: No", "Answer: No", "Answer: Yes, it is light.", "Answer: Yes, always.", "Yes: it is ice."]
    assert voted(replies, "yes").outcome == "right"
    assert outcome("Answer: Yes, Minister", "Yes, Prime Minister") == "wrong"
    assert outcome("Antwort: Ja, weil Eis leichter ist.", "ja") == "right"


@pytest.mark.parametrize(
    "reply",
    [
        "It takes 3 laps.\nAnswer (in minutes): 45\nThat is 0.75 hours.",
        "**Final answer [minutes]:** 45, for 3 laps",
        "Answer in minutes: 45\nChecked 2 ways.",
        "Answer: (in minutes) 45",
        "The answer (arabic numerals) is 45. I checked 2 times.",
        "The answer, rounded to the nearest minute, is 45. That makes 3 laps.",
        "The answer is most likely 45. It could not be 50.",
        "Answer: 45\n\nThe answer in hours is 0.75.",
        "答：一共有45个苹果，每箱5个。",
        "<reasoning>It is 3 times 15. The answer is 45.</reasoning>",
        "[[ ## steps ## ]]\n3 laps\n\n[[ ## total ## ]]\n45",
        "<|im_start|>user\nHow long is 3 laps?<|im_end|>\n<|im_start|>assistant\n45<|im_end|>",
        "<think>It ends in <|im_end|>, oddly.</think>45",
        "</s>45</s>",
        "Thinking...\nThe answer is 54.\n...done thinking.\n\n45",
        "3 laps.\n#### 45 minutes",
        "La respuesta final es 45. Son 3 vueltas.",
        "Die Antwort lautet 45. Das sind 3 Runden.",
        "所以答案是45分钟。共3圈。",
        "Ответ: 45 минут.\nВсего 3 круга.",
    ],
)
def test_a_stated_number(reply):
    assert outcome(reply, "45") == "right"


@pytest.mark.parametrize(
    ("opens", "closes"),
    [
        ("[THINK]", "[/THINK]"),
        ("<seed:think>", "</seed:think>"),
        ("<thought>", "</thought>"),
        ("<reasoning>", "</reasoning>"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("<|channel>thought\n", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("<|start|>assistant<|channel|>analysis<|message|>", "<|end|><|channel|>final <|constrain|>text<|message|>"),
        ("analysis", "assistantfinal"),
        ("<|im_start|>think\n", "\n<|im_start|>answer\n"),
        ("[[ ## reasoning ## ]]\n", "\n\n[[ ## city ## ]]\n"),
    ],
)
def test_reasoning_is_no_answer_whether_it_is_closed_or_not(opens, closes):
    assert graded(f"{opens}Maybe the answer is Bergen.{closes}Oslo", "Oslo").answer == "Oslo"
    assert outcome(f"{opens}Maybe the answer is Oslo.", "Oslo") == "unparsed"


@pytest.mark.parametrize(
    "token", ["<|eot_id|>", "<|im_end|>", "</s>", "<end_of_turn>", "<｜end▁of▁sentence｜>", "<|return|>", "<eos><pad>"]
)
def test_a_turn_ends_at_its_token(token):
    assert graded(f"Answer: Oslo{token}", "Oslo").answer == "Oslo"
    assert graded(f"Oslo{token}\nuser\nAnd Peru?\nAnswer: Lima", "Oslo").answer == "Oslo"
    assert outcome(f'{{"city": "Oslo"}}{token}', {"city": "Oslo"}) == "right"


@pytest.mark.parametrize(
    "text",
    [
        '{"a": "x </s> y <think>"}',
        '```\nEOS = "a</s>"\n```',
        'STOP = "<|endoftext|>"\nrun(STOP)',
        "<s>7</s> 8",
        "It costs <s>7</s> 8",
        "analysis shows 8",
        "finally 8",
    ],
)
def test_text_that_only_looks_like_a_token_stays(text):
    assert visible(text) == text


DAYS = "How many days are in two weeks?"


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: 14\n\nQ: A box has 6 eggs. How many are in 5 boxes?\nA: The answer is 30.",
        "14\n\n**Question 2:** What is 5 times 6?\n30",
        "Two weeks make 14 days.\n\nProblem: A baker sells 30 loaves. What does she earn?\nShe earns 60.",
        "The answer is 14.\nUser: And in three weeks?\nAssistant: The answer is 21.",
        f"Question: {DAYS}\nAnswer: 14\n\nQuestion: What does a baker earn from 30 loaves?\nAnswer: 60",
        "The answer is 14. Q: What is 5 times 6? A: The answer is 30.",
        "The answer is 14.\n\n## Problem 2\nAdd 24 and 6.\nThe answer is 30.",
        "14\nuser\nAnd in three?\nassistant\n21",
        # None of these runs on.
        f"Sure.\nQuestion: {DAYS}\nAnswer: 14",
        f"Question: What is 5 times 6?\nAnswer: 30\n\nQuestion: {DAYS}\nAnswer: 14",
        "Q: How many days has one week?\nAnswer: 7\nQ: How many has two weeks?\nAnswer: 14",
        "Let us take it in steps.\nQ: What is a fortnight?\nA fortnight is twice 7.\nAnswer: 14",
        "Answer: 12\nWait, is that right?\nAnswer: 14",
        "Initial answer: 12\n\nReview: I mis-added.\n\nFinal answer: 14",
        "The answer is 12.\n\nQuestion: is that right?\n\nAnswer: 14",
        "The answer is 12.\n\nProblem: that leaves out Sundays.\n\nAnswer: 14",
        "We need steps.\nQ1: How long is one?\nAnswer: 7\nQ2: What is the total?\nAnswer: 14",
        "Given: 2 weeks of 7\nQuestion: find the product\nAnswer: 14",
    ],
)
def test_the_answer_is_to_the_question_that_was_asked(reply):
    assert graded(reply, "14", row={"question": DAYS}).answer == "14"


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("negative\n\nReview: A great film\nSentiment: positive", "negative"),
        ("It is not bad, so I call it positive.", "positive"),
        ("I don't believe that this review is positive.", None),
        ("It is far from positive.", None),
        ("positive, negative, neutral", None),
        ("Positive: 0.1\nNegative: 0.9", None),
    ],
)
def test_a_label_that_is_ruled_out_or_listed_earns_nothing(reply, label):
    golds = ["positive", "negative", "neutral"]
    rows = [{"question": "Review: A dull film\nSentiment:", "gold": gold, "texts": [reply]} for gold in golds * 2]
    answers = thinkroom.run(rows, strategy="single", ledger=None).answers
    assert {answer.gold for answer in answers if answer.outcome == "right"} == {label} - {None}


@pytest.mark.parametrize(
    "pairs",
    [
        [("unanswerable", "unanswerable")] * 5 + [("1200", "1,200"), ("0.5", "1/2"), ("3", "3 apples"), ("7", "7.0")],
        [("5 square meters", "5"), ("5 cubic feet", "5"), ("7 km", "7")],
        [("A", "The blood type is A."), ("AB", "The blood type is AB."), ("B", "Answer: B")],
    ],
)
def test_golds_that_only_look_like_labels_or_options(pairs):
    rows = [{"question": "Which?", "gold": gold, "texts": [reply]} for gold, reply in pairs]
    assert thinkroom.run(rows, strategy="single", ledger=None).accuracy == 1


def test_code_is_not_its_output_and_keeps_its_strings():
    assert outcome("```sql\nSELECT 1 FROM t\n```\nOutput:\n```\n1\n```", "SELECT 1  FROM t") == "right"
    assert outcome("SELECT 'a b' FROM t", "SELECT 'a  b' FROM t") == "wrong"


def test_a_tool_call_on_a_harmony_channel():
    call = '<|channel|>commentary to=functions.f <|constrain|>json<|message|>{"x": 1}<|call|>'
    assert outcome(call, {"name": "f", "arguments": {"x": 1}}) == "right"


def test_a_label_or_an_object_that_runs_on():
    assert (
        outcome(
            "lost_parcel\n\nTicket: My card was charged twice.\nLabel: card_fee", "lost_parcel", question="Where is it?"
        )
        == "right"
    )
    assert outcome('{"n": 1}\n\nInput: two apples\nOutput: {"n": 2}', {"n": 1}) == "right"


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: B、D",
        "答案：B和D",
        "Answer: B D",
        "Answer: B; D",
        "Answer: [B, D]",
        "Answer: B (or D)",
        "B is correct. D is also correct.",
        "I would not go with B.",
        "不应选B",
        "Die falsche Antwort ist B.",
        "Respuesta: B y D",
        "Answer: B and D are correct",
        "Answer: B, or possibly D",
        "Answer: B) slate and D) linen",
        "Answer:\nB. slate\nD. linen",
        r"So $\boxed{B}$ or $\boxed{D}$.",
        "Either B or D is correct.",
        "I would go with B or D.",
    ],
)
def test_a_list_of_options_earns_nothing(reply):
    assert "right" not in (outcome(reply, "B", choices=METALS), outcome(reply, "D", choices=METALS))


@pytest.mark.parametrize(
    "reply",
    [
        "The answer would most likely be B, not A.",
        "The answer seems to be B.",
        "My best guess is B because it splits.",
        "I'm leaning towards B here.",
        "B is probably the correct one.",
        r"Answer: B, since $\boxed{A > C}$.",
        r"The answer is (B), with $\boxed{2.7}$.",
        "Answer: B\n\nThe options:\nA. iron\nB. slate",
        "Answer: B) slate, and D) is wrong",
        "Answer (A to D): B",
        "La bonne réponse est B.",
        "La respuesta correcta es la opción B.",
        "A resposta correta é (B).",
        "A ist ein Metall. Die richtige Antwort ist B.",
        "Правильный ответ — B.",
        "正解はBです。",
        "정답은 B입니다.",
        "A是金属，故选Ｂ。",
        "【答案】B",
        "答案是B，A、C、D都不是岩石。",
        "Answer: B, A and C are wrong",
        "B is correct. One might guess A, but it is a metal.",
        "सही उत्तर B है।",
        "الإجابة الصحيحة هي B",
        "Đáp án đúng là B.",
        "Answer: B\n\nWhich fruit has a stone?\nA. fig\nB. pear\nC. plum\nAnswer: C",
    ],
)
def test_a_chosen_option(reply):
    assert graded(reply, "B", row={"choices": METALS, "question": "Which is a rock?"}).answer == "B"


@pytest.mark.parametrize(
    ("answer", "gold", "is_right"),
    [
        (r"\frac{1}{200!}", r"\frac{1}{201!}", False),
        (r"2^{-300}", r"2^{-301}", False),
        (r"e^{-200}", "0", False),
        (r"1+\frac{1}{52!}", "1", False),
        (r"(1, \frac{1}{52!})", r"(1, \frac{1}{50!})", False),
        (r"p=\frac{1}{52!}", r"p=\frac{1}{50!}", False),
        (r"\frac{x}{52!}", r"\frac{x}{50!}", False),
        (r"\frac{1}{52!}", r"\frac{1}{52 \cdot 51!}", True),
        (r"2^{-300}", r"4^{-150}", True),
        (r"0.1x", r"\frac{x}{10}", True),
        (r"\sqrt{3+2\sqrt{2}}", r"1+\sqrt{2}", True),
    ],
)
def test_tiny_values_are_told_apart(answer, gold, is_right):
    assert (graded(rf"\boxed{{{answer}}}", gold, grader="math").outcome == "right") == is_right
