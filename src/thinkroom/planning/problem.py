"""What a plan is asked for: its options, read and checked before anything is paid for."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from thinkroom.core.amount import Amount, parse_amount, parse_tokens
from thinkroom.core.errors import InputError
from thinkroom.core.plan import PlannedVariant
from thinkroom.core.question import Question
from thinkroom.models import Model
from thinkroom.models.variant import Variant
from thinkroom.planning.options import MAX_CALLS, PROBED_QUESTIONS, REVISED_QUESTIONS, TOLERANCE, PlanOptions
from thinkroom.planning.unlabelled.setup import Unlabelled, read_unlabelled
from thinkroom.planning.variants import load_variants
from thinkroom.runtime.inputs import Inputs, places_in_random_order
from thinkroom.runtime.scope import call_mode
from thinkroom.strategies import Strategy, parse_spec
from thinkroom.strategies.context import Turn

PROBE_SHARE = 0.4
"""With --confirm, the most of the questions that the probe takes. It is the split of the paper on token budgets."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The inputs and the limits of one plan."""

    inputs: Inputs
    """Its variants are those that are still being probed."""
    planned: dict[Variant, PlannedVariant]
    """Every variant that was given, in order, as the plan lists it."""
    questions: list[Question]
    """Those that the probe uses."""
    held_back: list[Question]
    """Those that --confirm uses. Without it, there are none."""
    strategies: list[Strategy]
    """Those that the user named. With none, the plan lists its own."""
    budget: Amount | None
    target: float | None
    precision: float | None
    max_seconds: float | None
    tolerance: float
    """In points."""
    max_calls: int
    window: int | None
    samples: int | None
    """The probe's samples of each question, where the user has fixed them."""
    cap: int | None
    """The probe's cap. None leaves each model its own."""
    revised_questions: int
    seed: int
    unlabelled: Unlabelled | None = None
    """Set where the probe is drawn without gold answers. It then races no variants, and tries no reading."""
    reference_turns: dict[str, Turn] = field(default_factory=dict)
    """Its reply to each question, by id, once the reference has been asked."""

    def reference_answer(self, question: Question) -> str | None:
        """Return what the reference answered, if there is one and it did."""
        turn = self.reference_turns.get(str(question.id))
        return turn.answer if turn else None

    @property
    def may_use_scores(self) -> bool:
        """Whether any candidate could go by scores."""
        return not self.strategies or any(strategy.goes_by_scores for strategy in self.strategies)

    @property
    def verifying_models(self) -> list[Model]:
        """The verifier, where it is a model and some candidate could call it."""
        verifier = self.inputs.grading.verifier
        return [verifier.model] if verifier and verifier.model and self.may_use_scores else []

    def names(self, team: Iterable[int]) -> list[str]:
        """Return the short names of the variants at these places."""
        return [self.planned[self.inputs.variants[index]].name for index in team]


async def read_problem(options: PlanOptions) -> Problem:
    """Read the files and the options. Anything wrong with them raises InputError."""
    crossed, unlabelled = await read_unlabelled(await load_variants(options), options)
    inputs = crossed.inputs
    if options.max_seconds and options.batch:
        raise InputError("A batch does not show how long a call takes. Leave out --batch or --max-seconds.")
    strategies = _named_strategies(options, len(inputs.variants))
    if unlabelled and (needy := next((each for each in strategies if each.reads_replies or each.finish), None)):
        raise InputError(f"A forecast of {needy} needs gold answers. Without them, measure it with compare.")
    questions = _probe_questions(inputs, options, unlabelled)
    held_back = _held_back(inputs, questions) if options.confirm else []
    return Problem(
        inputs=inputs,
        planned=crossed.planned,
        questions=questions,
        held_back=held_back,
        strategies=strategies,
        budget=None if options.budget is None else parse_amount(options.budget, "--budget"),
        target=None if options.target is None else float(options.target),
        precision=None if options.precision is None else float(options.precision),
        max_seconds=options.max_seconds,
        tolerance=TOLERANCE if options.tolerance is None else options.tolerance,
        max_calls=_max_calls(inputs, options, strategies, held_back),
        window=call_mode(options).window,
        samples=options.samples,
        cap=_probe_cap(inputs, options, strategies),
        revised_questions=REVISED_QUESTIONS if options.revisions is None else options.revisions,
        seed=options.seed or 0,
        unlabelled=unlabelled,
    )


def _named_strategies(options: PlanOptions, models: int) -> list[Strategy]:
    """Return the strategies of --strategy that stay within --max-calls, each once."""
    named = list(dict.fromkeys(map(parse_spec, options.strategies)))
    for strategy in named:
        if "rule" in strategy.given:
            raise InputError(f"{strategy} names a table in another plan. Leave out --strategy to fit new tables.")
        if not strategy.takes_one_model:  # one that does is forecast for each model in turn
            strategy.check_models(models)
    kept = [strategy for strategy in named if strategy.most_calls(models) <= (options.max_calls or math.inf)]
    if named and not kept:
        raise InputError(f"Every --strategy can take more than --max-calls {options.max_calls}. Raise or drop it.")
    return kept


def _probe_questions(inputs: Inputs, options: PlanOptions, unlabelled: Unlabelled | None) -> list[Question]:
    """Return those of --limit, or all of a recorded file, which cost nothing, or else a random draw.

    Where few questions have gold answers, the draw takes those first.
    """
    if options.limit or (inputs.are_recorded and not options.confirm):
        return inputs.questions
    available = len(inputs.questions)
    if options.confirm:
        available = math.ceil(available * PROBE_SHARE)
    order = places_in_random_order(inputs.questions, options.seed or 0)
    if unlabelled:
        order.sort(key=lambda index: not unlabelled.must_be_probed(inputs.questions[index]))
    return [inputs.questions[index] for index in sorted(order[: min(PROBED_QUESTIONS, available)])]


def _held_back(inputs: Inputs, probed: list[Question]) -> list[Question]:
    columns = inputs.task.columns
    seen = {question.fingerprint(columns) for question in probed}
    rest = [question for question in inputs.unlimited if question.fingerprint(columns) not in seen]
    if not rest:
        raise InputError("--confirm needs questions that the probe does not use. Lower --limit, or add questions.")
    return rest


def _max_calls(inputs: Inputs, options: PlanOptions, strategies: list[Strategy], held_back: list[Question]) -> int:
    """Return the most calls that any candidate may make for one question."""
    if strategies:
        return max(strategy.most_calls(len(inputs.variants)) for strategy in strategies)
    if options.max_calls:
        return options.max_calls
    if held_back and inputs.are_recorded:  # the confirmation is replayed, so it cannot need more than was recorded
        recorded = min(model.recorded_samples(question) for model in inputs.models for question in held_back)
        return min(MAX_CALLS, max(1, recorded))
    return MAX_CALLS


def _probe_cap(inputs: Inputs, options: PlanOptions, strategies: list[Strategy]) -> int | None:
    """Return the user's cap, else one that covers the named strategies, else None for each model's own."""
    if options.cap is not None:
        return parse_tokens(options.cap, "--cap")
    if inputs.are_recorded or not any(strategy.cap for strategy in strategies):
        return None
    return max(strategy.cap or model.default_cap for strategy in strategies for model in inputs.models)
