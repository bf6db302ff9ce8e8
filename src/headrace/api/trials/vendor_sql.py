"""Translates a database's own SQL for the embedded engine, and tries it on made-up tables."""

from contextlib import suppress
from dataclasses import dataclass

import duckdb
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

from headrace.compiler.vendor_sql import Untranslatable, parsed
from headrace.connectors.sealed import SEALED
from headrace.model.names import fold
from headrace.model.parameters import Arguments


@dataclass(frozen=True)
class Selection:
    names: list[str]
    """An expression without an alias has the empty name."""
    has_star: bool


@dataclass(frozen=True)
class VendorSql:
    text: str
    connection_type: str
    arguments: Arguments

    def selection(self) -> Selection | None:
        """What a query gives, if that can be told."""
        with suppress(Untranslatable):
            if isinstance(tree := self._parsed(), exp.Query):
                named = (exp.Alias, exp.Column)
                items = [each for each in tree.selects if not each.is_star]
                names = [each.alias_or_name if isinstance(each, named) else "" for each in items]
                return Selection(names, len(items) < len(tree.selects))
        return None

    def check(self) -> None:
        """Raises Untranslatable. A query is also run, and a statement only translated."""
        tree = self._parsed()
        try:
            if not isinstance(tree, exp.Query):
                tree.sql("duckdb", unsupported_level=ErrorLevel.RAISE)
                return
            _make_up_tables(tree)
            with duckdb.connect(config=dict(SEALED)) as database:
                database.execute(tree.sql("duckdb", unsupported_level=ErrorLevel.RAISE))
        except (SqlglotError, duckdb.Error) as error:
            raise Untranslatable(error) from None

    def _parsed(self) -> exp.Expr:
        return parsed(self.text, self.connection_type, self.arguments).transform(_plain_number)


def _plain_number(node: exp.Expr) -> exp.Expr:
    """SQLGlot translates TO_NUMBER for no engine that lacks it."""
    if isinstance(node, exp.ToNumber):
        return exp.cast(node.this.transform(_plain_number), "decimal(38, 10)")
    return node


def _make_up_tables(query: exp.Query) -> None:
    """Put an empty table with the columns that are asked of it in place of each real one.

    Its columns have the type of NULL, which suits whatever is done with them.
    """
    scopes = traverse_scope(query)
    tables = [s for scope in scopes for s in scope.sources.values() if isinstance(s, exp.Table)]
    asked: dict[int, dict[str, None]] = {id(table): {} for table in tables}
    for scope in scopes:
        for join in scope.find_all(exp.Join):
            for key in join.args.get("using") or ():
                for table in (t for s in scope.sources.values() for t in _under(s, key.name)):
                    asked[id(table)][fold(key.name)] = None
    owned = [(scope, column) for scope in scopes for column in scope.find_all(exp.Column)]
    for scope, column in sorted(owned, key=lambda pair: not pair[1].table):
        for needless in ("db", "catalog", "join_mark"):
            column.set(needless, None)
        owners = [] if column.is_star else _owners(scope, column)
        name = fold(column.name)
        if owners and not any(name in asked[id(table)] for table in owners):
            asked[id(owners[0])][name] = None
    for table in {id(each): each for each in tables}.values():
        nulls = (exp.alias_(exp.null(), name, quoted=True) for name in asked[id(table)] or ["_"])
        made = exp.select(*nulls).where(exp.false()).subquery()
        made.set("alias", exp.TableAlias(this=exp.to_identifier(table.alias_or_name, quoted=True)))
        made.set("joins", table.args.get("joins"))
        table.replace(made)


def _owners(scope: Scope, column: exp.Column) -> list[exp.Table]:
    """The real tables that a column may belong to."""
    sources = {fold(name): source for name, (_, source) in scope.selected_sources.items()}
    if not column.table:
        inner = (s.expression for s in sources.values() if isinstance(s, Scope))
        if any(_gives(each, column.name) for each in inner):
            return []
        return [table for source in sources.values() for table in _under(source, column.name)]
    if fold(column.table) in sources:
        return _under(sources[fold(column.table)], column.name)
    return _owners(scope.parent, column) if scope.parent else []


def _gives(query: exp.Expr, name: str) -> bool:
    return isinstance(query, exp.Query) and fold(name) in map(fold, query.named_selects)


def _under(source: exp.Table | Scope, name: str) -> list[exp.Table]:
    """A table itself, or those from which a subquery's `*` could bring a column."""
    if isinstance(source, exp.Table):
        return [source]
    if not source.expression.is_star or _gives(source.expression, name):
        return []
    return _owners(source, exp.column(name))
