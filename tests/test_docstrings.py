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
                found += finder.find(exported, f"{module.__name__}.{name}", globs=names_in_scope(module, exported))
    return [test for test in found if test.examples]


def names_in_scope(module, exported):
    """An example sees its own file's names, as is usual for doctest, and all that its public module exports."""
    public = {name: getattr(module, name) for name in module.__all__}
    return vars(inspect.getmodule(exported)) | public | {"thinkroom": thinkroom}


@pytest.mark.parametrize("example", public_examples(), ids=lambda example: example.name)
def test_the_example_gives_what_it_shows(example):
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(example, out=report.append)
    assert outcome.failed == 0, "".join(report)
