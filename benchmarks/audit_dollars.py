"""The dollars of `thinkroom audit` beside those of ccusage, model by model, on the public Claude Code and Codex logs.

Usage: python benchmarks/audit_dollars.py PATH_TO_CCUSAGE
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import banks

import thinkroom

LAYOUTS = {
    "claude": ("claude-code", "CLAUDE_CONFIG_DIR", "projects"),
    "codex": ("codex", "CODEX_HOME", "sessions"),
}
"""For each of ccusage's commands: the folder of public logs, the variable that names a home, and the logs' place."""


def unpack(source, target):
    """Copy a folder of logs, decompressed, since ccusage reads only plain files."""
    for path in source.rglob("*.jsonl*"):
        copy = target / str(path.relative_to(source)).removesuffix(".gz")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


def ccusage(agent, variable, home):
    """Return ccusage's total dollars, and its dollars and its tokens by model. It gives no dollars for Codex's."""
    command = [sys.argv[1], agent, "daily", "--offline", "--json"]
    printed = subprocess.run(command, env=os.environ | {variable: home}, capture_output=True, check=True).stdout
    report = json.loads(printed)
    usd = Counter()
    tokens = Counter()
    for day in report["daily"]:
        for model in day.get("modelBreakdowns", ()):
            usd[model["modelName"]] += model["cost"]
            tokens[model["modelName"]] += sum(count for key, count in model.items() if key.endswith("Tokens"))
        for name, model in day.get("models", {}).items():
            tokens[name] += model["totalTokens"]
    totals = report["totals"]
    return totals.get("totalCost", totals.get("costUSD")), usd, tokens


def main():
    for agent, (source, variable, subfolder) in LAYOUTS.items():
        with tempfile.TemporaryDirectory() as home:
            unpack(banks.DATA / "traces" / source, Path(home, subfolder))
            ours = thinkroom.audit(home)
            their_total, their_usd, their_tokens = ccusage(agent, variable, home)
        print(f"{source}: thinkroom ${ours.totals.priced_usd:.4f}, ccusage ${their_total:.4f}")
        models = {model.model: model for model in ours.spend.by_model}
        for name in models | their_tokens:
            model = models.get(name)
            tokens = model.input_tokens + model.output_tokens if model else 0
            usd = f", ${model.priced_usd:.4f} and ${their_usd[name]:.4f}" if model and name in their_usd else ""
            print(f"  {name}: {tokens:,} and {their_tokens[name]:,} tokens{usd}")


if __name__ == "__main__":
    main()
