"""The linter's recall and false alarms on model-written cases, and its alarms on the prompts in real agent logs.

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

# Written by the model that wrote the rules, after the rules were fixed. The ambiguous word is in «marks».
AMBIGUOUS = {
    "with competing labels": [
        "Current rate: 40 mL/h\nPrevious rate: 25 mL/h\nGo up to 60. If pressure drops, return to the «previous» rate.",
        "Ship build 88. On failed health checks redeploy the «prior» build.\nLive build: 87\nPrior build: 86",
        "Move {name} to Gold. If the card is declined, leave them on their «old» plan.\n{old_plan} / {current_plan}",
        "| Current limit | Previous limit |\n| 5k | 2k |\nRaise it to 8k; on a fraud flag apply the «previous» limit.",
        "<current_price>9</current_price><last_price>7</last_price> Charge 11. If sales dip, use the «last» price.",
        "Original ETA: May 2\nRevised ETA: May 9\nPush it a week, and tell them how far it is from the «original» ETA.",
        "Setpoint (current): 21\nSetpoint (previous): 19\nMake it 23, and at night go back to the «previous» one.",
        "Hand the ticket to Ana and cc the «previous» owner.\nOwner: {{ t.owner }}\nPrevious owner: {{ t.prev_owner }}",
        "currentTtl=300 previousTtl=60\nSet the TTL to 900. Should errors rise, put the «previous» TTL back.",
        "Latest reading: 7.1\nPrevious reading: 6.8\nTake another sample, then chart the «latest» reading.",
        "Current shift: nights\nNext shift: days\nAfter the handover, page the lead of the «next» shift.",
        "Now: 12 units\nBefore: 10 units\nGive 14 units. If glucose is low, give what she had «previously».",
        "Current address: {a}\nFormer address: {b}\nRecord the move to {c}. Forward mail from the «former» address.",
        "- **Current tag:** v4\n- **Previous tag:** v3\nRelease v5. Rollback target: «previous» tag.",
        "Current seat: 4A\nPrevious seat: 9C\nRebook her in 2B. If that fails she keeps her «current» seat.",
    ],
    "without labels": [
        "Upgrade the driver. If the screen flickers, roll back to the «previous» version.",
        "Try a shorter timeout, and restore the «original» settings if the tests fail.",
        "Check the «previous» answer for arithmetic slips.",
        "Build on what the «last» agent found.",
        "The critic has responded. Defend «your» answer or concede.",
        "Tell the sub-agent to write its results «here».",
        "Three writers have had a go. Polish the «latest» draft.",
        "Lower the threshold to 0.4, then report the «current» threshold.",
        "Answer the «original» question, not the rewritten one.",
        "Pass this note on unchanged: the bug is «here», in my branch.",
        "Leave anything that you cannot finish for the «next» agent.",
        "Message for the planner, from the tester: «your» numbers do not add up.",
        "If the migration stalls, switch back to the «old» cluster.",
        "Swap the filter. If flow is still poor, refit the «earlier» one.",
        "Queue this for the night worker: cancel every order placed «today».",
    ],
}

# The rules that tell prompts from other strings were adjusted on these two sets.
# Each is a file's name and text.
AMBIGUOUS_IN_FILES = [
    ("ops.py", 'PLAYBOOK = """Scale to {n} pods.\nIf latency climbs, go back to the «previous» replica count."""'),
    ("bot.py", 'client.messages.create(system="Quote 12% off. If refused, revert to the «old» price.", model=m)'),
    ("bot.py", 'turns.append({"role": "user", "content": f"The judge gave {n}/10. Improve «your» answer."})'),
    ("chain.py", 'step = PromptTemplate.from_template("Two editors have been over it. Check the «latest» draft.")'),
    ("crew.py", 'Task(description="Bump the quota. On errors, restore the «prior» limit.", agent=admin)'),
    ("flow.py", 'def brief(t):\n    return f"Ticket {t}. Tell the next agent to put the patch «here»."'),
    ("flow.py", 'text = "Old rate: {a}\\nCurrent rate: {b}\\n"\ntext += "Set 5%. If churn rises, use the «old» rate."'),
    ("run.py", 'out = pipe("Swap in the new index; if recall drops, switch back to the «earlier» one.")'),
    ("graph.py", 'state["messages"] += [HumanMessage("Pick up where the «previous» agent stopped.")]'),
    ("nurse.py", 'RULES = ["Taper by 2 mg a week.", "If symptoms return, resume the «previous» dose."]'),
    ("a.yaml", "reviser:\n  system: |\n    A critic has commented. Revise the «last» draft accordingly."),
    ("tasks.yaml", "deploy:\n  description: Ship it. If the canary fails, roll back to the «previous» release."),
    ("a.yaml", "steps:\n  - say: Double the timeout, and restore the «original» value afterwards."),
    (
        "a.json",
        '{"prev_tier": "B", "current_tier": "A", "input": "Make them S. If unpaid, apply the «previous» tier."}',
    ),
    ("a.jsonl", '{"messages": [{"role": "system", "content": "Grade the «previous» response from 1 to 5."}]}'),
    ("a.toml", '[agent]\ninstructions = "Lower the bid. Should clicks fall, return to the «former» bid."'),
    ("a.j2", "Previous plan: {{ a }}\nCurrent plan: {{ b }}\nUpgrade them; on a chargeback use the «previous» plan."),
    ("a.md", "Previous draft: {a}\nCurrent draft: {b}\nRewrite it. If that is worse, send the «previous» draft."),
    ("a.txt", "Last summary: {a}\nCurrent summary: {b}\nUpdate it, then list what the «last» summary left out."),
    ("a.txt", "Previous score: 6\nCurrent score: 7\nMark it again, and say how far it is from the «previous» score."),
]
HARMLESS = {
    "ordinary prompts": [
        (
            "a.txt",
            "Previous summary:\n{summary}\n\nNew turns:\n{turns}\n\nFold the new turns into the previous summary.",
        ),
        ("a.txt", "Here is the previous summary: {s}\nRevise the previous summary so that it covers: {text}"),
        ("a.txt", "Extend the previous summary.\n<previous_summary>{a}</previous_summary>\n<new_text>{b}</new_text>"),
        ("a.txt", "Summary so far: {s}\nIf nothing is new, return the previous summary as it is.\nUpdated summary:"),
        ("a.txt", "Previous summary: {a}\nCurrent chunk: {b}\nKeep every name from the previous summary."),
        ("a.txt", "Previous notes: {a}\nNew notes: {b}\nMerge the new notes into the previous notes."),
        (
            "a.txt",
            "Original text: {a}\nCurrent translation: {b}\nCheck the current translation against the original text.",
        ),
        ("a.txt", "Old code:\n{a}\nNew code:\n{b}\nExplain what the old code did that the new code does not."),
        ("a.txt", "Chat history: {h}\nLatest question: {q}\nRewrite the latest question so that it stands alone."),
        (
            "a.txt",
            "Previous quarter: {a}\nCurrent quarter: {b}\nCompare the current quarter with the previous quarter.",
        ),
        ("a.txt", "Your previous reply was not valid JSON: {reply}\nFix the previous reply and send it again."),
        ("a.txt", "Existing outline: {o}\nNew sources: {s}\nUpdate the existing outline.\nNew outline:"),
        ("a.txt", "Original query: {q}\nPrevious queries: {p}\nWrite a search unlike the previous queries."),
        ("a.txt", "Current page: {url}\nPrevious action: {a}\nIf the previous action failed, try another element."),
        ("a.txt", "Answer in the user's language. If the last message is only thanks, reply in one line."),
    ],
    "strings that are no prompts": [
        ("db.py", "def undo():\n    '''Roll back to the previous revision.'''"),
        ("db.py", 'problem = f"Bad schema {n}. Revert to the previous version."\nraise MigrationError(problem)'),
        ("llm.py", 'self._log.warning("Model timed out; falling back to the previous model")'),
        ("cli.py", 'undo: bool = typer.Option(False, "--undo", help="Restore the previous prompt version.")'),
        ("cli.py", 'if click.confirm("Restore the original settings?"):\n    reset()'),
        ("api.py", 'return JSONResponse({"detail": "Retry, or go back to the previous version."}, 409)'),
        ("ui.py", 'button.setToolTip("Go back to the previous view.")'),
        ("test_a.py", '@pytest.mark.skip(reason="cannot restore the previous state on Windows")\ndef test_a(): ...'),
        ("test_a.py", 'self.assertEqual(a, b, "should fall back to the previous value")'),
        ("llm.py", 'span.add_event("retry failed, fall back to the previous answer")  # openai'),
        ("job.py", 'OUTCOMES = {3: "Deploy failed. Rolled back to the previous release."}'),
        ("ci.yml", "jobs:\n  ship:\n    steps:\n      - name: Roll back to the previous release on failure"),
        ("openapi.json", '{"post": {"summary": "Restore a file to its previous version.", "operationId": "undo"}}'),
        ("a.toml", "# Reset to the previous value if the probe fails.\nretries = 3"),
        ("a.j2", "{# We used to fall back to the previous model here. #}\nAnswer briefly: {{ q }}"),
    ],
}

# Written after that. At first sight 13 of these were found, and there were 2 and 1 false alarms in the next two lists.
# Three of those faults were then mended, so it is the first figures that show what to expect on new prompts.
LATER_AMBIGUOUS = [
    ("a.py", 'DOSING = f"""Patient {p}. Increase to 30 mg. With any dizziness, drop back to the «prior» dose."""'),
    ("a.py", 'reply = model.respond("Apply the patch. If CI goes red, revert to the «last» commit.")'),
    ("a.py", 'history.append(("user", "The verifier rejected it. Reconsider «your» solution."))'),
    ("a.py", 'Agent(role="editor", goal="Critique the «latest» draft from the team")'),
    ("a.py", 'def make(job):\n    return dedent(f"""\n    Job {job}.\n    Fix the «previous» attempt.\n    """)'),
    ("a.py", 'cfg = dict(system_message="Raise the cap to 9, then report the «current» limit.")'),
    ("a.py", 'msg = "The «previous» reviewer missed a bug, which needs finding."\nllm.invoke(msg)'),
    ("a.py", 'BODY = "Discounts end Friday, when the price goes back to the «old» level."\nsend(BODY)'),
    ("a.py", 'parts = [f"Previous limit: {a}", f"Current limit: {b}", "Halve it, or else keep the «previous» limit."]'),
    ("a.yaml", "- role: user\n  content: Ask the sub-agent to store the file «here»."),
    ("a.yaml", "judge:\n  template: >\n    Two solvers replied. Score the «last» answer out of ten."),
    ("a.json", '{"nodes": [{"type": "llm", "text": "Change the owner. If they object, restore the «former» owner."}]}'),
    ("a.toml", "[stage.two]\nprompt = 'Verify the «earlier» result before going on.'"),
    ("a.md", "Old address: {a}\nNew address: {b}\nUpdate it to {c}, and send the parcel to the «old» address."),
    ("a.hbs", "Current ETA: {{a}}\nPrevious ETA: {{b}}\nAdd a day, then apologise for missing the «previous» ETA."),
]
LATER_HARMLESS = {
    "ordinary prompts": [
        ("a.txt", "Update the previous summary with the new events.\n\nPrevious summary: {a}\nNew events: {b}"),
        ("a.txt", "## Previous summary\n{a}\n\n## New summary\nWrite it here. Do not repeat the previous summary."),
        ("a.txt", "Current memory: {m}\nNew facts: {f}\nAdd to the current memory only what is missing."),
        ("a.txt", "Original essay: {a}\nNew essay: {b}\nSay whether the meaning of the original essay survives."),
        ("a.txt", "Previous chapter: {a}\nWrite the next chapter in the voice of the previous chapter."),
        ("a.txt", "Old schema: {a}\nNew schema: {b}\nWrite SQL that migrates the old schema to the new one."),
        ("a.txt", "Previous guess: {g}\nFeedback: {f}\nMake a guess that differs from the previous guess."),
        ("a.txt", "Draft: {draft}\nImprove the previous draft, and keep it under 100 words."),
        ("a.txt", "Current weather: {w}\nSuggest clothes for the current weather."),
        ("a.txt", "Last login: {t}\nCurrent time: {n}\nGreet the user, and mention the last login if it was long ago."),
    ],
    "strings that are no prompts": [
        ("a.py", 'warnings.warn("This will revert to the previous default in 3.0.", FutureWarning)'),
        ("a.py", 'class Stale(Exception):\n    text = "Reload, or restore the previous version."'),
        ("a.py", 'LOG.exception("Could not roll back to the previous state: " + str(e))'),
        ("a.py", 'flash("Saved. You can go back to the previous version at any time.")'),
        ("a.py", 'keep: bool = Field(True, description="Fall back to the previous value on errors.")'),
        ("a.py", 'menu.add("Undo", "Go back to the previous state of the canvas.")'),
        ("a.py", 'sys.stderr.write("Use --undo to restore the previous settings.\\n")'),
        ("a.py", 'def test_undo():\n    case = "Revert to the previous value when asked."'),
        ("a.yaml", "inputs:\n  undo:\n    description: Roll back to the previous release."),
        ("a.json", '{"errors": {"E7": "Restore the previous version, then try again."}}'),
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


def alarms(text, name="prompt.txt"):
    return lint_source(SourceFile(name, text))


def is_caught(name, marked):
    """Return whether the linter reports the very word that is marked."""
    lines_before = marked[: marked.index("«")].split("\n")
    line = len(lines_before)
    column = len(lines_before[-1]) + 1
    prompt = marked.replace("«", "").replace("»", "")
    return any(alarm.line == line and alarm.column == column for alarm in alarms(prompt, name))


def report_recall(kind, files, show):
    missed = [text for name, text in files if not is_caught(name, text)]
    print(f"ambiguous prompts {kind}: {len(files) - len(missed)} of {len(files)} found")
    if show:
        for text in missed:
            print(f"  missed {text!r}")


def report_false_alarms(kind, files, show):
    alarmed = [(text, found[0]) for name, text in files if (found := alarms(text, name))]
    print(f"{kind}: a false alarm in {len(alarmed)} of {len(files)}")
    if show:
        for text, alarm in alarmed:
            print(f"  {alarm.severity} in {text!r}")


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
        report_recall(kind, [("prompt.txt", text) for text in texts], show)
    report_recall("in code, data and templates", AMBIGUOUS_IN_FILES, show)
    for kind, files in HARMLESS.items():
        report_false_alarms(kind, files, show)
    report_recall("(later set)", LATER_AMBIGUOUS, show)
    for kind, files in LATER_HARMLESS.items():
        report_false_alarms(f"{kind} (later set)", files, show)
    if not (DATA / "traces").is_dir():
        sys.exit(f"No traces in {DATA}. Set THINKROOM_DATA to the folder that holds traces/.")
    for kind, texts in corpus(DATA / "traces").items():
        report_alarms(kind, texts, show)


if __name__ == "__main__":
    main()
