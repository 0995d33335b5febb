"""Which questions a comparison takes and in what order, what scores them, and which test weighs the scores."""

from dataclasses import dataclass, field, replace

from thinkroom.comparison.asking import units_of
from thinkroom.comparison.line_up import LineUp
from thinkroom.comparison.options import CompareOptions
from thinkroom.comparison.scoring import ByGrades, ByLabels, ByReference, Scorer, Unit
from thinkroom.core.errors import InputError
from thinkroom.evidence.any_look import AnyLook
from thinkroom.evidence.one_look import OneLook
from thinkroom.grading.judge import Judge
from thinkroom.runtime.labelling import Labels, labels_for

_AT_RANDOM = (
    "That assumes that gold answers are missing at random: whether a question has one must have nothing to do with "
    "which arm is right."
)


@dataclass(frozen=True)
class Design:
    """All that is decided before the first question is asked."""

    units: list[Unit]
    scorer: Scorer
    test: type[AnyLook]
    judge: Judge | None
    warnings: list[str]
    labels: Labels = field(default_factory=dict)
    left_aside: list[Unit] = field(default_factory=list)
    """The questions without gold answers, where no labels are asked for. They are answered only if that is free."""

    @property
    def takes_labels(self) -> bool:
        """Whether some questions lack a gold answer, or a judge is to be checked."""
        return isinstance(self.scorer, ByLabels)

    @property
    def corrects_judge(self) -> bool:
        """Whether the labels are the truth, and the judge only helps to estimate it."""
        return self.judge is not None and bool(self.labels)

    def without_first(self, count: int) -> "Design":
        """Return this design without its first questions."""
        return replace(self, units=self.units[count:])


def design_of(lined_up: LineUp, options: CompareOptions) -> Design:
    """Read any labels, and order the questions. Where nothing could score them, raise InputError."""
    units = units_of(lined_up.questions, options.seed or 0, lined_up.columns, lined_up.fingerprints)
    warnings = []
    if repeated := len(lined_up.questions) - len(units):
        warnings.append(f"{repeated} rows repeat a question; each question counts once.")
    test = OneLook if options.fixed else AnyLook
    design = Design(units[: options.limit], ByGrades(), test, lined_up.grading.judge, warnings)
    wants_labels = options.labels is not None or options.to_label is not None
    if lined_up.reference:
        return replace(design, scorer=ByReference(lined_up.reference, lined_up.grading))

    def is_graded(unit: Unit) -> bool:
        return all(arm.can_score(row) for arm in lined_up.arms for row in unit)

    graded = [unit for unit in units if is_graded(unit)]
    ungraded = [unit for unit in units if not is_graded(unit)]
    if not ungraded and not wants_labels:
        return design
    if not graded and not wants_labels:
        raise InputError(_no_gold(lined_up))

    labels = labels_for(options, options.questions, lined_up.known_questions)
    design = replace(design, labels=labels)
    keeps_grades = (lambda _: False) if design.corrects_judge else is_graded
    design = replace(design, scorer=ByLabels(labels, lined_up.grading, keeps_grades))
    have_golds = f"{len(graded):,} of {len(units):,} questions have a gold answer"
    if not wants_labels:
        warnings.append(f"Only {have_golds}, and the others are left out. {_AT_RANDOM} --to-label asks for the rest.")
        return replace(design, units=graded[: options.limit], left_aside=ungraded[: options.limit])
    if graded and ungraded:
        warnings.append(f"{have_golds}, and are used first. {_AT_RANDOM}")
    if options.to_label is not None and not ungraded and not design.judge:
        warnings.append("Every question has a gold answer, so there is nothing to label.")
    return replace(design, units=[*graded, *ungraded][: options.limit])


def _no_gold(lined_up: LineUp) -> str:
    first = lined_up.questions[0]
    problem = f"{first.source} has no answer" if first.source else f"The answer to {first.id} is ungraded"
    return (
        f"{problem}, and a comparison needs answers to grade by. If there are gold answers, add their file or name "
        "them with --column answer=NAME. If not, --to-label ask.csv writes the few questions that need a label, "
        "--reference MODEL measures agreement with a model, and --judge MODEL has one score the replies."
    )
