"""Errors that users are meant to read: a sentence or two with the cause and the cure."""


class ThinkroomError(Exception):
    """The work could not be done. The command line exits with `exit_code`."""

    exit_code = 1


class InputError(ThinkroomError, ValueError):
    """A file, flag or argument is wrong."""

    exit_code = 2


class SpendReached(ThinkroomError):
    """The next call could pass the limit on spending, so it was not sent."""

    exit_code = 3


def missing_extra(what: str, extra: str) -> ThinkroomError:
    """The error for an optional dependency that is not installed."""
    from importlib.metadata import requires

    needed = [line.partition(";")[0].strip() for line in requires("thinkroom") or () if line[:-1].endswith(extra)]
    return ThinkroomError(
        f'{what} needs the {extra!r} extra. In thinkroom\'s folder, run: pip install ".[{extra}]"; '
        f"or anywhere: pip install {' '.join(map(repr, needed))}"
    )
