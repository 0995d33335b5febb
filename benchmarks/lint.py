"""The linter's recall on model-written prompts, and its alarms on the prompts in real agent logs.

`--show` lists the misses and the alarms.
"""

import gzip
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from thinkroom.checks.lint.rules import findings
from thinkroom.checks.lint.source import Source

DATA = Path(os.environ.get("THINKROOM_DATA") or Path(__file__).parents[2] / "shared" / "data")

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
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode(errors="replace")
    try:
        yield json.loads(text)
    except ValueError:
        for line in text.split("\n"):
            with suppress(ValueError):
                yield json.loads(line)


def prompts(node):
    """Each kind and text of prompt under a JSON value."""
    if isinstance(node, dict):
        if node.get("role") in ("system", "developer") or node.get("source") == "system":
            yield "system prompts", text_of(node.get("content") or node.get("message"))
        yield "system prompts", text_of(node.get("base_instructions"))
        if node.get("name") in ("Task", "Agent") and isinstance(node.get("input"), dict):
            yield "delegation briefs", text_of(node["input"].get("prompt"))
        if node.get("name") == "spawn_agent" and isinstance(node.get("arguments"), str):
            yield "delegation briefs", text_of(json.loads(node["arguments"]).get("message"))
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        if isinstance(child, dict | list):
            yield from prompts(child)


def text_of(content):
    if isinstance(content, list):
        return "\n\n".join(map(text_of, content))
    return text_of(content.get("text")) if isinstance(content, dict) else content or ""


def corpus(folder):
    """The distinct prompts of each kind."""
    kinds = {"system prompts": set(), "delegation briefs": set()}
    for path in folder.rglob("*.json*"):
        for record in records(path):
            for kind, text in prompts(record):
                kinds[kind].add(text)
    return {kind: sorted(filter(str.strip, texts)) for kind, texts in kinds.items()}


def alarms(text):
    return findings(Source("prompt.txt", text))


def caught(marked):
    before = marked[: marked.index("[")]
    place = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
    return place in [(alarm.line, alarm.column) for alarm in alarms(marked.replace("[", "").replace("]", ""))]


def main():
    for kind, texts in AMBIGUOUS.items():
        missed = [text for text in texts if not caught(text)]
        print(f"ambiguous prompts {kind}: {len(texts) - len(missed)} of {len(texts)} found")
        for text in missed if "--show" in sys.argv else ():
            print(f"  missed {text!r}")
    if not (DATA / "traces").is_dir():
        sys.exit(f"No traces in {DATA}. Set THINKROOM_DATA to the folder that holds traces/.")
    for kind, texts in corpus(DATA / "traces").items():
        found = [(text, alarm) for text in texts for alarm in alarms(text)]
        lines = {(text.split("\n")[alarm.line - 1], alarm.column): alarm for text, alarm in found}
        print(
            f"{kind}: {len(texts)} distinct, {sum(len(text.split()) for text in texts):,} words; {len(found)} alarms "
            f"({sum(alarm.severity == 'error' for _, alarm in found)} errors, {len(lines)} distinct) "
            f"in {len({text for text, _ in found})} prompts"
        )
        for (line, column), alarm in lines.items() if "--show" in sys.argv else ():
            print(f"  {alarm.message}\n    {line[max(0, column - 120) : column + 100]!r}")


if __name__ == "__main__":
    main()
