"""Accuracy as a function of the room to think: the five forms of Nguyen, Gupta and Le, Table 1."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression, least_squares
from scipy.special import expit

from thinkroom.core.errors import InputError
from thinkroom.forecast.numbers import array, count, positive, within
from thinkroom.forecast.probe import Floats

Form = Literal["hill", "burr", "weibull", "power", "monotone"]
FORMS: tuple[Form, ...] = get_args(Form)
PARAMETERS = {"burr": 4, "hill": 3, "weibull": 3, "power": 3, "monotone": 1}


@dataclass(frozen=True)
class GainCurve:
    """Call it with a number of output tokens to get the chance of a right answer."""

    ceiling: float
    midpoint: float = math.nan
    """The scale, in tokens. A Hill curve is at half its ceiling there."""
    steepness: float = math.nan
    form: Form = "hill"
    tail: float = 1.0
    """Burr's second exponent."""
    steps: tuple[tuple[float, float], ...] = ()
    """All that the monotone form uses: caps in rising order, each with its share of the ceiling."""

    def __post_init__(self) -> None:
        _check_form(self.form)
        within("ceiling", self.ceiling, 0, 1)
        if self.form != "monotone":
            positive(midpoint=self.midpoint, steepness=self.steepness, tail=self.tail)
            return
        steps = array("steps", self.steps, 0)
        if steps.ndim != 2 or steps.shape[1] != 2 or (np.diff(steps, axis=0) < 0).any() or steps[-1, 1] > 1:
            raise InputError("steps must be (cap, share of the ceiling) pairs in rising order.")

    def __call__(self, room: ArrayLike) -> Floats:
        return self.ceiling * self.share(room)

    def share(self, room: ArrayLike) -> Floats:
        """The part of the ceiling that this room reaches."""
        tokens = array("room", room, 0)
        if self.form != "monotone":
            return _share(self.form, tokens, self.midpoint, self.steepness, self.tail)
        caps, shares = np.array(self.steps).T
        return np.asarray(np.append(0.0, shares)[np.searchsorted(caps, tokens, side="right")])


@dataclass(frozen=True)
class CurveScore:
    """Root mean square errors of one form, as shares."""

    curve: GainCurve
    leave_one_out: float
    out_of_range: float
    """At the highest cap, from the others."""

    @property
    def total(self) -> float:
        return self.leave_one_out + self.out_of_range


def fit_gain_curve(caps: ArrayLike, accuracy: ArrayLike, form: Form = "hill") -> GainCurve:
    """The least-squares curve through the accuracy (0 to 1) measured at each cap."""
    _check_form(form)
    at, seen = _sweep(caps, accuracy, PARAMETERS[form])
    if form == "monotone":
        level = np.clip(isotonic_regression(seen).x, 0, 1)
        shares = level / (level[-1] or 1)
        return GainCurve(float(level[-1]), form=form, steps=tuple(zip(at.tolist(), shares.tolist(), strict=True)))

    def misses(point: Floats) -> Floats:
        return np.asarray(point[0] * _share(form, at, *np.exp(point[1:])) - seen)

    free, half = PARAMETERS[form], at[np.argmax(seen >= seen.max() / 2)]
    start = [float(np.clip(seen.max(), 0.01, 0.99)), math.log(half), 0.0 if form == "power" else 1.0, 0.0]
    low, high = [0, math.log(at[0]) - 5, -3, -4], [1, math.log(at[-1]) + 5, 4, 4]
    point = least_squares(misses, start[:free], bounds=(low[:free], high[:free]), max_nfev=60).x
    midpoint, steepness, tail = [*np.exp(point[1:]).tolist(), 1.0][:3]
    return GainCurve(float(point[0]), midpoint, steepness, form, tail)


def rank_gain_curves(caps: ArrayLike, accuracy: ArrayLike) -> list[CurveScore]:
    """All five forms, best first, by how well each predicts caps that it was not fitted on."""
    at, seen = _sweep(caps, accuracy, max(PARAMETERS.values()) + 1)
    scores = []
    for form in FORMS:
        fits = (fit_gain_curve(np.delete(at, out), np.delete(seen, out), form) for out in range(len(at)))
        misses = np.array([fit(cap) for fit, cap in zip(fits, at, strict=True)]) - seen
        scores.append(CurveScore(fit_gain_curve(at, seen, form), math.sqrt(np.mean(misses**2)), float(abs(misses[-1]))))
    return sorted(scores, key=lambda score: score.total)


def gain_curve_intervals(
    caps: ArrayLike, right: ArrayLike, form: Form = "hill", *, refits: int = 500, seed: int = 0
) -> dict[str, tuple[float, float]]:
    """95% bootstrap intervals of the parameters. `right` is questions by caps; whole questions are resampled."""
    _check_form(form)
    table, rng = array("right", right, 0, 1), np.random.default_rng(count("seed", seed, 0))
    if table.ndim != 2 or len(table) < 2:
        raise InputError("right must have one row per question, two or more, and one column per cap.")
    draws = (rng.integers(len(table), size=len(table)) for _ in range(count("refits", refits, 2)))
    fits = [fit_gain_curve(caps, table[rows].mean(0), form) for rows in draws]
    intervals = {}
    for name in ("ceiling", "midpoint", "steepness", "tail")[: PARAMETERS[form]]:
        low, high = np.quantile([getattr(fit, name) for fit in fits], [0.025, 0.975])
        intervals[name] = (float(low), float(high))
    return intervals


def _share(form: Form, room: Floats, midpoint: float, steepness: float, tail: float = 1.0) -> Floats:
    """In logarithms, so that steep curves do not overflow."""
    if form == "power":
        return np.asarray(-np.expm1(-steepness * np.log1p(room / midpoint)))
    with np.errstate(divide="ignore", over="ignore"):
        power = steepness * np.log(room / midpoint)
        if form == "hill":
            return np.asarray(expit(power))
        return np.asarray(-np.expm1(-np.exp(power) if form == "weibull" else -tail * np.logaddexp(0, power)))


def _sweep(caps: ArrayLike, accuracy: ArrayLike, least: int) -> tuple[Floats, Floats]:
    at, seen = array("caps", caps, 1), array("accuracy", accuracy, 0, 1)
    if at.ndim != 1 or at.shape != seen.shape or len(np.unique(at)) < max(least, len(at)):
        raise InputError(f"Give {least} or more caps, all different, with one accuracy for each.")
    return np.sort(at), seen[at.argsort()]


def _check_form(form: str) -> None:
    if form not in FORMS:
        raise InputError(f"There is no gain curve {form!r}. The forms are {', '.join(FORMS)}.")
