import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinkroom.core.errors import InputError
from thinkroom.core.question import Recording
from thinkroom.questions import read_questions

MODELS = "id,gold,model,prediction\n1,4,org/a,4\n1,4,b,5\n2,6,org/a,6\n2,6,b,6\n"


def test_rows_are_gathered_in_the_order_of_their_numbers(read):
    first, second = read(
        "id,question,answer,Epoch,Completion,output_tokens,prompt_tokens,finish_reason\n"
        "a,Sum?,4,2,It is,9,10,length\nb,Half?,1,1,,,,\na,Sum?,4,1,It is 4,,12,stop\n"
    )
    assert first.recording == Recording(None, ["It is 4", "It is"], [None, 9], 11, ["stop", "length"])
    assert (second.id, second.gold, second.recording) == ("b", "1", Recording(texts=[None], tokens=[None]))


@pytest.mark.parametrize(
    "content",
    [
        "question,answer,prediction\nSum?,4,4\nSum?,4,5\n",
        "question,gold,answer\nSum?,4,4\nSum?,4,5\n",
        "id,question,gold,answer\n0,A sum?,4,4\n0,A\xa0sum?,4,5\n",
        "id,question,target,pred\n7,Sum?,4,4\n8,Sum?,,5\n",
        "id,question_id,label,model_answer,model\n7,0,4,4,a\n8,0,4,5,a\n",
    ],
)
def test_which_column_is_the_models(read, content):
    assert [(str(q.id), q.gold, q.recording) for q in read(content)] == [("0", "4", Recording(answers=["4", "5"]))]


@pytest.mark.parametrize(
    "content",
    [
        "instruction,output\nSum?,4\nHalf?,1\n",
        "question,gold,answer\nSum?,4,four\nHalf?,1,one\n",
        "question,answer,model,output\nSum?,4,a,\nHalf?,1,a,\n",
        "question,answer,model\nSum?,4,a\nSum?,4,b\n",
    ],
)
def test_sets_of_questions_stay_questions(read, content):
    assert [q.recording for q in read(content)] == [None, None]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("id,answer,target,output\n1,4,4,x\n1,5,4,y\n", "q.csv", "row 3.*read as the gold.*prediction=answer"),
        ("id,question,answer\n1,x,4\n1,x,5\n", "q.csv", "row 3.*--column prediction=NAME"),
        ("id,question,response\n1,x,4\n1,y,5\n", "q.csv", "row 3.*row 2, with another question"),
        ("id,sample,response\n1,0,4\n1,0,5\n", "q.csv", "row 3.*row 2 are both sample 0"),
        ("frage,output\nx,4\n", "q.csv", "--column question="),
        (MODELS, "q.csv", "2 models.*q.csv#org/a"),
        (MODELS, "q.csv#c", "no rows of the model 'c'.*'org/a', 'b'"),
        ("question\nx\n", "q.csv#c", "no sheet or model"),
    ],
)
def test_doubts_name_the_cure(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_each_model_of_a_table_is_a_file(read, cli):
    assert [len(q.recording) for q in read(MODELS, model="")] == [2, 2]
    code, out, _ = cli("plan", "q.csv#org/a", "q.csv#b", "--strategy", "single", "--json")
    found = {c["models"][0]: c["accuracy"] for c in json.loads(out)["candidates"]}
    assert (code, found["recorded:org/a"]) == (0, 1)


names = st.sampled_from(["id", "question", "gold", "answer", "prediction", "sample", "tokens", "model", "choices"])
values = st.none() | st.integers(0, 1) | st.sampled_from(["A", " ", ["A", "B"], {"A": 1}, 1.5])


@settings(max_examples=80)
@given(st.lists(st.dictionaries(names, values, max_size=4), min_size=1, max_size=4))
def test_every_row_is_a_sample_or_the_table_is_refused(rows):
    try:
        questions = read_questions([{"response": "x", **row} for row in rows], {"response": "response"})
    except InputError as error:
        assert "the given rows" in str(error)
    else:
        assert sum(len(q.recording) for q in questions) == len(rows)
        assert len({str(q.id) for q in questions}) == len(questions)
