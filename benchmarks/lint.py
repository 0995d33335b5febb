"""The linter's recall on model-written prompts, and its alarms on the prompts in real agent logs.

`--show` lists the misses and the alarms.
"""

import gzip
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from thinkroom.checks.lint.rules import lint_source
from thinkroom.checks.lint.source import SourceFile

DATA = Path(os.environ.get("THINKROOM_DATA") or Path(__file__).parents[2] / "shared" / "data")

SHOWN_BEFORE = 120
SHOWN_AFTER = 100
"""The characters of a line that `--show` prints on each side of an alarm."""

# Written by the model that wrote the rules, after the rules were fixed. The ambiguous word is in [brackets].
AMBIGUOUS = {
    "with competing labels": [
        "Current rate: 40 mL/h\nPrevious rate: 25 mL/h\nGo up to 60. If pressure drops, return to the [previous] rate.",
        "Ship build 88. On failed health checks redeploy the [prior] build.\nLive build: 87\nPrior build: 86",
        "Move {name} to Gold. If the card is declined, leave them on their [old] plan.\n{old_plan} / {current_plan}",
        "| Current limit | Previous limit |\n| 5k | 2k |\nRaise it to 8k; on a fraud flag apply the [previous] limit.",
        "<current_price>9</current_price><last_price>7</last_price> Charge 11. If sales dip, use the [last] price.",
        "Original ETA: May 2\nRevised ETA: May 9\nPush it a week, and tell them how far it is from the [original] ETA.",
        "Setpoint (current): 21\nSetpoint (previous): 19\nMake it 23, and at night go back to the [previous] one.",
        "Hand the ticket to Ana and cc the [previous] owner.\nOwner: {{ t.owner }}\nPrevious owner: {{ t.prev_owner }}",
        "currentTtl=300 previousTtl=60\nSet the TTL to 900. Should errors rise, put the [previous] TTL back.",
        "Latest reading: 7.1\nPrevious reading: 6.8\nTake another sample, then chart the [latest] reading.",
        "Current shift: nights\nNext shift: days\nAfter the handover, page the lead of the [next] shift.",
        "Now: 12 units\nBefore: 10 units\nGive 14 units. If glucose is low, give what she had [previously].",
        "Current address: {a}\nFormer address: {b}\nRecord the move to {c}. Forward mail from the [former] address.",
        "- **Current tag:** v4\n- **Previous tag:** v3\nRelease v5. Rollback target: [previous] tag.",
        "Current seat: 4A\nPrevious seat: 9C\nRebook her in 2B. If that fails she keeps her [current] seat.",
    ],
    "without labels": [
        "Upgrade the driver. If the screen flickers, roll back to the [previous] version.",
        "Try a shorter timeout, and restore the [original] settings if the tests fail.",
        "Check the [previous] answer for arithmetic slips.",
        "Build on what the [last] agent found.",
        "The critic has responded. Defend [your] answer or concede.",
        "Tell the sub-agent to write its results [here].",
        "Three writers have had a go. Polish the [latest] draft.",
        "Lower the threshold to 0.4, then report the [current] threshold.",
        "Answer the [original] question, not the rewritten one.",
        "Pass this note on unchanged: the bug is [here], in my branch.",
        "Leave anything that you cannot finish for the [next] agent.",
        "Message for the planner, from the tester: [your] numbers do not add up.",
        "If the migration stalls, switch back to the [old] cluster.",
        "Swap the filter. If flow is still poor, refit the [earlier] one.",
        "Queue this for the night worker: cancel every order placed [today].",
    ],
}


def records(path):
    """Yield the JSON value of a file, or else that of each line which has one."""
    data = path.read_bytes()
    if path.suffix == ".gz":
        data = gzip.decompress(data)
    text = data.decode(errors="replace")
    try:
        yield json.loads(text)
    except ValueError:
        for line in text.split("\n"):
            with suppress(ValueError):
                yield json.loads(line)


def prompts_under(value):
    """Yield the kind and the text of each prompt at any depth of a JSON value."""
    if isinstance(value, dict):
        yield from prompts_of(value)
        for child in value.values():
            yield from prompts_under(child)
    elif isinstance(value, list):
        for child in value:
            yield from prompts_under(child)


def prompts_of(entry):
    """Yield the kind and the text of each prompt that one object of a log holds itself. A text may be empty."""
    if entry.get("role") in ("system", "developer") or entry.get("source") == "system":
        yield "system prompts", text_of(entry.get("content") or entry.get("message"))
    yield "system prompts", text_of(entry.get("base_instructions"))
    if entry.get("name") in ("Task", "Agent") and isinstance(entry.get("input"), dict):
        yield "delegation briefs", text_of(entry["input"].get("prompt"))
    if entry.get("name") == "spawn_agent" and isinstance(entry.get("arguments"), str):
        yield "delegation briefs", text_of(json.loads(entry["arguments"]).get("message"))


def text_of(content):
    """Return the text of a message's content, which may be a string, a block, a list of those or None."""
    if isinstance(content, list):
        return "\n\n".join(text_of(block) for block in content)
    if isinstance(content, dict):
        return text_of(content.get("text"))
    return content or ""


def corpus(folder):
    """Return the distinct prompts in a folder of logs, by kind."""
    texts_by_kind = {"system prompts": set(), "delegation briefs": set()}
    for path in folder.rglob("*.json*"):
        for kind, text in prompts_under(list(records(path))):
            if text.strip():
                texts_by_kind[kind].add(text)
    return {kind: sorted(texts) for kind, texts in texts_by_kind.items()}


def alarms(text):
    return lint_source(SourceFile("prompt.txt", text))


def is_caught(marked):
    """Return whether the linter reports the very word that is in brackets."""
    lines_before = marked[: marked.index("[")].split("\n")
    line = len(lines_before)
    column = len(lines_before[-1]) + 1
    prompt = marked.replace("[", "").replace("]", "")
    return any(alarm.line == line and alarm.column == column for alarm in alarms(prompt))


def report_recall(kind, texts, show):
    missed = [text for text in texts if not is_caught(text)]
    print(f"ambiguous prompts {kind}: {len(texts) - len(missed)} of {len(texts)} found")
    if show:
        for text in missed:
            print(f"  missed {text!r}")


def report_alarms(kind, texts, show):
    found = [(text, alarm) for text in texts for alarm in alarms(text)]
    # Many prompts share lines, and an alarm on such a line is one distinct alarm.
    distinct = {(text.split("\n")[alarm.line - 1], alarm.column): alarm for text, alarm in found}
    words = sum(len(text.split()) for text in texts)
    errors = sum(alarm.severity == "error" for _, alarm in found)
    alarmed_prompts = len({text for text, _ in found})
    print(
        f"{kind}: {len(texts)} distinct, {words:,} words; {len(found)} alarms "
        f"({errors} errors, {len(distinct)} distinct) in {alarmed_prompts} prompts"
    )
    if show:
        for (line, column), alarm in distinct.items():
            excerpt = line[max(0, column - SHOWN_BEFORE) : column + SHOWN_AFTER]
            print(f"  {alarm.message}\n    {excerpt!r}")


def main():
    show = "--show" in sys.argv
    for kind, texts in AMBIGUOUS.items():
        report_recall(kind, texts, show)
    if not (DATA / "traces").is_dir():
        sys.exit(f"No traces in {DATA}. Set THINKROOM_DATA to the folder that holds traces/.")
    for kind, texts in corpus(DATA / "traces").items():
        report_alarms(kind, texts, show)


if __name__ == "__main__":
    main()
