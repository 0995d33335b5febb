"""A strategy's view of one question: it can ask models, and it cannot see the gold answer."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from thinkroom.core.calibration import Calibration
from thinkroom.core.call import Reply, Request
from thinkroom.core.errors import InputError
from thinkroom.core.prompt import Prompt
from thinkroom.core.question import Question
from thinkroom.core.stopping import StopRule
from thinkroom.core.template import fill
from thinkroom.core.unknowns import total
from thinkroom.core.weighing import Weighing
from thinkroom.grading.reasoning import visible
from thinkroom.grading.steps import Grading
from thinkroom.grading.verifier import Verdict
from thinkroom.models.base import CanCall, Model
from thinkroom.models.variant import Variant
from thinkroom.strategies.base import Strategy
from thinkroom.strategies.prompts import OWN_FORM_TEMPLATES, TEMPLATES

LONGEST_ANSWER = 200
"""The characters of an answer that are repeated at the end of a shortened message."""
MOST_TOKENS_A_CHARACTER = 4
"""A character is at most four bytes, and a byte at most one token."""
JOINING_TOKENS = 4
"""What a text may gain in tokens by being put into a template, where it joins the words around it."""


class Turn(Struct, frozen=True, gc=False):
    """One reply, with the answer that was extracted from it."""

    variant: Variant
    sample: int
    reply: Reply
    answer: str | None
    forced: Reply | None = None
    """The short call that got `answer` out of a reply that was cut off."""
    verdict: Verdict | None = None

    @property
    def score(self) -> float | None:
        """How sure it is, by the verifier if one was asked, and else by its log-probability or its file."""
        return self.verdict.score if self.verdict else self.reply.score

    @property
    def text(self) -> str:
        """The whole reply or tool call that its answer comes from."""
        return (self.forced or self.reply).said

    @property
    def input_tokens(self) -> int | None:
        """What it read, with the call that forced an answer."""
        if self.forced is None:
            return self.reply.usage.input
        return total([self.reply.usage.input, self.forced.usage.input])

    @property
    def output_tokens(self) -> int | None:
        """What it wrote, with the call that forced an answer."""
        if self.forced is None:
            return self.reply.usage.output
        return total([self.reply.usage.output, self.forced.usage.output])

    @property
    def seconds(self) -> float | None:
        """How long it took, with the call that forced an answer."""
        if self.forced is None:
            return _seconds_of(self.reply)
        return total([_seconds_of(self.reply), _seconds_of(self.forced)])


def _seconds_of(reply: Reply) -> float | None:
    return 0.0 if reply.finish == "no_room" else reply.seconds


def why_no_answer(reply: Reply) -> Literal["cut_off", "unparsed", "failed"]:
    """Return the outcome of a reply from which no answer was taken."""
    if reply.finish == "length":
        return "cut_off"
    return "unparsed" if reply.finish == "stop" else "failed"


@dataclass(frozen=True)
class Solver:
    """A strategy with all that it needs to answer questions."""

    strategy: Strategy
    variants: Sequence[Variant]
    grading: Grading
    templates: Mapping[str, str] = field(default_factory=dict)
    """The user's replacements for the strategies' own prompts."""
    stopping_table: StopRule | None = None
    """The plan's table, for a strategy that names one."""
    calibration: Sequence[Calibration] = ()
    threshold: float | None = None
    weighing: Weighing | None = None
    """These three are as in a plan's candidate."""
    probes_scores: bool = False
    """Whether to ask for log-probabilities that it does not use itself, as a plan's probe does."""

    @property
    def uses_scores(self) -> bool:
        """Whether its answers depend on the samples' scores."""
        return self.weighing.uses_scores if self.weighing else self.strategy.needs_scores

    @property
    def models(self) -> list[Model]:
        """Its variants' models, in order."""
        return [variant.model for variant in self.variants]

    def checked(self) -> "Solver":
        """Return this solver, or raise InputError if its strategy cannot run as it is set up."""
        self.strategy.check_models(len(self.variants))
        if self.strategy.needs_stopping_table and self.stopping_table is None:
            raise InputError(f"The stopping table of {self.strategy} lives in its plan file. Pass that with --plan.")
        if self.strategy.needs_weighing and self.weighing is None:
            raise InputError(f"The weights of {self.strategy} live in its plan file. Pass that with --plan.")
        return self


class StrategyContext:
    """One question on its way through one solver. With `repeat`, a repeated run takes samples of its own."""

    def __init__(self, solver: Solver, question: Question, scope: CanCall, repeat: int = 0) -> None:
        self.question = replace(question, gold=None, accepted=(), recording=None)
        self.variants = solver.variants
        self.grading = solver.grading
        self.templates = solver.templates
        self.stopping_table = solver.stopping_table
        self.weighing = solver.weighing
        self.is_dry_run = scope.dry_run
        """Its imagined replies give no answer, and a strategy must then go as far as it ever can."""
        self.turns: list[Turn] = []
        """Every call made, in order."""
        self.comments: list[Turn] = []
        """Those that were not asked for an answer, such as a grader's feedback."""
        self.verified_turns: list[Turn] = []
        """Those that the verifier was asked about, each with its verdict."""
        self.seconds: float | None = 0.0
        """The sum of each round's slowest call, which leaves out our own queueing. None where one was not timed."""
        self._scope = scope
        self._wants_scores = (solver.probes_scores or solver.uses_scores) and not solver.grading.verifier
        self._cap = solver.strategy.cap
        self._finish = solver.strategy.finish
        earlier_calls = repeat * solver.strategy.most_calls(len(self.variants)) if repeat else 0
        self._first_sample = question.first_sample + earlier_calls
        self._whole_question = question
        """With its gold answer, which the ledger files beside each draft. It is never sent."""
        self._draft_requests: dict[Prompt, Request] = {}
        """One for each prompt, since drafts differ only in their sample numbers."""

    def variant_for(self, place: int) -> Variant:
        """Return the variant of an agent or a stage. These take the variants in turn."""
        return self.variants[place % len(self.variants)]

    async def drafts(self, wanted: Iterable[tuple[Variant, int]]) -> list[Turn]:
        """Return these numbered, independent replies to the bare question. Strategies share them with the probe."""
        asked = [(variant, self.draft_request(variant, self._first_sample + sample)) for variant, sample in wanted]
        return await self._answer(asked)

    def draft_request(self, variant: Variant, sample: int) -> Request:
        """Return the request for a reply to the bare question. `sample` is as in its turn."""
        request = self._draft_requests.get(variant.prompt)
        if request is None:
            request = variant.request(self.question, variant.prompt.first_messages(self.question), sample, self._cap)
            request = replace(request, question=self._whole_question, wants_score=self._wants_scores)
            self._draft_requests[variant.prompt] = request
        return replace(request, sample=sample)

    async def verified(self, turns: list[Turn], only: Collection[Variant] | None = None) -> list[Turn]:
        """Return the turns with the verifier's verdicts, if there is a verifier. `only` limits it to some variants."""
        verifier = self.grading.verifier
        if verifier is None:
            return turns
        places = [place for place, turn in enumerate(turns) if only is None or turn.variant in only]
        samples = [(turns[place].answer, turns[place].text) for place in places]
        verdicts = await verifier.verdicts(self.question, samples, self._scope)
        verified = list(turns)
        for place, verdict in zip(places, verdicts, strict=True):
            verified[place] = replace(turns[place], verdict=verdict)
            self.verified_turns.append(verified[place])
        self._add_round([verdict.seconds for verdict in verdicts])
        return verified

    async def first_draft(self) -> Turn:
        """Return the first variant's first reply to the bare question."""
        (draft,) = await self.drafts([(self.variants[0], 0)])
        return draft

    async def ask(self, wanted: Iterable[tuple[Variant, int, str]]) -> list[Turn]:
        """Return these numbered replies to prompts of the strategy's own."""
        asked = [
            (variant, self._request(variant, prompt, self._first_sample + sample, self._cap))
            for variant, sample, prompt in wanted
        ]
        return await self._answer(asked)

    async def comment(self, variant: Variant, prompt: str) -> Turn:
        """Return a reply that is to be read, and holds no answer. It is prose, whatever form the answers have."""
        request = self._request(variant, prompt, self._first_sample, self._cap)
        fields = {"tools": request.field("tools"), "tool_choice": "none"} if request.field("tools") else None
        request = replace(request, cap=self._cap, schema=None, fields=fields)
        (turn,) = await self._send([(variant, request)])
        self.comments.append(turn)
        return replace(turn, answer=None)

    def prompt(self, template: str, reader: Variant, **fields: str) -> str:
        """Fill the template of this name. Its `{question}` is the reader's whole first prompt."""
        defaults = OWN_FORM_TEMPLATES if reader.prompt.asks_for_own_form(self.question) else TEMPLATES
        columns = self.question.values(reader.prompt.columns)
        text = self.templates.get(template, defaults[template])
        return fill(text, columns, question=reader.prompt.asking(self.question), **fields)

    def message(self, turn: Turn, reader: Variant, tokens: int) -> str:
        """Return a reply as another call reads it: its last tokens, ending on its answer if those would lose it."""
        text = visible(turn.reply.said)
        shown = _ending(text, "", reader.model, tokens)
        if turn.answer is None or not self.grading.is_short:
            return shown
        if shown and self.grading.kind.find(shown, self.question) == turn.answer:
            return shown
        return _ending(text, f"\nAnswer: {turn.answer[:LONGEST_ANSWER]}", reader.model, tokens)

    def _request(self, variant: Variant, prompt: str, sample: int, cap: int | None) -> Request:
        """Return the request in which a prompt of the strategy's own takes the place of the question."""
        return variant.request(self.question, variant.prompt.messages(self.question, prompt), sample, cap)

    async def _answer(self, asked: list[tuple[Variant, Request]]) -> list[Turn]:
        """Send the requests. With `finish`, part of each cap is held back to force answers from cut-off replies."""
        finish = self._finish
        if not finish:
            return await self._send(asked)
        shortened = [(variant, await self._holding_back(variant, request, finish)) for variant, request in asked]
        turns = await self._send(shortened)
        cut_off = [index for index, turn in enumerate(turns) if turn.reply.finish == "length"]
        forcing = [(turns[index].variant, await self._forcing(turns[index], finish)) for index in cut_off]
        for index, forced in zip(cut_off, await self._send(forcing), strict=True):
            turns[index] = replace(turns[index], answer=forced.answer, forced=forced.reply)
        return turns

    async def _holding_back(self, variant: Variant, request: Request, finish: int) -> Request:
        """Return the request with `finish` tokens less than the room that it would have had."""
        cap = request.cap or variant.model.default_cap
        room = await self._scope.room(variant.model, request)
        if room is not None and room > finish:
            cap = min(cap, room)
        return replace(request, cap=max(1, cap - finish))

    async def _forcing(self, turn: Turn, finish: int) -> Request:
        """Return the request that shows a model its cut-off working, and asks for its answer at once."""
        variant = turn.variant
        working = turn.reply.text.replace("<think>", "")  # unfinished reasoning is just what the answer must come from
        bare_prompt = self.prompt("finish", variant, draft="")
        room = await self._scope.room(variant.model, self._request(variant, bare_prompt, turn.sample, finish))
        tokens = MOST_TOKENS_A_CHARACTER * len(working) if room is None else max(0, room - finish - JOINING_TOKENS)
        draft = _ending(visible(working), "", variant.model, tokens)
        return self._request(variant, self.prompt("finish", variant, draft=draft), turn.sample, finish)

    async def _send(self, asked: Sequence[tuple[Variant, Request]]) -> list[Turn]:
        replies = await self._scope.calls([(variant.model, request) for variant, request in asked])
        turns = [
            Turn(variant, request.sample, reply, await self.grading.extract(reply, self.question))
            for (variant, request), reply in zip(asked, replies, strict=True)
        ]
        self.turns += turns
        self._add_round([_seconds_of(reply) for reply in replies])
        return turns

    def _add_round(self, durations: list[float | None]) -> None:
        """Add the slowest of some calls that went out together to the waiting."""
        timed = [seconds for seconds in durations if seconds is not None]
        self.seconds = total([self.seconds, max(timed, default=0.0)]) if len(timed) == len(durations) else None


def _ending(text: str, suffix: str, reader: Model, tokens: int) -> str:
    """Return as much of the end of the text as fits so many of the reader's tokens, together with the suffix."""
    if reader.count(text + suffix) <= tokens:
        return text + suffix

    def fits_from(start: int) -> bool:
        return reader.count(f"…{text[start:]}{suffix}") <= tokens

    start = bisect_left(range(len(text)), True, key=fits_from)
    return f"…{text[start:]}{suffix}"
