"""Gives names their meaning and every node its type."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from headrace.expressions import build
from headrace.expressions.catalogue import Clock, Function, bare_word, parameter_word, passed_on
from headrace.expressions.coercion import NeedsDeclaration
from headrace.expressions.languages.base import Language
from headrace.expressions.row_context import RowContext
from headrace.expressions.syntax import Apply, Constant, Name, ParameterName, Syntax, position
from headrace.expressions.tree import Expr, Literal, allow_deep_trees
from headrace.model.errors import CompileError, Mistake, unknown
from headrace.model.functions import ProjectFunction, ProjectFunctions
from headrace.model.limits import MAX_ARGUMENTS, MAX_EXPRESSION_DEPTH, MAX_PROJECT_CALLS
from headrace.model.names import find
from headrace.model.parameters import SQL, Arguments, argument_named
from headrace.model.plugins import Registry
from headrace.model.types import UNKNOWN, DataType, parse_type

_PACKAGE = "headrace.expressions.languages"
LANGUAGES: Registry[Language] = Registry(
    "language",
    "headrace.languages",
    {
        "snowflake": f"{_PACKAGE}.snowflake:LANGUAGE",
        "datastage": f"{_PACKAGE}.datastage.grammar:LANGUAGE",
        "datastage_filter": f"{_PACKAGE}.datastage.filters:NULLS_LOW",
        "datastage_filter_nulls_high": f"{_PACKAGE}.datastage.filters:NULLS_HIGH",
        "informatica": f"{_PACKAGE}.informatica.grammar:LANGUAGE",
        "informatica_high_precision": f"{_PACKAGE}.informatica.high_precision:LANGUAGE",
    },
)

Resolver = Callable[[Name], Expr]


@dataclass(frozen=True)
class Grouping:
    """Lets an expression call aggregates."""

    resolve: Resolver
    """Gives names their meaning inside an aggregate's arguments."""
    measure: Callable[..., Expr]
    """Takes what `build.call` takes, and gives the column of that aggregate's result."""
    guards_sums: bool = False
    """Whether a sum that overflows must be a bad row, rather than stop the engine."""


def _no_columns(name: Name) -> Expr:
    message = f"There is no column {name.name} here. Put a text in single quotes."
    raise Mistake(message, "unknown-column")


class _Located(Mistake):
    """A mistake whose message already has its position."""


@dataclass(frozen=True)
class Binder:
    language: Language
    arguments: Arguments
    clock: Clock
    resolve: Resolver = _no_columns
    grouping: Grouping | None = None
    row: RowContext = field(default_factory=RowContext)
    functions: ProjectFunctions = field(default_factory=ProjectFunctions)
    _callers: tuple[str, ...] = ()
    """The project's functions whose bodies this expression is inside."""
    _calls: Iterator[int] = field(default_factory=count)
    _found: dict[str, Mistake] | None = None
    """Where mistakes are gathered, each only once, instead of being raised."""

    def bind(self, text: str, target: DataType | None = None) -> Expr:
        """`target` is the type that the caller will give the result; some functions round to it."""
        allow_deep_trees()
        return replace(self, _calls=count())._bind(self.language.parse(text), text, 0, target)

    def bind_as(self, text: str, target: DataType | None) -> Expr:
        """The value, converted as the language casts if a type is given."""
        value = self.bind(text, target)
        return self.language.cast(value, target) if target else value

    def bind_fully(self, text: str, target: DataType | None = None) -> tuple[Expr, list[Mistake]]:
        """The value, which after a mistake has no known type, and every independent mistake."""
        found: dict[str, Mistake] = {}
        try:
            return replace(self, _found=found).bind(text, target), list(found.values())
        except Mistake as mistake:
            return build.null(UNKNOWN), [*found.values(), mistake]

    def _bind(self, node: Syntax, text: str, depth: int, target: DataType | None = None) -> Expr:
        if depth > MAX_EXPRESSION_DEPTH:
            raise _Located(
                f"An expression nests at most {MAX_EXPRESSION_DEPTH} deep. Split it.", "too-deep"
            )
        try:
            match node:
                case Constant():
                    return node.value
                case Name():
                    return self._name(node, depth)
                case ParameterName(_, name, str(literal)) if not find(name, self.arguments.items()):
                    return build.literal(literal)
                case ParameterName(_, name, Apply() as own) if not find(
                    name, self.arguments.items()
                ):
                    return self._apply(own, text, depth + 1, target)
                case ParameterName():
                    return self._parameter(node.name, depth)
                case Apply():
                    return self._apply(node, text, depth + 1, target)
        except _Located:
            raise
        except Mistake as mistake:
            located = mistake
            if not isinstance(mistake, NeedsDeclaration):
                located = _Located(f"{mistake} {position(text, node.position)}", mistake.code)
            if self._found is None:
                raise located from None
            self._found.setdefault(str(mistake), located)
            return build.null(UNKNOWN)
        raise TypeError(node)

    def _name(self, node: Name, depth: int) -> Expr:
        whole = f"{node.qualifier}.{node.name}" if node.qualifier else node.name
        if not self.language.has_bare_parameters or find(whole, self.arguments.items()) is None:
            try:
                return self.resolve(node)
            except Mistake as mistake:
                raise self.language.catalogue.refusal(whole) or mistake from None
        column = None
        with suppress(Mistake):
            column = self.resolve(replace(node, is_parameter_too=True))
        if column is None:
            return self._parameter(whole, depth)
        fix = f"Write ${{{whole}}} for the parameter, or the link's name before the column's."
        raise Mistake(f"{whole} is both a column and a parameter. {fix}", "ambiguous-name")

    def _parameter(self, name: str, depth: int) -> Expr:
        argument = argument_named(name, self.arguments)
        if argument.text is None:
            return build.null(UNKNOWN)
        if argument.parameter.type == SQL:
            # What a parameter holds is never expanded again.
            inner = replace(self, arguments={})
            return inner._bind(self.language.parse(argument.text), argument.text, depth + 1)
        return Literal(argument.parameter.data_type.nullable, argument.value)

    def _apply(self, node: Apply, text: str, depth: int, target: DataType | None) -> Expr:
        if len(node.arguments) > MAX_ARGUMENTS and node.function.lower() != "in":
            limit = f"{node.function} takes at most {MAX_ARGUMENTS:,} values"
            raise Mistake(f"{limit}. Split it, or use a lookup.", "too-deep")
        function = self.language.function(node.function)
        if self.functions.has(node.function):
            if function:
                message = f"{node.function} is built in, but the project also defines it."
                raise Mistake(f"{message} Rename the project's function.", "repeated-name")
            return self._call_defined(node, text, depth)
        if function is None:
            known = [*self.language.function_names(), *self.functions.names]
            refusal = self.language.catalogue.refusal(node.function)
            what = "system variable" if node.function.startswith(("@", "$")) else "function"
            raise refusal or unknown(what, node.function, known)
        keywords = self._keywords(function, node, target)
        binder = self
        if function.is_aggregate and self.grouping:
            binder = replace(self, resolve=self.grouping.resolve, grouping=None)
        coercions = function.coercions(len(node.arguments))
        values: list[Expr] = []
        for argument, coerce in zip(node.arguments, coercions, strict=True):
            is_word = coerce is bare_word and isinstance(argument, Name)
            if isinstance(argument, Name | ParameterName) and (is_word or coerce is parameter_word):
                values.append(build.literal(argument.name))
            else:
                wanted = target if coerce is passed_on else None
                values.append(build.shared(binder._bind(argument, text, depth, wanted)))
        if any(value.type.is_unknown for value in values):
            return build.null(UNKNOWN)
        pairs = zip(values, coercions, strict=True)
        return function.make(*[coerce(v) if coerce else v for v, coerce in pairs], **keywords)

    def _call_defined(self, node: Apply, text: str, depth: int) -> Expr:
        try:
            defined = self.functions.get(node.function)
        except CompileError as error:
            raise Mistake(str(error), "bad-function") from None
        if defined.name in self._callers:
            chain = " calls ".join((*self._callers, defined.name))
            raise Mistake(f"A function cannot call itself, but {chain}.", "recursion")
        if next(self._calls) > MAX_PROJECT_CALLS:
            limit = f"at most {MAX_PROJECT_CALLS:,} calls of the project's functions"
            raise _Located(f"An expression may lead to {limit}.", "too-deep")
        if len(node.arguments) != len(defined.types) or node.distinct:
            raise Mistake(f"Wrong number of arguments. Write {defined.usage}.", "wrong-arguments")
        given = {
            name: self.language.cast(self._bind(argument, text, depth, wanted), wanted)
            for (name, wanted), argument in zip(defined.types.items(), node.arguments, strict=True)
        }
        return self._body(defined, {name: build.shared(v) for name, v in given.items()}, depth)

    def _body(self, defined: ProjectFunction, given: dict[str, Expr], depth: int) -> Expr:
        def resolve(name: Name) -> Expr:
            found = None if name.qualifier else find(name.name, given.items())
            if found is None:
                raise unknown("function parameter", name.name, given)
            return found

        settings, callers = defined.settings, (*self._callers, defined.name)
        returns = parse_type(settings.returns) if settings.returns else None
        try:
            language = LANGUAGES.get(settings.language)
            inner = Binder(language, {}, self.clock, resolve, functions=self.functions)
            inner = replace(inner, _callers=callers, _calls=self._calls)
            value = inner._bind(language.parse(settings.expr), settings.expr, depth, returns)
            return language.cast(value, returns) if returns else value
        except Mistake as mistake:
            raise Mistake(f"In {defined.file}: {mistake}", mistake.code) from None

    def _keywords(self, function: Function, node: Apply, target: DataType | None) -> dict[str, Any]:
        if function.is_aggregate and self.grouping is None:
            message = f"{node.function} works on a group: use it once, in an aggregate stage."
            raise Mistake(message, "misplaced-aggregate")
        if node.distinct and not function.wants("distinct"):
            raise Mistake(f"{node.function} does not take DISTINCT.", "wrong-arguments")
        offered: dict[str, Any] = {"clock": self.clock, "group": self.grouping, "row": self.row}
        offered |= {"distinct": node.distinct, "target": target}
        return {name: value for name, value in offered.items() if function.wants(name)}
