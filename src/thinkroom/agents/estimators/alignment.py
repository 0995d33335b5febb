"""The chance that a brief is understood, from runs' hand-off counts and failure labels (section 4.3)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from thinkroom.agents.estimators.fits import codes, logistic
from thinkroom.agents.estimators.resampling import Estimate, Floats, Resamples, too_little

FEWEST = 30
MOST_FRAMEWORKS = 50


class Labelled(Struct, frozen=True):
    handoffs: Annotated[int, Meta(ge=0, le=10**6)]
    failed: bool
    framework: str = ""


def alignment(table: Sequence[Labelled]) -> dict[str, Estimate]:
    """Equation 9 is used only if failures rise with hand-offs within frameworks, as it requires."""
    from scipy.optimize import minimize  # slow to import, and most audits have no labels

    rows = [row for row in table if row.handoffs]
    outcomes = {row.framework: set[bool]() for row in rows}
    for row in rows:
        outcomes[row.framework].add(row.failed)
    basis = f"{len(rows):,} labelled runs of {len(outcomes)} frameworks"
    mixed = [row for row in rows if len(outcomes[row.framework]) == 2]
    if len(mixed) < FEWEST or len(outcomes) > MOST_FRAMEWORKS:
        needs = f"{FEWEST} from frameworks with both outcomes, and at most {MOST_FRAMEWORKS} frameworks"
        return dict.fromkeys(("alignment", "failure_slope"), too_little(basis, needs))
    again, (counts, failed, framework) = Resamples(np.arange(len(mixed))), _columns(mixed)
    own = [(framework == at).astype(float) for at in np.unique(framework)]
    varies = any(np.ptp(counts[framework == at]) for at in np.unique(framework))
    slope = again.estimate(logistic(again, [np.log(counts), *own], failed)[:, 0] * (1 if varies else np.nan), basis)
    if slope.interval is None or slope.interval[0] <= 0:
        refuted = Estimate(None, None, f"failures are not shown to rise with hand-offs, in {basis}")
        return {"alignment": refuted, "failure_slope": slope}
    again, (counts, failed, framework) = Resamples(np.arange(len(rows))), _columns(rows)
    cells = codes(framework * 10**7 + counts)
    first = np.unique(cells, return_index=True)[1]
    design = np.column_stack([counts[first] / counts.mean(), np.equal.outer(framework[first], np.unique(framework))])
    start, fitted = np.full(design.shape[1], 0.1), list[float]()
    for lost, tried in zip(again.sums(failed, cells), again.sums(1, cells), strict=True):
        found = minimize(_misfit, start, (design, lost, tried), "L-BFGS-B", True, bounds=[(1e-9, 20)] * len(start))
        start = start if fitted else found.x
        fitted.append(found.x[0] / counts.mean())
    value, (low, high) = np.exp(-fitted[0]), np.quantile(np.exp(-np.array(fitted[1:])), (0.025, 0.975))
    interval = float(min(low, value)), float(max(high, value))
    return {"alignment": Estimate(float(value), interval, basis), "failure_slope": slope}


def _columns(rows: Sequence[Labelled]) -> tuple[Floats, Floats, Floats]:
    counts, failed = np.array([(row.handoffs, row.failed) for row in rows], float).T
    return counts, failed, codes([row.framework for row in rows]).astype(float)


def _misfit(rates: Floats, design: Floats, lost: Floats, tried: Floats) -> tuple[float, Floats]:
    """The negative log likelihood and its gradient, where a run succeeds with chance exp(-design @ rates)."""
    risk = design @ rates
    fails = -np.expm1(-risk)
    return float((tried - lost) @ risk - lost @ np.log(fails)), design.T @ (tried - lost / fails)
