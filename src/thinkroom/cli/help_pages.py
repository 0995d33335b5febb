"""What each command's `--help` shows first, and how it groups the rest. A flag's own words come from its option."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

COMMON = "Common options"
OTHER = "Other options"
"""The heading of a flag that no topic lists."""
OUTPUT = "Output"

SHARED_TOPICS = {
    "Questions and answers": "--column --field --schema --grader --judge --rubric --verifier",
    "With few labels, or none": "--to-label --labels --reference",
    "Prompts": "--system --prompt --template",
    "Models": "--model --base-url --price --window --concurrency --batch",
    "Spending": "--spend --dry-run --yes --limit --seed --ledger",
    OUTPUT: "--output --report --json --export --redact --help",
}


class Example(NamedTuple):
    """A command to copy, under a line that says what it is for."""

    purpose: str
    command: str


@dataclass(frozen=True)
class HelpPage:
    """One command's help. Flags are listed with spaces between them, and each is shown where it is first listed."""

    examples: tuple[Example, ...]
    common: str
    """The few flags that most users need."""
    own_topics: dict[str, str] = field(default_factory=dict)

    @property
    def topics(self) -> dict[str, str]:
        """The flags under each heading, in the order in which they are shown."""
        return self.own_topics | SHARED_TOPICS

    def heading_of(self, forms: Sequence[str]) -> str:
        """Return the heading of the flag that has these forms, such as `-m` and `--model`."""
        for heading, flags in {COMMON: self.common, **self.topics}.items():
            if set(forms) & set(flags.split()):
                return heading
        return OTHER

    def place_of(self, forms: Sequence[str]) -> int:
        """Return a number by which to sort that flag. Those that are not listed come last."""
        listed = " ".join([self.common, *self.topics.values()]).split()
        return min((listed.index(form) for form in forms if form in listed), default=len(listed))


_TRY_IT = Example("Plan from recorded replies, with no model or key:", "thinkroom plan example:tickets")
FIRST_EXAMPLES = (_TRY_IT, Example("See a command's examples and options:", "thinkroom plan --help"))

PAGES = {
    "plan": HelpPage(
        (
            _TRY_IT,
            Example(
                "Find the cheapest way to 92% on your own questions:",
                "thinkroom plan questions.csv -m openai/gpt-6-luna --target 92% -o plan.json",
            ),
        ),
        common="--model --target --spend --dry-run --output --report",
        own_topics={
            "What the plan must do": "--precision --max-seconds --budget --tolerance --max-calls --strategy",
            "The probe (the calls that the forecasts are made from)": "--limit --samples --cap --revisions --confirm",
        },
    ),
    "run": HelpPage(
        (
            Example("Replay a vote of three on recorded replies:", "thinkroom run example:sums --strategy vote:n=3"),
            Example("Answer new questions with a plan:", "thinkroom run new.csv --plan plan.json -o answers.jsonl"),
        ),
        common="--plan --strategy --model --spend --output",
    ),
    "serve": HelpPage(
        (
            Example("Record an application's requests, to plan from:", "thinkroom serve -m openai/gpt-6-luna --record"),
            Example("Answer with a plan at http://127.0.0.1:8008/v1:", "thinkroom serve plan.json --spend 20usd/day"),
        ),
        common="--model --record --spend --port",
        own_topics={"The server": "--host --ledger --record-limit"},
    ),
    "compare": HelpPage(
        (
            Example(
                "Test whether a vote beats one call, on recorded replies:",
                "thinkroom compare example:sums --strategy single --strategy vote:n=7",
            ),
            Example(
                "Fail a build if a new prompt is worse than the old one:",
                "thinkroom compare suite.csv -m MODEL --prompt @old --prompt @new --gate --fixed",
            ),
        ),
        common="--model --prompt --system --strategy --plan --spend",
        own_topics={"What counts as proof": "--gate --strict --fixed --margin --alpha --samples --control"},
    ),
    "steps": HelpPage(
        (
            Example(
                "Find the longest procedure that a model gets right 9 times in 10:",
                "thinkroom check steps -m openai/gpt-6-luna --spend 1usd",
            ),
        ),
        common="--model --reliability --spend --report",
        own_topics={"What to try": "--length --control --cure --full"},
    ),
    "referents": HelpPage(
        (
            Example(
                "Find the cheapest effort level at which a model judges well enough:",
                "thinkroom check referents -m openai/gpt-6-luna --effort low --effort high",
            ),
        ),
        common="--model --effort --required --spend --report",
        own_topics={
            "What to try": "--variant --expression --scenarios --samples --alpha --full",
            "Explaining wrong verdicts": "--judge --auditor",
        },
    ),
    "retention": HelpPage(
        (
            Example(
                "Measure a model, and save the result for tree --from:",
                "thinkroom check retention -m openai/gpt-6-luna --json > retention.json",
            ),
        ),
        common="--model --spend --report",
        own_topics={"What to try": "--size --words --trees"},
    ),
    "lint": HelpPage((Example("Check every prompt in two folders:", "thinkroom lint prompts/ src/"),), common=""),
    "audit": HelpPage(
        (Example("Price the logs that Claude Code keeps:", "thinkroom audit ~/.claude/projects"),),
        common="--report --quote",
        own_topics={"The model of delegation": "--handoffs"},
    ),
    "tree": HelpPage(
        (Example("Shape a team for a task that takes in 500 results:", "thinkroom tree --findings 500"),),
        common="--findings --from --report",
        own_topics={
            "The task": "--shape --error-rate --damage",
            "Constants, in place of the measured ones or the paper's": (
                "--keep --crowding --plateau --alignment --cost-exponent --result-size --delegation-size"
            ),
        },
    ),
    "ledger": HelpPage(
        (
            Example("Show what you have spent in this folder:", "thinkroom ledger"),
            Example("Export a model's replies, to replay them:", "thinkroom ledger -m MODEL --samples samples.jsonl"),
        ),
        common="--model --samples --calls --delete-older-than --ledger",
    ),
}
