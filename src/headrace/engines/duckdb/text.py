"""The primitives behind text, patterns and encodings."""

import zlib

from headrace.engines.dialect import Rewrite
from headrace.engines.duckdb.native import spelled, sql
from headrace.expressions import build
from headrace.expressions.catalogue import constant_text
from headrace.expressions.tree import Call, Column, Expr, Literal, Shared
from headrace.model.types import VARCHAR

_ALL_BITS = 2**32 - 1
_WIDEST_FILL = 1_000

SPELLINGS = {
    "length": "CAST(length({0}) AS INTEGER)",
    "byte_count": "CAST(octet_length({0}) AS INTEGER)",
    "trim": "trim({0}, {1})",
    "trim_left": "ltrim({0}, {1})",
    "trim_right": "rtrim({0}, {1})",
    "translate": "translate({0}, {1}, {2})",
    "nth_part": "string_split({0}, {1})[{2}]",
    "nth_word": "list_filter(string_split({0}, {1}), lambda word: word <> '')[{2}]",
    "position": "CAST(instr({0}, {1}) AS INTEGER)",
    "url_encode": "url_encode({0})",
    "url_decode": "TRY(url_decode({0}))",
    "starts_with": "starts_with({0}, {1})",
    "ends_with": "ends_with({0}, {1})",
    "code_point": "unicode({0})",
    "character": "chr({0})",
    "edit_distance": "CAST(levenshtein({0}, {1}) AS INTEGER)",
    "like": "({0} LIKE {1})",
    "ilike": "({0} ILIKE {1})",
    "like_escaped": "({0} LIKE {1} ESCAPE {2})",
    "ilike_escaped": "({0} ILIKE {1} ESCAPE {2})",
    "first_match": "regexp_extract({0}, {1}, {2})",
    "nth_match": "regexp_extract_all({0}, {1}, {3})[{2}]",
    "count_matches": "CAST(len(regexp_extract_all({0}, {1})) AS INTEGER)",
    "replace_matches": "regexp_replace({0}, {1}, {2}, 'g')",
    "to_utf8": "encode({0})",
    "from_utf8": "TRY(decode({0}))",
    "to_base64": "to_base64({0})",
    "from_base64": "from_base64({0})",
    "read_hex": "CAST('0x' || {0} AS BIGINT)",
    "write_hex": "hex(CAST({0} AS BIGINT))",
    "md5": "md5({0})",
    "sha1": "sha1({0})",
    "sha256": "sha256({0})",
    "random_uuid": "CAST(uuid() AS VARCHAR)",
}

MACROS = {
    # DuckDB's own `reverse` keeps an accent after its letter.
    "headrace_reverse(text)": """
        CASE WHEN strlen(text) = length(text) THEN reverse(text)
        ELSE array_to_string(list_reverse(regexp_extract_all(text, '(?s).')), '') END""",
    # The empty choice always matches, so that a missing group shows.
    "headrace_is_pattern(pattern, groups)": """
        TRY(regexp_matches('', pattern)) IS NOT NULL
        AND TRY(regexp_extract_all('', '|' || pattern, groups)) IS NOT NULL""",
    # Something that a text does not hold. Unicode keeps U+FDD0 and U+FDD1 for such uses.
    "headrace_mark(text)": """
        chr(64976) || CASE WHEN contains(text, chr(64976)) THEN md5(text) || chr(64977) ELSE '' END
        """,
    # The text before the first match, that match rewritten, the text up to the next, and so on.
    "headrace_pieces(text, pattern, rewrite)": """
        string_split(
            regexp_replace(
                text, pattern, headrace_mark(text) || rewrite || headrace_mark(text), 'g'),
            headrace_mark(text))""",
    "headrace_before_match(text, pattern, n)": r"""
        CASE WHEN len(headrace_pieces(text, pattern, '')) > 2 * CAST(n AS BIGINT)
        THEN array_to_string(headrace_pieces(text, pattern, '\0')[:2 * CAST(n AS BIGINT) - 1], '')
        END""",
}


def _capitalize_words(node: Call) -> Expr:
    text, delimiters = node.arguments
    listed = "".join(f"\\x{{{ord(character):x}}}" for character in constant_text(delimiters))
    words = f"[^{listed}]+|[{listed}]" if listed else "(?s).+"
    spelling = (
        "array_to_string(list_transform(regexp_extract_all({0}, {1}), lambda word:"
        " CASE WHEN contains({2}, word) THEN word ELSE headrace_upper(left(word, 1))"
        " || substr(headrace_lower(word), length(headrace_lower(left(word, 1))) + 1) END), '')"
    )
    general = sql(spelling, VARCHAR, text, words, delimiters)
    if {each for each in constant_text(delimiters) if each.isalnum() or each == " "} != {" "}:
        return general
    by_spaces = (
        "array_to_string(list_transform(string_split(lower({0}), ' '),"
        " lambda word: upper(left(word, 1)) || substr(word, 2)), ' ')"
    )
    is_plain = build.matches(text, "[A-Za-z0-9 ]*")
    return build.when(is_plain, sql(by_spaces, VARCHAR, text), general)


def _nth_position(node: Call) -> Expr:
    text, part, number = map(build.shared, node.arguments)
    pieces = build.shared(sql("string_split({0}, {1})", VARCHAR, text, part))
    spelling = """CAST(CASE WHEN {2} > 0 AND len({0}) > {2}
        THEN length(array_to_string({0}[:{2}], '')) + ({2} - 1) * length({1}) + 1
        ELSE 0 * len({0}) * length({1}) * {2} END AS INTEGER)"""
    return sql(spelling, node.type, pieces, part, number)


def _crc32(node: Call) -> Expr:
    table = [zlib.crc32(bytes([byte]), _ALL_BITS) ^ _ALL_BITS for byte in range(256)]
    spelling = f"""xor({_ALL_BITS}, list_reduce(
        list_transform(regexp_extract_all(hex({{0}}), '..'), lambda pair: ('0x' || pair)::BIGINT),
        lambda crc, byte: xor(crc >> 8, {table}[(xor(crc, byte) & 255) + 1]), {_ALL_BITS}))"""
    return sql(spelling, node.type, *node.arguments)


def _padded(node: Call) -> Expr:
    """DuckDB pads a character at a time, which takes three times as long as joining."""
    text, width, fill = node.arguments
    size, mark = (each.value if isinstance(each, Literal) else None for each in (width, fill))
    if not (isinstance(size, int) and 0 < size <= _WIDEST_FILL):
        return node
    if not (isinstance(mark, str) and len(mark) == 1):
        return node
    padding = "left({2}, {1} - length({0}))"
    joined = f"{padding} || {{0}}" if node.primitive == "pad_left" else f"{{0}} || {padding}"
    spelling = f"CASE WHEN length({{0}}) < {{1}} THEN {joined} ELSE left({{0}}, {{1}}) END"
    return sql(spelling, node.type, build.shared(text), width, mark * size)


def _left(node: Call) -> Expr:
    """Most texts that are cut to a column's length already fit, which their bytes show at once."""
    text, count = node.arguments
    if not (isinstance(text, Column | Shared) and isinstance(count, Literal)):
        return node
    spelling = "CASE WHEN strlen({0}) <= {1} THEN {0} ELSE left({0}, {1}) END"
    return sql(spelling, node.type, text, count)


REWRITES: dict[str, Rewrite] = {
    "left": _left,
    "pad_left": _padded,
    "pad_right": _padded,
    "crc32": _crc32,
    "nth_position": _nth_position,
    "count_overlapping": spelled(
        "CAST(len(list_filter(range(1, length({0}) + 1),"
        " lambda place: substr({0}, place, length({1})) = {1})) AS INTEGER)"
    ),
    "reverse": spelled("headrace_reverse({0})"),
    "capitalize_words": _capitalize_words,
    "is_pattern": spelled("headrace_is_pattern({0}, {1})"),
    "before_match": spelled("headrace_before_match({0}, {1}, {2})"),
    "rewritten_match": spelled("headrace_pieces({0}, {1}, {3})[2 * CAST({2} AS BIGINT)]"),
}
