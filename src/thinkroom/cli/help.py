"""Prints a command's `--help`: examples first, then its flags under headings. `help_pages.py` says what goes where."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

from thinkroom.cli.help_pages import COMMON, FIRST_EXAMPLES, OTHER, OUTPUT, PAGES, Example, HelpPage

Formatter = Any
"""Click's `HelpFormatter`. Some versions of Typer use Click, and others carry a private copy of it."""


class CommandWithHelp(TyperCommand):
    """A command whose help follows its page in `PAGES`."""

    def format_options(self, ctx: Any, formatter: Formatter) -> None:
        page = PAGES[str(self.name)]
        _write_examples(formatter, page.examples)

        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _headings(page)}
        for parameter in sorted(self.get_params(ctx), key=lambda parameter: page.place_of(parameter.opts)):
            names, explanation = parameter.get_help_record(ctx) or ("", "")
            if parameter.param_type_name == "argument":
                sections["Arguments"].append((str(parameter.metavar), explanation))
            else:
                sections[page.heading_of(parameter.opts)].append((names, explanation))

        for heading, entries in sections.items():
            if entries:
                with formatter.section(heading):
                    formatter.write_dl(entries)


class ProgramWithHelp(TyperGroup):
    """The program itself, whose help shows a newcomer what to type first."""

    def format_options(self, ctx: Any, formatter: Formatter) -> None:
        _write_examples(formatter, FIRST_EXAMPLES)
        self.format_commands(ctx, formatter)
        with formatter.section("Options"):
            formatter.write_dl([parameter.get_help_record(ctx) for parameter in self.get_params(ctx)])


def _headings(page: HelpPage) -> list[str]:
    """Return the headings in the order in which they are shown."""
    topics = [heading for heading in page.topics if heading != OUTPUT]
    return ["Arguments", COMMON, *topics, OTHER, OUTPUT]


def _write_examples(formatter: Formatter, examples: tuple[Example, ...]) -> None:
    """Write each command on one line, however narrow the terminal, so that it can be copied."""
    with formatter.section("Examples" if len(examples) > 1 else "Example"):
        for example in examples:
            formatter.write_text(example.purpose)
            formatter.write(f"    {example.command}\n")
