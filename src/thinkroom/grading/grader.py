"""The one object that the rest of thinkroom grades with."""

import re
from collections.abc import Callable, Sequence

from thinkroom.core.errors import InputError
from thinkroom.grading import custom, extraction, keys, symbolic
from thinkroom.grading.kinds import KINDS
from thinkroom.grading.markup import is_formula
from thinkroom.grading.reply import LONGEST, visible


class Grader:
    """Takes answers from replies and compares them.

    `spec` is one of KINDS, `regex:PATTERN`, `module:function`, `file.py:function`, or a function
    `(answer, gold) -> bool` that judges the extracted answer.
    """

    def __init__(self, spec: str | Callable[[str, str], bool] = "auto") -> None:
        self.name: str = spec if isinstance(spec, str) else "custom"
        self._kind = "auto"
        self._pattern: re.Pattern[str] | None = None
        self._judge: custom.Judge | None = None
        if callable(spec):
            self._judge = spec
        elif spec in KINDS:
            self._kind = spec
        elif isinstance(spec, str) and spec.startswith("regex:"):
            self._pattern = custom.pattern(spec.removeprefix("regex:"))
        elif isinstance(spec, str) and re.fullmatch(r".+:\w+", spec):
            self.name, self._judge = "custom", custom.load(spec)
        else:
            raise InputError(
                f"There is no grader {spec!r}. Use {', '.join(KINDS)}, regex:PATTERN, module:function "
                "or file.py:function."
            )

    def extract(self, text: str, choices: Sequence[str] = ()) -> str | None:
        """The answer that a reply states, or None if it states none."""
        text = visible(text)
        if not text:
            return None
        if self._pattern:
            return custom.last_match(self._pattern, text)
        return extraction.extract(text, self._kind, choices) or (text if self._judge else None)

    def key(self, answer: str, choices: Sequence[str] = ()) -> str:
        """A cheap normal form. Equal keys mean equal answers."""
        if not choices and answer.isdigit() and answer.isascii():
            return answer if self._kind == "text" else answer.lstrip("0") or "0"
        return keys.key(answer, self._kind, tuple(choices))

    def same(self, a: str, b: str, choices: Sequence[str] = ()) -> bool:
        """Whether two answers are equal, by their keys or as formulas."""
        a, b = self.key(a, choices), self.key(b, choices)
        if a == b:
            return True
        if self._kind in ("text", "choice") or (choices and self._kind == "auto") or max(len(a), len(b)) > LONGEST:
            return False
        if (keys.unnamed(a) == a) != (keys.unnamed(b) == b):  # x=2 equals 2, but not y=2
            a, b = (self.key(keys.unnamed(key)) if keys.unnamed(key) != key else key for key in (a, b))
            if a == b:
                return True
        if keys.is_number(a) and keys.is_number(b):
            return False
        return is_formula(a) and is_formula(b) and symbolic.equal(a, b)

    def right(self, answer: str, gold: str, choices: Sequence[str] = ()) -> bool:
        """Whether an extracted answer is the gold answer."""
        return custom.judge(self._judge, answer, gold) if self._judge else self.same(answer, gold, choices)
