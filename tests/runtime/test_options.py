"""A flag, its keyword and its help come from one declaration."""

import inspect

import pytest

import thinkroom

FUNCTIONS = [name for name in thinkroom.__all__ if inspect.isfunction(getattr(thinkroom, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_documents_its_arguments_and_returns_an_exported_type(name):
    function = getattr(thinkroom, name)
    signature = inspect.signature(function)
    assert [argument for argument in signature.parameters if f"{argument}: " not in function.__doc__] == []
    assert ">>>" in function.__doc__
    returned = signature.return_annotation
    assert returned is None or getattr(returned, "__name__", returned) in thinkroom.__all__


def test_the_flag_and_the_keyword_have_one_help_and_one_range(cli):
    sentence = "Accuracy to give up for a lower cost."
    assert f"tolerance: {sentence}" in thinkroom.plan.__doc__
    assert sentence in " ".join(cli("plan", "--help")[1].split())
    with pytest.raises(thinkroom.InputError) as refused:
        thinkroom.plan("q.jsonl", tolerance=101)
    assert cli("plan", "q.jsonl", "--tolerance", 101.0)[2].replace("101.0", "101") == f"Error: {refused.value}\n"


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="budgett"):
        thinkroom.plan("q.jsonl", budgett=5)
