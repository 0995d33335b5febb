"""The protocol of "Think More or Read More?" in a SIMULATED world: what the rules may buy, and how they are scored."""

import banks
import numpy as np
from debate_grid import add_grid_flags, play_grid, usage_of
from debate_rules import PROBE_SAMPLES, SWEEP_CAPS, SWEEP_SAMPLES, Evidence, is_revised, probe_revisions
from debate_simulator import cut

from thinkroom.forecast.probe import Probe
from thinkroom.strategies.debate import PROBED_AGENTS, PROBED_REVISERS
from thinkroom.theory import Window

PAPER_REPLY, PAPER_QUESTION, PAPER_OVERHEAD = 264, 128, 64
"""Qwen2.5-7B on GSM8K."""
HELD_OUT_RUNS = 8


def add_flags(parser):
    add_grid_flags(parser)
    parser.add_argument("--banks", nargs="+", default=["*gpqa_diamond", "*math500"])


def load_banks(args):
    return {name: bank for pattern in args.banks for name, bank in banks.load(pattern).items()}


def unit_of(world):
    """The world's median reply over the paper's. It scales every size and budget."""
    return np.median(np.concatenate([lengths.ravel() for _, lengths in world.banks])) / PAPER_REPLY


def windows_of(world, args):
    unit = unit_of(world)
    sizes = (round(unit * tokens) for tokens in (PAPER_QUESTION, args.message, PAPER_OVERHEAD, args.cap))
    question, message, overhead, cap = sizes
    return [Window(round(unit * w), question, message, overhead, args.g_min * unit, cap) for w in args.windows]


def split(world):
    """The questions that calibrate, and those that are held out."""
    return banks.split(len(world.insight), world.rng)


def held_out_accuracy(world, unseen, sizes, windows):
    """By sizes and windows."""
    return play_grid(world, np.tile(unseen, HELD_OUT_RUNS), sizes, windows).debate.mean(0)


def gather(world, seen, sizes, windows):
    """All that a rule could buy on the calibration questions. Each call draws new samples."""
    prompt, caps = windows[0].question + windows[0].overhead, np.ceil(windows[0].cap * SWEEP_CAPS)
    swept = (part.reshape(len(seen), len(caps), -1) for part in world.draw(seen, len(caps) * SWEEP_SAMPLES))
    sweep, written = cut(tuple(swept), caps[:, None])
    probe, revised, probe_usage = _probe(world, seen, prompt, windows[0])
    grid = play_grid(world, seen, sizes, windows)
    return Evidence(
        sizes=sizes,
        windows=windows,
        credit=grid.debate,
        debate_usage=grid.usage,
        caps=caps,
        sweep=sweep,
        sweep_usage=usage_of(np.full(written.shape, prompt), written),
        probe=probe,
        prompt=np.full(len(seen), float(prompt)),
        revised=revised,
        probe_usage=probe_usage,
    )


def _probe(world, seen, prompt, window):
    """The drafts and the revisions of a plan's probe, and each question's usage."""
    answers, lengths = world.draw(seen, PROBE_SAMPLES + PROBED_AGENTS)
    drafts, written = cut((answers[:, :PROBE_SAMPLES], lengths[:, :PROBE_SAMPLES]), window.cap)
    group = (drafts[:, :PROBED_AGENTS], written[:, :PROBED_AGENTS])
    after, wanted = world.revise(seen, group, (answers[:, PROBE_SAMPLES:], lengths[:, PROBE_SAMPLES:]))
    after, rewritten = cut((after, wanted), window.cap)
    messages = np.minimum(group[1], window.message)

    revised, usage = [], usage_of(np.full(written.shape, prompt), written)
    for at in range(len(seen)):
        codes = {0: 0, -1: -1}  # a probe numbers each question's wrong answers from 1
        drafts[at] = [codes.setdefault(answer, len(codes) - 1) for answer in drafts[at].tolist()]
        revisions = []
        for agent in range(PROBED_REVISERS if is_revised(at) else 0):
            code = codes.setdefault(int(after[at, agent]), len(codes) - 1)
            revisions.append((code, rewritten[at, agent], wanted[at, agent] > window.cap))
            usage[at] += [prompt + messages[at].sum() - messages[at, agent], rewritten[at, agent]]
        revised += probe_revisions(at, drafts[at].tolist(), revisions, window.cap)
    return Probe(drafts, written.astype(float)), revised, usage
