"""Make the LIVE calls of the protocol of "Think More or Read More?", and write them down for `debate_replay.py`.

The ledger keeps every call, so a run that was stopped goes on where it was.
"""

import argparse
import asyncio
from pathlib import Path

import debate_live as live
from debate_recording import RecordedQuestion, RecordedReply, Recording, Round, Setup
from debate_rules import SWEEP_CAPS, SWEEP_SAMPLES, is_revised

from thinkroom.calls.gate import CallMode
from thinkroom.planning.samples import QuestionGrader
from thinkroom.runtime.scope import Scope
from thinkroom.strategies import Single
from thinkroom.strategies.context import StrategyContext
from thinkroom.strategies.debate import PROBED_AGENTS, PROBED_REVISERS

FEWEST_QUESTIONS = 5


async def record_question(scope, inputs, args, at):
    """Every call that one question needs. The longest drafts come first, so that the ledger serves the shorter."""
    question, variant = inputs.questions[at], inputs.variants[0]
    grader = QuestionGrader(question, inputs.grading)

    def context(strategy, window=None):
        within = Scope(scope.runtime, CallMode(window=window)) if window else scope
        return StrategyContext(inputs.solver(strategy, [variant]), question, within)

    async def written_down(turns):
        return [_as_recorded(sample) for sample in await grader.grade(turns, scope)]

    async def revise(size, agents, window=None):
        strategy = live.strategy_of(size, args)
        debate = context(strategy, window)
        drafts = await strategy.first_round(debate, size)
        return Round(size, window, await written_down(await strategy.next_round(debate, drafts, 1, range(agents))))

    longest = context(Single(cap=int(args.cap * SWEEP_CAPS[-1])))
    drafts = await written_down(await longest.drafts((variant, k) for k in range(max(SWEEP_SAMPLES, *args.sizes))))
    probe = (await revise(PROBED_AGENTS, PROBED_REVISERS)).replies if is_revised(at) else []
    rounds = []
    for size in (size for size in args.sizes if size > 1):
        *narrower, widest = args.windows
        # A narrower window only cuts the widest one's revisions short, unless it changes the drafts that they read.
        needed = max(draft.input + min(draft.output, args.cap) for draft in drafts[:size])
        for window in [widest, *(window for window in narrower if window < needed)]:
            rounds.append(await revise(size, size, window))
    return RecordedQuestion(str(question.id), question.text, question.shown_gold, drafts, probe, rounds)


def _as_recorded(sample):
    reply = sample.turn.reply
    if reply.finish in ("stop", "length") and None in (reply.usage.input, reply.usage.output):
        raise SystemExit("The protocol needs a model that reports how many tokens each call took.")
    return RecordedReply(sample.code, reply.usage.input or 0, reply.usage.output or 0, reply.finish, reply.text)


async def record(args):
    async with live.opened(args) as (scope, inputs):
        questions, variant, model = inputs.questions, inputs.variants[0], inputs.models[0]
        if len(questions) < FEWEST_QUESTIONS or any(question.gold is None for question in questions):
            raise SystemExit("The protocol needs five or more questions, each with a gold answer.")
        places = range(len(questions))
        recorded = await scope.each("", places, lambda at: record_question(scope, inputs, args, at), [model])
        debate = StrategyContext(inputs.solver(live.strategy_of(2, args), [variant]), questions[0], scope)
        bare = variant.prompt.asking(questions[0])
        instructions = model.count(debate.prompt("debate", variant, peers="")) - model.count(bare)
    names = ("system", "prompt", "question_last", "sizes", "windows", "message", "cap", "g_min")
    given = {name: getattr(args, name) for name in names}
    return Recording(Setup(model=model.label, instructions=instructions, **given), recorded)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    live.add_flags(parser)
    parser.add_argument("-o", "--out", type=Path, required=True, help="the JSON Lines file to write")
    args = parser.parse_args()
    asyncio.run(record(args)).write(args.out)


if __name__ == "__main__":
    main()
