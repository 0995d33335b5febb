import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinkroom.grading.plain import PlainAnswers
from thinkroom.grading.reasoning import visible

CITIES = ("Lyon", "Paris", "Nice", "Lille")
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

NUMBERS = [
    ("She has 31, all told, in the jar.", "31"),
    (r"\boxed{4{,}250}", "4250"),
    (r"\boxed{4,250}", "4250"),
    (r"\boxed{\$9,\!500}", "9500"),
    ("$12.00", "12"),
    ("12.", "12"),
    ("ANSWER: 317", "317"),
    ("The answer is **18** after 3 days.", "18"),
    ("The change is −7", "-7"),
    ("Answer: -$7.50", "-7.5"),
    (r"\boxed{4}. Wait, no: \boxed{6}", "6"),
    (r"\boxed{4}. Wait, that is a slip. The answer is 6.", "6"),
    (r"\boxed{\frac{1}{2}}", "0.5"),
    (r"Last digit of 7^{9^{9^{9}}}: \boxed{7}", "7"),
    ("**Answer:** 42 apples", "42"),
    ("**Answer: 42**", "42"),
    ("**Final Answer**\n\n42\n\nChecked in 2 ways.", "42"),
    ("Answer:\n$$\n42\n$$", "42"),
    ("Answer: 3 + 4 = 7", "7"),
    ("Answer: 3 apples + 4 apples = 7 apples", "7"),
    ("Answer: 18 (20 - 2 = 18, over 3 days)", "18"),
    ("Answer: 18 - the rest were eaten on day 2", "18"),
    ("Answer: She makes $18 in 3 days.", "18"),
    ("Answer: After 3 days she has 18 apples.", "18"),
    ("Answer: Tom has 18", "18"),
    ("Answer: x = 5", "5"),
    ("Answer: 1.5 million", "1500000"),
    ("Answer: 2 1/2 cups", "2.5"),
    ("Answer: 25%", "25"),
    ("Answer: twelve", "12"),
    ("Answer: negative 5", "-5"),
    ("Answer:\n- 5 apples", "5"),
    ("Answer: [12]", "12"),
    ('{"answer": 12, "steps": 3}', "12"),
    ("Answer: 7.\nWait, actually it's 8.", "8"),
    ("5 + 7 = 12. Let me know if you need 1 more!", "12"),
    ("5 + 7 = 12\nWhat is 3 + 3?", "12"),
    ("So he pays 12 dollars, 3 less than Tom.", "12"),
    (r"\boxed{Ann plants 130 flowers}", "130"),
    ("Answer: 1 000 000", "1000000"),
    (r"Answer: $3 \times 10^{4}$", "30000"),
    (r"\boxed{12 \text{ cm}^2}", "12"),
    (r"\boxed{52 WPM}", "52"),
    ("Answer: 9\nIf she had 2 more, the answer would be 11.", "9"),
    ("Answer: 9\nThe answer is 2 more than before.", "9"),
    ("Answer: 9\nAnswer: <number>", "9"),
    ("Answer: First we add 2 and 3.\nThat makes 5.", "5"),
    ("The answer is not 5. It comes to 6.", "6"),
    ("So 10-3=7.\nI hope that helps!", "7"),
    ("12\n\nThat is 3 rows of 4.", "12"),
    ("Half of 8 is 4.\n#### 4", "4"),
    ("<answer>4</answer> in 2 steps", "4"),
]


@pytest.mark.parametrize("kind", ["number", "math", "auto"])
@pytest.mark.parametrize(("reply", "gold"), NUMBERS)
def test_numbers(kind, reply, gold):
    grader = PlainAnswers(kind)
    assert grader.same(grader.extract(reply), gold)


@pytest.mark.parametrize(("kind", "choices"), [("choice", ()), ("auto", ()), ("auto", CITIES)])
@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("The answer is D because I checked. A is a trap.", "D"),
        ("Answer: C. No, wait. Answer: (A)", "A"),
        ("<think>Answer: B?</think>Answer: C", "C"),
        ("B", "B"),
        ("Answer: I think B", "B"),
        ("B) Paris", "B"),
        ("Answer: (b)", "B"),
        ("**Answer:** **B. Paris**", "B"),
        (r"\boxed{\text{(B)}}", "B"),
        ("The correct option is B, not C.", "B"),
        ("A) is too far south. So (B) is correct.", "B"),
        ("B. Paris\n\nIt has 2 million people.", "B"),
        ("The answer is (C). If it were coastal, the answer would be (D).", "C"),
    ],
)
def test_letters(kind, choices, reply, letter):
    assert PlainAnswers(kind).extract(reply, choices) == letter


@pytest.mark.parametrize("reply", ["Paris", "Answer: paris.", "The capital is Paris.", "Answer: A city called Paris"])
def test_an_option_named_by_its_wording(reply):
    assert PlainAnswers().extract(reply, CITIES) == "B"


@pytest.mark.parametrize("kind", ["text", "auto"])
@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Paris", "Paris"),
        ("It has 20 districts.\nAnswer: **Paris**.", "Paris"),
        ("The answer is Paris, which has 20 districts.", "Paris"),
        ("The capital of France is Paris.", "Paris"),
        ("Answer: Apollo 11", "Apollo 11"),
        ("Answer: July 4, 1776", "July 4, 1776"),
        ("Answer: 4 July 1776", "4 July 1776"),
        ("Answer: 2024-03-01", "2024-03-01"),
        ("Answer: 10:30 am", "10:30 am"),
        ("Answer: H2O", "H2O"),
        ("Answer: E. coli", "E. coli"),
        ("Answer: J. K. Rowling", "J. K. Rowling"),
        ("Answer: A Tale of Two Cities", "A Tale of Two Cities"),
        ("Answer: unknown", "unknown"),
        ('{"answer": "Paris", "rank": 1}', "Paris"),
        ("Yes, since 7 has 2 divisors.", "Yes"),
    ],
)
def test_short_text(kind, reply, answer):
    assert PlainAnswers(kind).extract(reply) == answer


@pytest.mark.parametrize("kind", ["math", "auto"])
@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (r"So \boxed{\frac{\sqrt{3}}{2}}. The answer is about 0.87.", r"\frac{\sqrt{3}}{2}"),
        (r"Answer: $2\sqrt{3}$ units", r"2\sqrt{3}"),
        ("Answer: 2x + 3", "2x + 3"),
        ("Answer: (1, 2)", "(1, 2)"),
        ("Answer: 1, 2", "1, 2"),
        ("Answer: $1$ and $2$", "1 and 2"),
        (r"The area is therefore $4\pi$.", r"4\pi"),
    ],
)
def test_formulas_stay_whole(kind, reply, answer):
    assert PlainAnswers(kind).extract(reply) == answer


@pytest.mark.parametrize(
    ("kind", "reply", "choices"),
    [
        ("auto", "<think>Answer: B", ()),
        ("auto", " \n", ()),
        ("auto", "I don't know.", ()),
        ("number", "There are many.", ()),
        ("number", "We have 3 and 4.\nAnswer: I cannot tell", ()),
        ("number", r"From 3 we get \boxed{1", ()),
        ("choice", "I think a coin would do as well.", ()),
        ("choice", "Answer: (B) or (C)", CITIES),
        ("choice", "Answer: F", CITIES),
        ("choice", "It is not Paris.", CITIES),
        ("choice", "(a) Find the river.\n(b) Follow it", CITIES),
        ("choice", "A) Lyon\nB) Paris\nC) Nice\nD) Lille", CITIES),
    ],
)
def test_missing_answers_abstain(kind, reply, choices):
    assert PlainAnswers(kind).extract(reply, choices) is None


@pytest.mark.parametrize(
    "reply", ["Answer: 5 or 6", r"\boxed{5\sqrt{6}}", "Answer: 5^6", "Answer: 5-6", "Answer: 5:06"]
)
def test_part_of_an_answer_earns_nothing(reply):
    grader = PlainAnswers("number")
    answer = grader.extract(reply)
    assert not grader.same(answer, "5")
    assert not grader.same(answer, "6")


def test_visible():
    assert visible("<think>a</think> b") == "b"
    assert visible("a</think>b") == "b"
    assert visible("<think>a</think>b<think>c") == ""


@seeded
@given(st.integers(-(10**30), 10**30), st.sampled_from(["{}", "{:,}", "${}.00", "**{:,}**", r"\boxed{{{}}}"]))
def test_any_integer_survives_its_dressing(number, style):
    grader = PlainAnswers()
    answer = grader.extract(f"Take 3 from 8.\nAnswer: {style.format(number)}")
    assert grader.key(answer) == str(number)


PIECES = ["Answer:", r"\boxed{", r"\frac", "answer is", "**", "10^", "<think>", "½", "²", "٣", *"{}()$01-/.,e=Ax \n\\"]


@seeded
@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.sampled_from(("auto", "number", "choice", "math", "text")),
    st.sampled_from([(), CITIES]),
)
def test_odd_replies_give_an_answer_or_none(reply, kind, choices):
    grader = PlainAnswers(kind)
    answer = grader.extract(reply, choices)
    assert answer is None or grader.key(answer, choices).strip()


@pytest.mark.parametrize("piece", ["9", "{", r"\boxed{", "Answer: ", " ", "1,", "$", r"\(", "*", "\n", "a "])
def test_a_huge_reply_still_gives_its_answer(piece):
    assert PlainAnswers().extract(piece * (200_000 // len(piece)) + "\nAnswer: 7") == "7"
