"""Which candidates a plan weighs, and the probes that they need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from thinkroom.calls.gate import Gate
from thinkroom.core.plan import PlanData
from thinkroom.core.room import MIN_ROOM
from thinkroom.core.spec import READING, Spec
from thinkroom.forecast import choice
from thinkroom.forecast.option import Arm, Option
from thinkroom.forecast.reading import Reading, reading_option
from thinkroom.forecast.voting import cascade_grid, cascade_option, finer_rules, vote_grid, vote_option
from thinkroom.models import Replay
from thinkroom.planning import probing, revising
from thinkroom.runtime.inputs import Inputs

Team = tuple[int, ...]
Wanted = tuple[Spec, Team]
OFTEN_CUT = 0.1
FINISH = 16


@dataclass
class Study:
    """The probes of one plan. Forced answers and reading do not follow from plain samples, so each has its own."""

    gate: Gate
    inputs: Inputs
    plan: PlanData
    probes: list[list[probing.Sampled]]
    calls: int
    seed: int
    arms: list[Arm] = field(default_factory=list)
    _forced: dict[tuple[int | None, int], list[Arm]] = field(default_factory=dict)
    _readings: dict[tuple[str, Team, int | None], Reading] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.arms = self._arms(self.probes)

    def named(self, specs: Sequence[Spec]) -> list[Wanted]:
        everyone = tuple(range(len(self.arms)))
        return [(spec, team) for spec in specs for team in ([(at,) for at in everyone] if spec.solo else [everyone])]

    def beyond_votes(self, revisions: int) -> Iterator[Wanted]:
        """The reading and forced-answer candidates of a plan that names none."""
        for at, (arm, model) in enumerate(zip(self.arms, self.inputs.models, strict=True)):
            live = not isinstance(model, Replay)
            thorough = (live and revisions) or self.gate.window
            specs = [Spec.of("debate", n=n, rounds=1, cap=arm.cap) for n in ((2, 3, 5, 8) if thorough else (3,))]
            specs += [Spec.of("refine", rounds=r, cap=arm.cap) for r in ((2, 3) if thorough else (2,))]
            turns = [turn for row in self.probes[at] for turn in row.turns]
            cut = sum(turn.reply.finish == "length" for turn in turns) / len(turns)
            if live and revisions and arm.cap and arm.cap >= MIN_ROOM and cut >= OFTEN_CUT:
                cap = arm.cap + FINISH  # the drafts are then the probe's own, and only the forcing is paid for
                specs += [Spec.of("single", cap=cap, finish=FINISH)]
                specs += [Spec.of("vote", n=n, cap=cap, finish=FINISH) for n in (3, 5, 9)]
            yield from ((spec, (at,)) for spec in specs if spec.most_calls(1) <= self.calls)

    async def probe_for(self, wanted: Sequence[Wanted], revisions: int, samples: int | None, cap: int | None) -> None:
        questions = [row.question for row in self.probes[0]]
        for spec, team in sorted(wanted, key=lambda pair: -pair[0]["n"]):
            if (finish := spec.get("finish")) and (spec.cap, finish) not in self._forced:
                forcing = Spec.of("single", cap=spec.cap, finish=finish)
                probes = await probing.probe(self.gate, self.inputs, questions, samples, forcing)
                if probes and len(probes[0]) == len(questions):
                    self._forced[spec.cap, finish] = [replace(arm, cap=None) for arm in self._arms(probes)]
            if spec.name in READING and (spec.name, team, finish) not in self._readings and spec.most_calls(1) > 1:
                steps = []
                if revisions and not isinstance(self.inputs.models[team[0]], Replay):
                    asked = spec if finish else spec.but(cap=cap)
                    steps = await revising.probe_revisions(
                        self.gate, self.inputs, self.probes[0], asked, team, revisions, self.seed
                    )
                reading, summary = revising.fit_reading(self.inputs, self.probes, spec, team, steps, self.seed)
                self._readings[spec.name, team, finish] = reading
                self.plan.revisions += filter(None, [summary])

    def options(self, wanted: Sequence[Wanted]) -> list[Option]:
        """Forecasts, but none for a candidate whose own probe was stopped by the limit on spending."""
        ready = [(s, team) for s, team in wanted if not s.get("finish") or (s.cap, s["finish"]) in self._forced]
        by_cap = sorted(ready, key=lambda pair: pair[0].cap or 0)  # each cap's simulation is then tallied once
        found = {pair: self.option(*pair, self.gate.window) for pair in by_cap}
        return self._shrunk([found[pair] for pair in ready])

    def option(self, spec: Spec, team: Team, window: int | None) -> Option:
        finish = spec.get("finish")
        arms, plain = (self._forced[spec.cap, finish], spec.but(cap=None, finish=None)) if finish else (self.arms, spec)
        if spec.name in READING and spec.most_calls(1) > 1:
            reading = self._readings[spec.name, team, finish]
            option = reading_option(arms, team, plain, reading, window, self.seed)
        elif spec.name == "cascade":
            option = cascade_option(arms, team, plain)
        else:
            option = vote_option(arms, team[0], plain)
        forcing = 1 - (1 - arms[team[0]].forced) ** (option.cost.calls / (1 + arms[team[0]].forced) / option.rounds)
        return replace(option, spec=spec, rounds=option.rounds * (1 + forcing))

    def grid(self, others: list[Option]) -> list[Option]:
        """Votes, caps and cascades beside the other options, cheapest first. Fitted rules are numbered."""
        plan, arms, unit = self.plan, self.arms, self.plan.cost
        found = [option for at in range(len(arms)) for option in vote_grid(arms, at, self.calls, unit)]
        found = self._shrunk([*found, *cascade_grid(arms, self.calls, unit)])
        if near := choice.recommend([option for option in found if option.rule], plan.budget, plan.tolerance, unit):
            found += self._shrunk(list(finer_rules(arms, near, unit)))
        useful = {id(option) for option in choice.frontier(found, unit)}
        found = [option for option in found if not option.rule or id(option) in useful] + others
        found.sort(key=lambda option: option.cost.in_unit(unit))
        numbers = iter(range(1, len(found) + 1))
        return [replace(o, spec=o.spec.but(rule=next(numbers))) if o.rule else o for o in found]

    def _shrunk(self, options: list[Option]) -> list[Option]:
        return choice.shrink_models(options, self.arms)

    def _arms(self, probes: list[list[probing.Sampled]]) -> list[Arm]:
        return [probing.arm_of(self.gate, rows, self.plan.tokens_basis, self.calls, self.seed) for rows in probes]
