"""The options that all commands which call a model share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from thinkroom.runtime.declare import (
    AMOUNT,
    COUNT,
    MODEL,
    PATH,
    SWITCH,
    TEXT,
    TOKENS,
    File,
    Kind,
    Options,
    argument,
    option,
)

if TYPE_CHECKING:
    from thinkroom.calls.spend import Meter
    from thinkroom.grading.custom import Grader
    from thinkroom.models import Model

DEFAULT_LEDGER = ".thinkroom/ledger.db"
MOST_CONCURRENCY = 1000
"""The connections that the providers' SDKs open at most."""

Source = File | Iterable[Mapping[str, object]]
"""A file of questions, or its rows."""
Sources = Source | Sequence[Source]
Progress = Callable[[str, int, int, "Meter"], None]
"""It is told the name of the work, the items done, the items in all, and the totals so far."""


@dataclass(frozen=True)
class SharedOptions(Options):
    """Which models to call, how, and with what prompts."""

    model: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None = option(
        None,
        MODEL,
        "A model as provider/name, such as openai/gpt-6-luna, with any settings after commas. Repeat it for several.",
        flags="-m --model",
        repeats=True,
        positional=True,
    )
    base_url: str | None = option(None, Kind("URL"), "The address of your own server, such as vLLM or llama.cpp.")
    spend: str | float | None = option(None, AMOUNT, "Never spend more than this in all: 2usd, or 500k for tokens.")
    dry_run: bool = option(False, SWITCH, "Say what could be spent, show the first request, and send nothing.")
    limit: int | None = option(
        None, COUNT, "Use only N questions or items: the first N, or a random N with --seed.", between=(1, 10**9)
    )
    seed: int | None = option(None, COUNT, "The seed of every random draw, to make it repeatable.", between=(0, 2**63))
    concurrency: int | None = option(
        None, COUNT, "The most calls at once to each model.", between=(1, MOST_CONCURRENCY)
    )
    window: str | int | None = option(None, TOKENS, "The most tokens that one call may read and write together.")
    prices: Sequence[str] = option(
        (),
        Kind("IN/OUT"),
        "Dollars per million tokens, as in 0.25/2. Give one for each model.",
        flags="--price",
        repeats=True,
    )
    batch: bool = option(
        False, SWITCH, "Use the provider's batch API: half the price, but each round of calls can take a day."
    )
    ledger: File | None = option(
        DEFAULT_LEDGER, PATH, "The file that keeps every call, so that none is paid for twice."
    )

    columns: Mapping[str, str] | None = option(
        None,
        Kind("OURS=YOURS", is_pair=True),
        "Say which column holds what: question=problem, answer=meta.gold, or question=1 if there is no header.",
        flags="--column",
    )
    system: str | None = option(None, TEXT, "The system prompt.")
    prompt: str | None = option(None, TEXT, "The prompt, with {question} where the question goes.")
    grader: "str | Callable[..., Any] | Grader | None" = option(
        None,
        Kind("KIND"),
        "How to find and compare answers, if it is not detected: number, choice, set, math, text, label, json, "
        "code, whole, regex:PATTERN or file.py:name.",
    )
    templates: Mapping[str, str] | None = option(
        None,
        Kind("NAME=TEXT", may_be_file=True, is_pair=True),
        "Replace one of a strategy's own prompts, such as debate.",
        flags="--template",
    )

    progress: Progress | None = option(None, None, "Called with the work's name, items done, items in all and totals.")
    notice: Callable[[str], None] | None = option(None, None, "Called with remarks that come before any spending.")

    @property
    def named_models(self) -> "tuple[str | Callable[..., Any] | Model, ...]":
        """The models that were given, in order."""
        return cast("tuple[str | Callable[..., Any] | Model, ...]", self.model)


@dataclass(frozen=True)
class TaskOptions(SharedOptions):
    """What the commands that answer the user's own questions take besides."""

    schema: File | Mapping[str, Any] | type | None = option(
        None, Kind("FILE", Path), "A JSON Schema for the reply. In Python, a Pydantic or msgspec class too."
    )
    field: str | None = option(
        None, Kind("NAME"), "The field of a JSON reply that is the answer: label, or address.city."
    )
    judge: str | Callable[..., Any] | None = option(None, MODEL, "A model that scores the answers from 0 to 1.")
    rubric: str | None = option(None, TEXT, "What the judge should look for.")
    verifier: str | Callable[..., Any] | None = option(
        None, Kind("CHECK"), "A function (file.py:name) or a model that scores each reply, to choose among them."
    )
    redact: bool = option(False, SWITCH, "Show no question, reply or gold answer, so that the result can be shared.")

    @property
    def prompt_texts(self) -> list[str | None]:
        """The texts that may name columns in braces, besides the strategies' templates."""
        return [self.system, self.prompt, self.rubric]


@dataclass(frozen=True)
class LabelOptions(TaskOptions):
    """What the commands that choose among options take besides, for questions that have no gold answers."""

    reference: str | Callable[..., Any] | None = option(
        None, MODEL, "Without gold answers, measure agreement with this model, or with this file of its samples."
    )
    to_label: File | None = option(
        None, Kind("FILE.csv", Path), "Write a sheet of the questions that are most worth labelling."
    )
    labels: Source | None = option(None, Kind("FILE", Path), "Read that sheet back, as far as it is filled in.")


@dataclass(frozen=True)
class QuestionsArgument(Options):
    """The first argument of the commands that read questions. It is the last base of their options, to come first."""

    questions: Sources = argument(
        Kind("FILE", Path), "Questions, recorded samples, a ledger of requests, or example:tickets or example:sums."
    )
