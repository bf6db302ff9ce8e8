"""The primitives that read JSON, and those that give the items of an `Expand`.

DuckDB passes JSON's numbers through a double. To keep their digits, they cross as strings that
start with a mark, while true strings end with it.
"""

import re
from collections.abc import Sequence

from headrace.engines.dialect import Rewrite
from headrace.engines.rewriting import sql
from headrace.expressions import build
from headrace.expressions.catalogue import constant_text
from headrace.expressions.tree import Call, Expr
from headrace.model.types import BOOLEAN, JSON, VARCHAR

_INSIDE = r'(?:[^"\\]|\\.)*'
# Whole numbers of up to 18 digits, and decimals of up to 15 that end in no zero, survive.
_RESPELLED = r"[0-9][eE]|\.[0-9]*0\b|[0-9.]{17}|-0\b|0\.0000"
_PLAIN_KEY = re.compile(r"\w[\w -]*", re.ASCII)
MACROS = {
    "headrace_marked(json)": (
        rf"""regexp_replace(json, '"({_INSIDE})"|(-?[0-9][^],}}\s]*)', '"\1#\2"', 'g')"""
    ),
    "headrace_unmarked(json)": (
        rf"""CAST(regexp_replace(json, '("{_INSIDE})#(")|"#([^"]+)"', '\1\2\3', 'g') AS JSON)"""
    ),
}
SPELLINGS = {
    "counting": "range(1, {0} + 1)",
    "json_is_no_array": (
        "CASE WHEN starts_with({0}, '[') THEN FALSE"
        " ELSE json_type({0}) NOT IN ('ARRAY', 'NULL') END"
    ),
}


def _path(key: Expr, suffix: str = "") -> Expr:
    if not key.type.is_text:
        return key
    name = constant_text(key).replace("~", "~0").replace("/", "~1")
    # A pointer would also take digits for an array's index.
    return build.literal(f'$."{name}{suffix}"' if name.isdigit() else f"/{name}{suffix}")


def _at(json: Expr, keys: Sequence[Expr], suffix: str = "") -> Expr:
    for key in keys:
        json = sql("json_extract({0}, {1})", JSON, json, _path(key, suffix))
    return json


def _marked_at(json: Expr, keys: Sequence[Expr]) -> Expr:
    return _at(sql("headrace_marked({0})", VARCHAR, json), keys, "#")


def _exactly_at(json: Expr, keys: Sequence[Expr]) -> Expr:
    return sql("headrace_unmarked({0})", JSON, _marked_at(json, keys)) if keys else json


def _is_respelled(json: Expr) -> Expr:
    return sql("regexp_matches({0}, {1})", BOOLEAN, json, _RESPELLED)


def _text_at(node: Call) -> Expr:
    json, *keys = node.arguments
    if not keys:
        return build.call("json_scalar", VARCHAR, json)
    last = _path(keys[-1])
    text = build.shared(sql("json_extract_string({0}, {1})", VARCHAR, _at(json, keys[:-1]), last))
    may_have_numbers = sql(
        "({0} BETWEEN '-' AND ':' OR starts_with({0}, '[') OR starts_with({0}, '{{'))",
        BOOLEAN,
        text,
    )
    is_doubtful = build.and_then(may_have_numbers, _is_respelled(json))
    # A macro would work its argument out anew for each mention.
    scalar = "list_transform([{0}], lambda found: headrace_json_scalar(found))[1]"
    exactly = is_doubtful, sql(scalar, VARCHAR, _exactly_at(json, keys))
    return build.case([*_numbers_after(json, keys[-1], text), exactly], text)


def _numbers_after(json: Expr, key: Expr, text: Expr) -> list[tuple[Expr, Expr]]:
    """Branches that look only at the number after a key, since marking them all is slow."""
    if not key.type.is_text or not _PLAIN_KEY.fullmatch(name := constant_text(key)):
        return []
    is_in_sight = build.shared(
        sql("({0} BETWEEN '-' AND ':' AND NOT contains({1}, '\\u'))", BOOLEAN, text, json)
    )
    start = rf'"{name}"\s*:\s*'
    survives = sql(
        "NOT regexp_matches({0}, {1})", BOOLEAN, json, f"{start}[-0-9.]*(?:{_RESPELLED})"
    )
    is_alone = sql("({0} NOT LIKE {1})", BOOLEAN, json, f'%"{name}"%"{name}"%')
    written = sql("regexp_extract({0}, {1}, 1)", VARCHAR, json, f"{start}([-+0-9.eE]+)")
    return [
        (build.and_then(is_in_sight, survives), text),
        (build.and_then(is_in_sight, is_alone), written),
    ]


def _json_at(node: Call) -> Expr:
    json, *keys = node.arguments
    # `nullif` would work its argument out twice.
    found = build.shared(sql("CASE WHEN {0} <> 'null' THEN {0} END", JSON, _at(json, keys)))
    if not keys:
        return found
    # DuckDB writes what it finds without spaces.
    may_have_numbers = sql("regexp_matches({0}, '(^|[\\[,:])-?[0-9]')", BOOLEAN, found)
    is_doubtful = build.and_then(may_have_numbers, _is_respelled(json))
    return build.when(is_doubtful, _exactly_at(json, keys), found)


def _items(node: Call) -> Expr:
    (json,) = node.arguments
    exact = "list_transform(json_extract({0}, '$[*]'), lambda item: headrace_unmarked(item))"
    plain = build.shared(sql("json_extract({0}, '$[*]')", JSON, json))
    # Strings sort before all other values.
    may_have_numbers = sql("CAST(list_max({0}) AS VARCHAR) > '#'", BOOLEAN, plain)
    is_doubtful = build.and_then(may_have_numbers, _is_respelled(json))
    return build.when(is_doubtful, sql(exact, JSON, _marked_at(json, ())), plain)


def _items_or_null(node: Call) -> Expr:
    items = build.shared(_items(node))
    return sql("CASE WHEN len({0}) > 0 THEN {0} ELSE [NULL] END", JSON, items)


REWRITES: dict[str, Rewrite] = {
    "json_text_at": _text_at,
    "json_at": _json_at,
    "json_items": _items,
    "json_items_or_null": _items_or_null,
}
