"""The examples in the docstrings of the public API must give what they show."""

import doctest
import inspect

import pytest

import thinkroom
from thinkroom import evidence, theory

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def public_examples():
    """One doctest for each public function, class, method and property whose docstring has an example."""
    finder = doctest.DocTestFinder()
    found = []
    for module in (thinkroom, theory, evidence):
        for name in module.__all__:
            exported = getattr(module, name)
            if inspect.isclass(exported) or inspect.isroutine(exported):
                found += finder.find(exported, f"{module.__name__}.{name}", globs=names_in_scope(name, exported))
    return [test for test in found if test.examples]


def names_in_scope(name, exported):
    """An example may use `thinkroom` and the name that it documents. It must import anything else, as a user would."""
    return {"thinkroom": thinkroom, name: exported}


@pytest.mark.parametrize("example", public_examples(), ids=lambda example: example.name)
def test_the_example_gives_what_it_shows(example):
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(example, out=report.append)
    assert outcome.failed == 0, "".join(report)
