"""Alignment, the paper's µ: the chance that a brief is understood (its section 4.3).

Logs do not say whether a run succeeded, so this is measured on the user's own table of hand-off counts and failures.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from thinkroom.agents.estimators.bootstrap import QUANTILES_95, Bootstrap, Estimate, Floats, too_little_data
from thinkroom.agents.estimators.regressions import distinct_rows, fit_logistic, indicator_columns, label_codes

_MIN_RUNS = 30
"""The fewest labelled runs. Each tells only one yes or no, so it takes more of them than other fits do."""
_MAX_FRAMEWORKS = 50
"""Each framework adds a parameter to every resample's fit, so the limit bounds the time that an audit takes."""
_MAX_HANDOFFS = 10**6
"""A larger count of one run's hand-offs is refused as a mistake in the table."""
_RATE_BOUNDS = (1e-9, 20)
"""The range of each rate of failure: above zero, so that the likelihood is finite, and up to all but certain."""
_FIRST_GUESS = 0.1
"""Where the search for each rate begins: a modest rate, well inside the bounds."""


class LabelledRun(Struct, frozen=True):
    """One row of the table that `--handoffs` names."""

    handoffs: Annotated[int, Meta(ge=0, le=_MAX_HANDOFFS)]
    failed: bool
    framework: str = ""


def estimate_alignment(table: Sequence[LabelledRun]) -> dict[str, Estimate]:
    """Return `alignment`, and the `failure_slope` that tests its model.

    The model says that failures rise with hand-offs within a framework. Unless the slope shows that they do, alignment
    has no value.
    """
    runs = [run for run in table if run.handoffs]
    outcomes_by_framework: dict[str, set[bool]] = {}
    for run in runs:
        outcomes_by_framework.setdefault(run.framework, set()).add(run.failed)
    basis = f"{len(runs):,} labelled runs of {len(outcomes_by_framework)} frameworks"

    # A framework whose runs all fail, or all succeed, says nothing of the slope.
    informative = [run for run in runs if outcomes_by_framework[run.framework] == {True, False}]
    if len(informative) < _MIN_RUNS or len(outcomes_by_framework) > _MAX_FRAMEWORKS:
        needs = f"{_MIN_RUNS} from frameworks with both outcomes, and at most {_MAX_FRAMEWORKS} frameworks"
        missing = too_little_data(basis, needs)
        return {"alignment": missing, "failure_slope": missing}

    slope = _failure_slope(informative, basis)
    if slope.interval is not None and slope.interval[0] > 0:
        alignment = _fit_alignment(runs, basis)
    else:
        alignment = Estimate(None, None, f"failures are not shown to rise with hand-offs, in {basis}")
    return {"alignment": alignment, "failure_slope": slope}


def _failure_slope(runs: Sequence[LabelledRun], basis: str) -> Estimate:
    """Return the slope of the log odds of failure on log hand-offs, with an intercept for each framework."""
    handoffs, failed, frameworks = _as_columns(runs)
    varies_within_a_framework = any(np.ptp(handoffs[frameworks == code]) > 0 for code in np.unique(frameworks))
    if not varies_within_a_framework:
        return too_little_data(basis, "more variety among them")
    bootstrap = Bootstrap(np.arange(len(runs)))
    intercepts = indicator_columns(frameworks).T
    coefficients = fit_logistic(bootstrap, [np.log(handoffs), *intercepts], failed)
    return bootstrap.estimate(coefficients[:, 0], basis)


def _fit_alignment(runs: Sequence[LabelledRun], basis: str) -> Estimate:
    """Return µ from equation 9, in which a run succeeds with its framework's own chance times µ ** hand-offs.

    That chance is exp(-design @ rates): the first rate is that of hand-offs, and each framework has one more. The
    interval is made of the resamples' percentiles, which cannot pass 1.
    """
    handoffs, failed, frameworks = _as_columns(runs)
    (cell_frameworks, cell_handoffs), cells = distinct_rows(frameworks, handoffs)
    mean_handoffs = handoffs.mean()  # dividing by it puts all the rates on one scale, which the optimiser needs
    design = np.column_stack([cell_handoffs / mean_handoffs, indicator_columns(cell_frameworks)])
    bootstrap = Bootstrap(np.arange(len(runs)))
    failures = bootstrap.sums(failed, cells)
    trials = bootstrap.sums(1, cells)

    data_rates = _best_rates(design, failures[0], trials[0], start=np.full(design.shape[1], _FIRST_GUESS))
    resampled_rates = [
        _best_rates(design, failures[row], trials[row], start=data_rates) for row in range(1, len(failures))
    ]
    value = float(np.exp(-data_rates[0] / mean_handoffs))
    resampled_values = np.exp(-np.array(resampled_rates)[:, 0] / mean_handoffs)
    low, high = np.quantile(resampled_values, QUANTILES_95).tolist()
    return Estimate(value, (min(low, value), max(high, value)), basis)


def _as_columns(runs: Sequence[LabelledRun]) -> tuple[Floats, Floats, Floats]:
    """Return each run's hand-offs, whether it failed, and a number for its framework."""
    handoffs = np.array([run.handoffs for run in runs], float)
    failed = np.array([run.failed for run in runs], float)
    frameworks = label_codes([run.framework for run in runs]).astype(float)
    return handoffs, failed, frameworks


def _best_rates(design: Floats, failures: Floats, trials: Floats, start: Floats) -> Floats:
    """Return the most likely rates. `design` has shape (cells, rates), and `failures` and `trials` (cells,)."""
    from scipy.optimize import minimize  # slow to import, and most audits have no labels

    def negative_log_likelihood_and_gradient(rates: Floats) -> tuple[float, Floats]:
        risks = design @ rates
        failure_chances = -np.expm1(-risks)
        successes = trials - failures
        loss = successes @ risks - failures @ np.log(failure_chances)
        return float(loss), design.T @ (trials - failures / failure_chances)

    bounds = [_RATE_BOUNDS] * len(start)
    return np.asarray(
        minimize(negative_log_likelihood_and_gradient, start, method="L-BFGS-B", jac=True, bounds=bounds).x
    )
