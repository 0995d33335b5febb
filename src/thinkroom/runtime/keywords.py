"""Turns a function of an `Options` object into a public function that takes each option as a keyword."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from thinkroom.runtime.declare import Options

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T", bound=Options)


def takes(options_class: Callable[P, T]) -> Callable[[Callable[[T], R]], Callable[P, R]]:
    """Give a function the signature of its options' class, and their help as the `Args:` of its docstring."""

    def decorate(function: Callable[[T], Any]) -> Callable[P, R]:
        @wraps(function)
        def plain(*args: P.args, **keywords: P.kwargs) -> Any:
            return function(options_class(*args, **keywords))

        @wraps(function)
        async def awaited(*args: P.args, **keywords: P.kwargs) -> Any:
            return await function(options_class(*args, **keywords))

        public = awaited if inspect.iscoroutinefunction(function) else plain
        returns = inspect.signature(function).return_annotation
        signature = inspect.signature(options_class).replace(return_annotation=returns)
        vars(public)["__signature__"] = signature
        public.__doc__ = _with_arguments(function, signature, cast(type[Options], options_class))
        return cast(Callable[P, R], public)

    return decorate


def _with_arguments(function: Callable[..., Any], signature: inspect.Signature, options_class: type[Options]) -> str:
    """Return the function's docstring, with a line for each argument in front of its `Returns:`."""
    declared = options_class.declared()
    arguments = "\n".join(f"{name}: {declared[name].help}" for name in signature.parameters)
    before, heading, after = (inspect.getdoc(function) or "").partition("Returns:")
    return f"{before}Args:\n{textwrap.indent(arguments, '    ')}\n\n{heading}{after}"
