"""Accuracy as a function of the room to think: the five forms of Nguyen, Gupta and Le, Table 1."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression, least_squares
from scipy.special import expit

from thinkroom.core.errors import InputError
from thinkroom.forecast.probe import Floats
from thinkroom.forecast.validation import check_array, check_integer, check_number, check_positive

Form = Literal["hill", "burr", "weibull", "power", "monotone"]
FORMS: tuple[Form, ...] = get_args(Form)
PARAMETERS: dict[Form, tuple[str, ...]] = {
    "hill": ("ceiling", "midpoint", "steepness"),
    "burr": ("ceiling", "midpoint", "steepness", "tail"),
    "weibull": ("ceiling", "midpoint", "steepness"),
    "power": ("ceiling", "midpoint", "steepness"),
    "monotone": ("ceiling",),
}
"""The fitted parameters of each form. A fit needs at least as many caps."""

_START_CEILING_RANGE = (0.01, 0.99)
"""The search starts from the best accuracy that was seen, but kept off the bounds of 0 and 1."""
_LOG_MIDPOINT_MARGIN = 5
"""How far the log of the midpoint may lie beyond those of the caps: a factor of about 150."""
_LOG_STEEPNESS_RANGE = (-3, 4)
"""From 0.05, which is almost flat, to 55, which is almost a step."""
_LOG_TAIL_RANGE = (-4, 4)
"""From 0.02 to 55, where Burr's form is almost Weibull's."""
_MOST_EVALUATIONS = 60
"""Bounds the time of a fit, of which an interval needs hundreds."""
_INTERVAL_QUANTILES = (0.025, 0.975)
"""The ends of a 95% interval."""


@dataclass(frozen=True)
class GainCurve:
    """The chance of a right answer as a function of the output tokens allowed. Call it with a number or an array.

    Args:
        ceiling: The accuracy with unlimited room, from 0 to 1.
        midpoint: The scale, in tokens. A Hill curve is at half its ceiling there.
        steepness: The exponent, which says how sharply the curve rises.
        form: "hill", "burr", "weibull", "power" or "monotone".
        tail: The second exponent of Burr's form. Below 1, the ceiling is approached more slowly.
        steps: For the monotone form only: caps in rising order, each with its share of the ceiling.

    Example:
        >>> curve = GainCurve(ceiling=0.8, midpoint=256, steepness=2)
        >>> curve([256, 768]).round(2).tolist()
        [0.4, 0.72]
    """

    ceiling: float
    midpoint: float = math.nan
    steepness: float = math.nan
    form: Form = "hill"
    tail: float = 1.0
    steps: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        _check_form(self.form)
        check_number("ceiling", self.ceiling, 0, 1)
        if self.form == "monotone":
            _check_steps(self.steps)
        else:
            check_positive(midpoint=self.midpoint, steepness=self.steepness, tail=self.tail)

    def __call__(self, room: ArrayLike) -> Floats:
        """Return the chance of a right answer with `room` output tokens, in the shape of `room`."""
        return self.ceiling * self.share(room)

    def share(self, room: ArrayLike) -> Floats:
        """Return the share of the ceiling that is reached with `room` output tokens, in the shape of `room`."""
        tokens = check_array("room", room, 0)
        if self.form != "monotone":
            return _smooth_share(self.form, tokens, self.midpoint, self.steepness, self.tail)
        caps, shares = np.array(self.steps).T
        steps_reached = np.searchsorted(caps, tokens, side="right")
        return np.asarray(np.append(0.0, shares)[steps_reached])


@dataclass(frozen=True)
class CurveScore:
    """How well one form predicts caps that it was not fitted on, as `rank_gain_curves` returns it.

    Attributes:
        curve: The form, fitted to all the caps.
        leave_one_out: The root mean square error in accuracy, with each cap predicted from the others.
        out_of_range: The absolute error at the highest cap, predicted from the others.
    """

    curve: GainCurve
    leave_one_out: float
    out_of_range: float

    @property
    def total(self) -> float:
        """The sum of both errors, by which the forms are ranked."""
        return self.leave_one_out + self.out_of_range


def fit_gain_curve(caps: ArrayLike, accuracy: ArrayLike, form: Form = "hill") -> GainCurve:
    """Fit a gain curve by least squares.

    Args:
        caps: Limits on output tokens, all different, in any order. Burr's form needs four, and the other smooth ones
            three.
        accuracy: The accuracy that was measured at each cap, from 0 to 1.
        form: "hill", "burr", "weibull", "power" or "monotone".

    Returns:
        The fitted curve.

    Example:
        >>> curve = fit_gain_curve([64, 128, 256, 512, 1024, 2048], [0.0, 0.02, 0.44, 0.86, 0.87, 0.88])
        >>> round(curve.ceiling, 2), round(curve.midpoint)
        (0.88, 256)
    """
    _check_form(form)
    sorted_caps, measured = _check_sweep(caps, accuracy, fewest=len(PARAMETERS[form]))
    if form == "monotone":
        return _fit_monotone(sorted_caps, measured)
    return _fit_smooth(sorted_caps, measured, form)


def rank_gain_curves(caps: ArrayLike, accuracy: ArrayLike) -> list[CurveScore]:
    """Rank all five forms by how well each predicts caps that it was not fitted on.

    Args:
        caps: Five or more limits on output tokens, all different.
        accuracy: The accuracy that was measured at each cap, from 0 to 1.

    Returns:
        A score for each form, the best first.

    Example:
        >>> caps = [64, 128, 192, 256, 384, 512, 1024]
        >>> accuracy = GainCurve(0.8, 300, 2.5, form="burr", tail=0.4)(caps)
        >>> rank_gain_curves(caps, accuracy)[0].curve.form
        'burr'
    """
    most_parameters = max(len(names) for names in PARAMETERS.values())
    sorted_caps, measured = _check_sweep(caps, accuracy, fewest=most_parameters + 1)
    scores = [_score_form(sorted_caps, measured, form) for form in FORMS]
    return sorted(scores, key=lambda score: score.total)


def gain_curve_intervals(
    caps: ArrayLike, right: ArrayLike, form: Form = "hill", *, refits: int = 500, seed: int = 0
) -> dict[str, tuple[float, float]]:
    """Find 95% intervals for a curve's parameters, by a bootstrap that resamples whole questions.

    Args:
        caps: Limits on output tokens, all different.
        right: Questions by caps: 1 or 0 for whether the question was answered right, or its share of right samples.
        form: "hill", "burr", "weibull", "power" or "monotone".
        refits: The number of resamples. The default is the paper's.
        seed: The seed of the resampling.

    Returns:
        The low and the high end for each parameter of the form, by name.

    Example:
        >>> right = [[1, 1, 1, 1], [0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0]] * 25
        >>> intervals = gain_curve_intervals([128, 256, 512, 1024], right, refits=20)
        >>> low, high = intervals["ceiling"]
        >>> low < 0.75 < high
        True
    """
    _check_form(form)
    outcomes = check_array("right", right, 0, 1)
    rng = np.random.default_rng(check_integer("seed", seed, 0))
    if outcomes.ndim != 2 or len(outcomes) < 2:
        raise InputError("right must have one row per question, two or more, and one column per cap.")

    curves = []
    for _ in range(check_integer("refits", refits, 2)):
        resampled = outcomes[rng.integers(len(outcomes), size=len(outcomes))]
        curves.append(fit_gain_curve(caps, resampled.mean(0), form))

    intervals = {}
    for name in PARAMETERS[form]:
        low, high = np.quantile([getattr(curve, name) for curve in curves], _INTERVAL_QUANTILES)
        intervals[name] = (float(low), float(high))
    return intervals


def _fit_monotone(caps: Floats, accuracy: Floats) -> GainCurve:
    """Fit the closest step function that never falls. The caps are in rising order."""
    levels = np.clip(isotonic_regression(accuracy).x, 0, 1)
    ceiling = float(levels[-1])
    shares = levels / ceiling if ceiling else levels
    steps = tuple(zip(caps.tolist(), shares.tolist(), strict=True))
    return GainCurve(ceiling, form="monotone", steps=steps)


def _fit_smooth(caps: Floats, accuracy: Floats, form: Form) -> GainCurve:
    """Fit one of the four smooth forms. The caps are in rising order.

    The search is over the ceiling and the logarithms of the other parameters, which keeps those above 0.
    """

    def residuals(point: Floats) -> Floats:
        return np.asarray(point[0] * _smooth_share(form, caps, *np.exp(point[1:])) - accuracy)

    start_ceiling = float(np.clip(accuracy.max(), *_START_CEILING_RANGE))
    first_cap_past_half = caps[np.argmax(accuracy >= accuracy.max() / 2)]
    start_log_steepness = 0.0 if form == "power" else 1.0  # the power form's exponent sets its tail, not its rise
    log_midpoint_range = (math.log(caps[0]) - _LOG_MIDPOINT_MARGIN, math.log(caps[-1]) + _LOG_MIDPOINT_MARGIN)
    search = {  # the start, the least and the most
        "ceiling": (start_ceiling, 0, 1),
        "midpoint": (math.log(first_cap_past_half), *log_midpoint_range),
        "steepness": (start_log_steepness, *_LOG_STEEPNESS_RANGE),
        "tail": (0.0, *_LOG_TAIL_RANGE),
    }
    start, low, high = np.array([search[name] for name in PARAMETERS[form]]).T
    point = least_squares(residuals, start, bounds=(low, high), max_nfev=_MOST_EVALUATIONS).x

    fitted = np.exp(point[1:]).tolist()
    tail = fitted[2] if form == "burr" else 1.0
    return GainCurve(float(point[0]), midpoint=fitted[0], steepness=fitted[1], form=form, tail=tail)


def _score_form(caps: Floats, accuracy: Floats, form: Form) -> CurveScore:
    """Score one form by predicting each cap from the others. The caps are in rising order."""
    errors = np.empty(len(caps))
    for left_out, cap in enumerate(caps):
        curve = fit_gain_curve(np.delete(caps, left_out), np.delete(accuracy, left_out), form)
        errors[left_out] = curve(cap) - accuracy[left_out]
    return CurveScore(
        curve=fit_gain_curve(caps, accuracy, form),
        leave_one_out=math.sqrt(np.mean(errors**2)),
        out_of_range=float(abs(errors[-1])),
    )


def _smooth_share(form: Form, room: Floats, midpoint: float, steepness: float, tail: float = 1.0) -> Floats:
    """Return a smooth form's share of its ceiling. It works in logarithms, so that steep curves do not overflow.

    In the comments, x is room / midpoint and k is the steepness.
    """
    if form == "power":  # 1 - (1 + x)^-k
        return np.asarray(-np.expm1(-steepness * np.log1p(room / midpoint)))
    with np.errstate(divide="ignore", over="ignore"):
        log_power = steepness * np.log(room / midpoint)
        if form == "hill":  # x^k / (1 + x^k)
            return np.asarray(expit(log_power))
        if form == "weibull":  # 1 - exp(-x^k)
            return np.asarray(-np.expm1(-np.exp(log_power)))
        return np.asarray(-np.expm1(-tail * np.logaddexp(0, log_power)))  # Burr: 1 - (1 + x^k)^-tail


def _check_sweep(caps: ArrayLike, accuracy: ArrayLike, fewest: int) -> tuple[Floats, Floats]:
    """Check a list of caps with the accuracy at each, and return both in rising order of cap."""
    tokens = check_array("caps", caps, 1)
    measured = check_array("accuracy", accuracy, 0, 1)
    paired = tokens.ndim == 1 and tokens.shape == measured.shape
    if not paired or len(tokens) < fewest or len(np.unique(tokens)) < len(tokens):
        raise InputError(f"Give {fewest} or more caps, all different, with one accuracy for each.")
    order = tokens.argsort()
    return tokens[order], measured[order]


def _check_steps(steps: ArrayLike) -> None:
    table = check_array("steps", steps, 0)
    are_pairs = table.ndim == 2 and table.shape[1] == 2
    if not are_pairs or (np.diff(table, axis=0) < 0).any() or table[-1, 1] > 1:
        raise InputError("steps must be (cap, share of the ceiling) pairs in rising order.")


def _check_form(form: str) -> None:
    if form not in FORMS:
        raise InputError(f"There is no gain curve {form!r}. The forms are {', '.join(FORMS)}.")
