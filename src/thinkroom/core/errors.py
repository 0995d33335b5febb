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
    """Return the error for an optional dependency that is not installed, with the command that installs it."""
    from importlib.metadata import requires

    # A requirement of an extra reads: anthropic>=2; extra == 'anthropic'
    requirements = [line.partition(";") for line in requires("thinkroom") or ()]
    needed = [package.strip() for package, _, marker in requirements if marker.rstrip("'\"").endswith(extra)]
    return ThinkroomError(
        f'{what} needs the {extra!r} extra. In thinkroom\'s folder, run: pip install ".[{extra}]"; '
        f"or anywhere: pip install {' '.join(map(repr, needed))}"
    )
