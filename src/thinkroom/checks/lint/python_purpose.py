"""Tell what a string in Python is for, from the call, name or statement that takes it."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from thinkroom.checks.lint.purpose import Purpose, first_known, is_description, owns_prompts, purpose_of_name
from thinkroom.checks.lint.vocabulary import word_set, words_of_name

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Variable = tuple[str, ast.AST | None]
"""A name, and the function that it belongs to or None for the module."""

_SENDERS = word_set(
    "ask chat complete completions generate generate_content invoke ainvoke predict llm agent HumanMessage UserMessage"
)
"""Functions and objects whose arguments go to a model, as in `ask(...)` and `agent.run(...)`."""

_NOT_SENDERS = word_set(
    """input getpass exit abort fail skip skipif xfail raises warns parametrize add_argument add_option add_parser
    argumentparser option argument gettext ngettext gettext_lazy _ re stderr stdout console click typer questionary
    inquirer st messagebox span add_event"""
)
"""Functions and objects that talk to people, or describe a test or a command. `click.prompt` asks a person."""

_ASKS_A_PERSON = ("Prompt", "ask")
"""Rich's function, both of whose names would otherwise point to a model."""


class PythonPurposes:
    """Follows each string of one module outwards, to the first place that says what it is for."""

    def __init__(self, module: ast.Module) -> None:
        self._parents: dict[ast.AST, ast.AST] = {}
        self._keys_by_value: dict[ast.AST, ast.expr | None] = {}
        self._uses: dict[_Variable, list[ast.Name]] = defaultdict(list)
        self._purposes_of_uses: dict[_Variable, Purpose] = {}
        nodes: list[tuple[ast.AST, ast.AST | None]] = [(module, None)]
        while nodes:
            node, function = nodes.pop()
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                for scope in {function, None}:  # a variable of the module can be used in any function
                    self._uses[node.id, scope].append(node)
            elif isinstance(node, ast.Dict):
                self._keys_by_value.update(zip(node.values, node.keys, strict=True))
            for child in ast.iter_child_nodes(node):
                self._parents[child] = node
                nodes.append((child, node if isinstance(node, _Function) else function))

    def of(self, string: ast.expr) -> Purpose:
        """Return the purpose of a literal, or of a sum that holds one."""
        if isinstance(self._parents[string], ast.Expr):
            return self._of_docstring(string)
        return first_known(self._clues(string, follows_variables=True))

    def _of_docstring(self, string: ast.expr) -> Purpose:
        """A docstring is for people, except under a decorator such as `@prompt` and in a DSPy `Signature`."""
        owner = self._parents[self._parents[string]]
        if not isinstance(owner, _Function | ast.ClassDef) or owner.body[0] is not self._parents[string]:
            return Purpose.OTHER
        if isinstance(owner, ast.ClassDef):
            is_prompt = any(_names_in(base) in (["Signature"], ["Signature", "dspy"]) for base in owner.bases)
        else:
            is_prompt = any(_names_in(decorator)[:1] == ["prompt"] for decorator in owner.decorator_list)
        return Purpose.PROMPT if is_prompt else Purpose.OTHER

    def _clues(self, node: ast.AST, follows_variables: bool) -> Iterator[Purpose]:
        """Yield what each place around a node says of it, from the nearest on."""
        for child, parent in self._outwards(node):
            match parent:
                case ast.Raise() | ast.Assert() | ast.Compare() | ast.MatchValue():
                    yield Purpose.OTHER
                case ast.keyword(arg=str(name)):
                    yield self._of_keyword(name, self._parents[parent])
                case ast.Call(func=callee) if child is not callee:
                    is_raised = isinstance(self._parents[parent], ast.Raise)
                    yield Purpose.OTHER if is_raised else _of_callee(callee)
                case ast.Dict():
                    yield _of_names(self._keys_by_value.get(child))
                case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target) | ast.AugAssign(target=target):
                    yield self._of_variable(target) if follows_variables else _of_names(target)
                case ast.arguments():
                    yield _of_default(child, parent)
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                    yield _of_definition(name, is_class=isinstance(parent, ast.ClassDef))

    def _outwards(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Yield a node with its parent, then the parent with its own, and so on."""
        while node in self._parents:
            yield node, self._parents[node]
            node = self._parents[node]

    def _of_keyword(self, name: str, call: ast.AST) -> Purpose:
        """Return the purpose of an argument by its name, unless the call says more, as `print(content=...)` does."""
        if is_description(name) and any(map(owns_prompts, _names_in(call)[:1])):
            return Purpose.PROMPT
        if _of_callee(call) is Purpose.OTHER:
            return Purpose.OTHER
        return purpose_of_name(name)

    def _of_variable(self, target: ast.expr) -> Purpose:
        """Return what a variable holds, by its name and its uses: `msg` is no prompt if it is only ever raised."""
        by_name = _of_names(target)
        if by_name is Purpose.PROMPT or not isinstance(target, ast.Name):
            return by_name
        variable = (target.id, self._function_around(target))
        if variable not in self._purposes_of_uses:
            self._purposes_of_uses[variable] = self._of_uses(self._uses[variable])
        return first_known([self._purposes_of_uses[variable], by_name])

    def _of_uses(self, uses: list[ast.Name]) -> Purpose:
        purposes = {first_known(self._clues(use, follows_variables=False)) for use in uses}
        if Purpose.PROMPT in purposes:
            return Purpose.PROMPT
        return Purpose.OTHER if purposes == {Purpose.OTHER} else Purpose.UNKNOWN

    def _function_around(self, node: ast.AST) -> ast.AST | None:
        parents = (parent for _, parent in self._outwards(node))
        return next((parent for parent in parents if isinstance(parent, _Function)), None)


def _of_callee(callee: ast.AST) -> Purpose:
    names = _names_in(callee)
    if _NOT_SENDERS.intersection(name.lower() for name in names) or tuple(reversed(names[:2])) == _ASKS_A_PERSON:
        return Purpose.OTHER
    return first_known(Purpose.PROMPT if name in _SENDERS else purpose_of_name(name) for name in names)


def _of_names(node: ast.expr | None) -> Purpose:
    return first_known(map(purpose_of_name, _names_in(node)))


def _of_default(default: ast.AST, arguments: ast.arguments) -> Purpose:
    """Return the purpose of a default value, by the name of its parameter."""
    positional = reversed(arguments.posonlyargs + arguments.args)
    pairs = [
        *zip(positional, reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return first_known(purpose_of_name(parameter.arg) for parameter, value in pairs if value is default)


def _of_definition(name: str, is_class: bool) -> Purpose:
    """Return what the strings in a function or class are for, such as `build_prompt` or `RollbackError`."""
    words = words_of_name(name)
    if words[:1] == ["test"]:
        return Purpose.OTHER
    if is_class:
        return Purpose.OTHER if words[-1:] in (["error"], ["exception"], ["warning"]) else Purpose.UNKNOWN
    return purpose_of_name(name)


def _names_in(node: ast.AST | None) -> list[str]:
    """Return the names in an expression from the last to the first: `info`, `log` and `self` for `self.log.info`."""
    names: list[str] = []
    while True:
        match node:
            case ast.Name(id=name) | ast.Constant(value=str(name)):
                return [*names, name]
            case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(value=str(name))):
                names.append(name)
                node = node.value
            case ast.Subscript(value=inner) | ast.Call(func=inner):
                node = inner
            case _:
                return names
