"""Support tickets with known queues, and three simulated models that route them."""

import json
import random
import re
from collections import Counter
from statistics import NormalDist

from tests.support.server import Say

QUEUES = ["billing", "delivery", "returns", "account", "technical", "product"]
SKILLS = {"gpt-6-luna": 1.3, "gpt-6.1-terra": 2.0, "gpt-6.1-sol": 2.6}
"""How far each model stands above the mean ticket's difficulty, in standard deviations."""
HELP_FROM_DETAIL = 0.6
"""What a system prompt that describes the queues adds to a model's skill."""


def ticket(number):
    return f"Ticket {number} needs an answer."


def queue_of(text):
    return random.Random(re.search(r"Ticket \d+", text)[0]).choice(QUEUES)


class SimulatedRouters:
    """A script for the loopback server. Hard tickets are hard for every model, and each has a likeliest mistake."""

    def __init__(self):
        self._asked = Counter()

    def __call__(self, asked):
        model, system = asked.body["model"], asked.body["messages"][0]["content"]
        self._asked[model, system, asked.prompt] += 1
        luck = random.Random(f"{model} {system} {asked.prompt} {self._asked[model, system, asked.prompt]}")
        difficulty = random.Random(f"difficulty of {asked.prompt}").gauss(0, 1)
        skill = SKILLS[model] + (HELP_FROM_DETAIL if "billing:" in system else 0)

        queue = queue_of(asked.prompt)
        if luck.random() > NormalDist().cdf(skill - difficulty):
            others = [other for other in QUEUES if other != queue]
            queue = luck.choice([others[0], *others])
        return Say(json.dumps({"queue": queue}), output=7, input=len(system) // 4 + 60)
