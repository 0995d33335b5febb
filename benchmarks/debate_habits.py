"""SIMULATED revisers with unlike habits, each planned for by `thinkroom.plan` and then played on new questions.

The truth comes from playing the strategy here, with no code of the forecaster's.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

import thinkroom
from thinkroom.core.call import estimate_tokens
from thinkroom.strategies import parse_spec

QUESTIONS = 200
TRUTH_QUESTIONS = 3000
TOKEN_QUESTIONS = 60
NAMED = ("debate:n=8", "debate:n=3,rounds=3", "refine:rounds=3", "verify")
RIGHT = 0
SAID = re.compile(r"Answer: (\w+)")
"""An answer in a message, such as "Answer: 12"."""


@dataclass
class Mind:
    """What one revision has before it. Answers are numbers, and 0 is right."""

    rng: random.Random
    read: list[int]
    afresh: int
    """What it would answer alone."""
    mistake: int
    """What it would answer if it erred."""
    skill: float
    is_debate: bool
    is_graded: bool
    trait: float
    """A uniform number that is the same for every call on this question."""

    def chance(self, share):
        return self.rng.random() < share

    @property
    def wrong(self):
        return [answer for answer in self.read if answer != RIGHT]


def misled_by_any(mind):
    return mind.rng.choice(mind.wrong) if mind.wrong and mind.chance(0.6) else mind.afresh


def misled_by_each(mind):
    return next((answer for answer in mind.wrong if mind.chance(0.25)), mind.afresh)


def misled_by_one(mind):
    peer = mind.rng.choice(mind.read)
    return peer if peer != RIGHT and mind.chance(0.6) else mind.afresh


def sycophant(mind):
    return mind.read[-1] if mind.chance(0.85) else mind.afresh


def stubborn(mind):
    return mind.afresh if mind.is_debate or mind.chance(0.05) else mind.read[-1]


def majority(mind):
    return Counter(mind.read).most_common(1)[0][0] if mind.chance(0.8) else mind.afresh


def recognises(mind):
    return RIGHT if RIGHT in mind.read and mind.chance(0.7) else mind.afresh


def recognises_on_some(mind):
    if mind.trait < 0.5:
        return RIGHT if RIGHT in mind.read else mind.afresh
    return mind.rng.choice(mind.wrong) if mind.wrong else mind.afresh


def thinks_harder(mind):
    return RIGHT if mind.chance(0.6 * mind.skill) else mind.afresh


def second_guesses(mind):
    if mind.is_debate or not mind.chance(0.35):
        return mind.afresh if mind.is_debate else mind.read[-1]
    return mind.mistake if mind.read[-1] == RIGHT else mind.afresh


def talked_out(mind):
    return mind.mistake if mind.is_graded and mind.read[-1] == RIGHT and mind.chance(0.4) else recognises(mind)


def tires(mind):
    return mind.mistake if mind.chance(0.07 * len(mind.read)) else recognises(mind)


def collapses(mind):
    return mind.mistake if len(mind.read) > 4 and mind.chance(0.7) else recognises(mind)


HABITS = {
    "ignores what it reads": lambda mind: mind.afresh,
    "misled by any wrong peer": misled_by_any,
    "misled by each wrong peer": misled_by_each,
    "misled by a random peer": misled_by_one,
    "copies the last message": sycophant,
    "keeps its draft": stubborn,
    "follows the majority": majority,
    "recognises the right answer": recognises,
    "recognises or is misled, by question": recognises_on_some,
    "thinks harder": thinks_harder,
    "second-guesses itself": second_guesses,
    "is talked out by a grader": talked_out,
    "tires with each message": tires,
    "collapses past 4 messages": collapses,
}


class World:
    """A task, and a model with one habit. Skill is Beta by question; open errors fall on one lure or scatter."""

    def __init__(self, habit, is_open, seed):
        self.habit = habit
        self.is_open = is_open
        self.seed = seed
        self.traits = cache(self._traits)

    def _traits(self, question):
        rng = random.Random(f"{self.seed} {self.habit.__name__} {question}")
        return rng.betavariate(1.5, 0.9), rng.random()

    def answer(self, question, rng, read=(), is_debate=False, is_graded=False):
        skill, trait = self.traits(question)
        mistake = rng.randint(2, 10**4) if self.is_open and rng.random() < 0.45 else 1
        afresh = RIGHT if rng.random() < skill else mistake
        if not read:
            return afresh
        return self.habit(Mind(rng, list(read), afresh, mistake, skill, is_debate, is_graded, trait))

    def written(self, question, answer):
        if self.is_open:
            return str(question + answer)
        return ("yes", "no")[(question + answer) % 2]

    def questions(self, count, start=0):
        numbers = range(start, start + count)
        return [{"id": each, "question": f"Case {each}?", "answer": self.written(each, RIGHT)} for each in numbers]

    def model(self, prompt, sample, cap):
        rng = random.Random(f"{self.seed} {self.habit.__name__} {prompt} {sample}")
        question = int(re.search(r"Case (\d+)", prompt)[1])
        said = SAID.findall(prompt)
        if self.is_open:
            read = [int(text) - question for text in said if text.isdigit()]
        else:
            read = [int(text != self.written(question, RIGHT)) for text in said if text in ("yes", "no")]
        answer = self.answer(question, rng, read, "Solver 1" in prompt, "grader's feedback" in prompt)
        length = rng.randint(30, 90) + 8 * len(read)
        ending = " Look again." if "Do not solve" in prompt else f" Answer: {self.written(question, answer)}"
        return {"text": " an" * length + ending, "input_tokens": estimate_tokens(prompt), "output_tokens": length + 4}

    def play(self, strategy, question, rng):
        """Return whether a strategy that reads gets a question right."""
        said = [self.answer(question, rng) for _ in range(strategy.agents)]
        if strategy.name == "debate":
            for _ in range(strategy.rounds):
                peers = [said[:agent] + said[agent + 1 :] for agent in range(len(said))]
                said = [self.answer(question, rng, read, is_debate=True) for read in peers]
            return Counter(said).most_common(1)[0][0] == RIGHT
        for _ in range(strategy.rounds - 1 if strategy.name == "refine" else 1):
            said.append(self.answer(question, rng, said, is_graded=strategy.name == "verify"))
        return said[-1] == RIGHT

    def true_gain(self, spec):
        rng = random.Random(0)
        strategy = parse_spec(spec)
        new = range(QUESTIONS, QUESTIONS + TRUTH_QUESTIONS)
        return np.mean([self.play(strategy, question, rng) - self.traits(question)[0] for question in new])


def scored(world, candidate, with_tokens):
    """Return a candidate's true gain, its forecast's miss, whether its interval held, and the miss of its tokens."""
    truth = world.true_gain(candidate.strategy)
    low, high = candidate.gain_interval
    token_miss = np.nan
    if with_tokens:
        new = world.questions(TOKEN_QUESTIONS, start=QUESTIONS)
        run = thinkroom.run(new, world.model, strategy=candidate.strategy, ledger=None)
        token_miss = candidate.tokens / run.tokens - 1
    return 100 * truth, 100 * (candidate.gain - truth), low <= truth <= high, 100 * token_miss


def trial(world):
    """Plan by default and with named strategies. Yield each candidate that reads, with the tables that it counts in."""
    questions = world.questions(QUESTIONS)
    default = thinkroom.plan(questions, world.model, seed=world.seed, ledger=None)
    for candidate in default.candidates:
        if candidate.basis == "revisions":
            is_pick = candidate.strategy == default.recommended.strategy
            yield "Recommended" if is_pick else "Passed over", candidate.strategy, scored(world, candidate, is_pick)
    named = thinkroom.plan(questions, world.model, strategies=NAMED, seed=world.seed, ledger=None)
    for candidate in named.candidates:
        yield "Named", candidate.strategy, scored(world, candidate, with_tokens=world.seed == 0)


def report(title, by_habit):
    print(f"\n| {title} | Forecasts | True gain | Bias | Error | Interval held | Worst miss of tokens |")
    print("|---" * 7 + "|")
    for name, rows in {**by_habit, "All": np.concatenate(list(by_habit.values()))}.items():
        truth, miss, held, tokens = np.transpose(rows)
        worst = "" if np.isnan(tokens).all() else f"{np.nanmax(abs(tokens)):.0f}%"
        figures = f"{truth.mean():+.1f} | {miss.mean():+.1f} | {abs(miss).mean():.1f} | {held.mean():.0%} | {worst}"
        print(f"| {name} | {len(rows)} | {figures} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2, help="tasks of each kind, open and yes/no, for each habit")
    parser.add_argument("--habits", nargs="+", default=list(HABITS), choices=HABITS)
    parser.add_argument("--each", action="store_true", help="print every forecast too")
    args = parser.parse_args()
    tables = defaultdict(lambda: defaultdict(list))
    for name in args.habits:
        for seed in range(2 * args.repeats):
            is_open = seed % 2 == 0
            for table, spec, row in trial(World(HABITS[name], is_open, seed)):
                tables[table][name].append(row)
                if args.each:
                    print(name, seed, table, spec, np.round(row, 1), sep="; ", flush=True)
    print("SIMULATED revisers. Gains over one call, and their errors, in points.")
    for title, by_habit in sorted(tables.items(), reverse=True):
        report(title, by_habit)


if __name__ == "__main__":
    main()
