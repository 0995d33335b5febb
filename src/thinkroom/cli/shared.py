"""The flags that commands share, declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from thinkroom.cli.output import Output
from thinkroom.core.errors import InputError

Files = Annotated[list[Path], Argument(metavar="FILE", help="Questions, or recorded samples.", show_default=False)]
Texts = list[str] | None
LedgerPath = Annotated[Path, Option(metavar="PATH", help="Where calls are stored.")]
LEDGER = Path(".thinkroom/ledger.db")
LARGEST_TEXT = 10_000_000


def output_flags(
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[Path | None, Option(metavar="PAGE.html", help="Also write a page with plots.")] = None,
) -> Output:
    if report:
        from thinkroom.runtime.files import check_target

        if report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report is {report}. Name a file that ends in .html.")
        check_target(report)
    return Output(json, report)


def model_flags(
    model: Annotated[Texts, Option("-m", "--model", metavar="MODEL", help="provider/name[,setting=value]")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="A server of your own.")] = None,
    spend: Annotated[str | None, Option(metavar="AMOUNT", help="A hard limit on this command's total.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what could be spent, and send nothing.")] = False,
    limit: Annotated[
        int | None, Option(metavar="N", help="Use N items, or the first N questions (any N with --seed).")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds items, draws of questions and simulations.")] = None,
    concurrency: Annotated[int | None, Option(metavar="N", help="Calls in flight for each model.")] = None,
    window: Annotated[str | None, Option(metavar="TOKENS", help="What one call may read plus write.")] = None,
    prices: Annotated[
        Texts, Option("--price", metavar="IN/OUT", help="Dollars per million tokens, for each model in order.")
    ] = None,
    batch: Annotated[
        bool, Option("--batch", help="Use the provider's batch API: half price, up to a day a round.")
    ] = False,
    yes: Annotated[bool, Option("-y", "--yes", help="Do not ask before a large spend.")] = False,
    ledger: LedgerPath = LEDGER,
) -> dict[str, Any]:
    return {**locals(), "prices": prices or ()}


def arm_flags(
    column: Annotated[Texts, Option(metavar="OURS=YOURS", help="Name a column, as in question=problem.")] = None,
    system: Annotated[Texts, Option(metavar="TEXT", help="The system prompt, or @FILE.")] = None,
    prompt: Annotated[Texts, Option(metavar="TEXT", help="A template with {question}, or @FILE.")] = None,
    grader: Annotated[
        str | None, Option(metavar="KIND", help="number, choice, math, text, regex:PATTERN or file.py:function.")
    ] = None,
    template: Annotated[Texts, Option(metavar="NAME=TEXT", help="Replace a strategy's prompt; or NAME=@FILE.")] = None,
) -> dict[str, Any]:
    """In a comparison, each of several prompts is an arm."""
    return {
        "columns": pairs(column, "--column"),
        "systems": [text_of(text) for text in system or ()],
        "prompts": [text_of(text) for text in prompt or ()],
        "grader": grader,
        "templates": {name: text_of(text) for name, text in pairs(template, "--template").items()},
    }


@wraps(arm_flags)
def task_flags(**given: Any) -> dict[str, Any]:
    values = arm_flags(**given)
    for name in ("system", "prompt"):
        values[name], *more = values.pop(f"{name}s") or [None]
        if more:
            raise InputError(f"--{name} is given twice. To set two against each other, use thinkroom compare.")
    return values


def with_flags(**groups: Callable[..., object]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command each group's flags, and pass it each group's value under the keyword's name."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def combined(**given: Any) -> None:
            values = {name: groups[name](**{key: given.pop(key) for key in keys}) for name, keys in flags.items()}
            command(**given, **values)

        own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name not in groups]
        every = [*own, *(parameter for keys in flags.values() for parameter in keys.values())]
        vars(combined)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in every])
        combined.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
        return combined

    return decorate


def pairs(given: Texts, flag: str) -> dict[str, str]:
    if bad := next((pair for pair in given or () if "=" not in pair), None):
        raise InputError(f"{flag} is {bad!r}. Write it as NAME=VALUE.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in given or ())}


def text_of(given: str | None) -> str | None:
    """The text itself, or the content of `@FILE`."""
    if given is None or not given.startswith("@"):
        return given
    try:
        with Path(given[1:]).open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_TEXT + 1)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {given[1:]} as UTF-8 text: {getattr(error, 'strerror', None) or error}."
        ) from None
    if len(text) > LARGEST_TEXT:
        raise InputError(f"{given[1:]} has more than {LARGEST_TEXT:,} characters, which is too long for a prompt.")
    return text.rstrip("\n")
