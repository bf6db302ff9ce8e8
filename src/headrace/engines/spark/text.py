"""The primitives behind text, encodings and hashes."""

from headrace.engines.dialect import Rewrite
from headrace.engines.rewriting import spelled, sql
from headrace.expressions import build
from headrace.expressions.build import call, shared
from headrace.expressions.tree import Call, Expr, Literal
from headrace.model.types import VARCHAR

SPELLINGS = {
    "byte_count": "length({0})",
    "position": "instr({0}, {1})",
    "starts_with": "startswith({0}, {1})",
    "ends_with": "endswith({0}, {1})",
    "code_point": "ascii({0})",
    # Spark's `chr` stops at 255. The byte order mark keeps U+FEFF from being taken for one.
    "character": "decode(unhex('0000FEFF' || lpad(hex({0}), 8, '0')), 'UTF-32')",
    "edit_distance": "levenshtein({0}, {1})",
    "to_utf8": "CAST({0} AS BINARY)",
    "from_utf8": "try_validate_utf8(CAST({0} AS STRING))",
    "unhex": "unhex({0})",
    "to_base64": "base64({0})",
    "from_base64": "unbase64({0})",
    "read_hex": "CAST(conv({0}, 16, 10) AS BIGINT)",
    "write_hex": "hex(CAST({0} AS BIGINT))",
    "url_encode": "replace(replace(replace(url_encode({0}), '+', '%20'), '*', '%2A'), '%7E', '~')",
    "md5": "md5({0})",
    "sha1": "sha1({0})",
    "sha256": "sha2({0}, 256)",
    "crc32": "crc32({0})",
    "random_uuid": "uuid()",
}


def _trimmer(side: str) -> Rewrite:
    def rewrite(node: Call) -> Expr:
        text, characters = node.arguments
        if isinstance(characters, Literal) and characters.value == " ":
            return sql(f"TRIM({side} FROM {{0}})", node.type, text)  # far quicker
        return sql(f"TRIM({side} {{1}} FROM {{0}})", node.type, text, characters)

    return rewrite


def _translate(node: Call) -> Expr:
    """To Spark, a replacement of U+0000 means none."""
    new = node.arguments[2]
    if isinstance(new, Literal) and "\0" not in str(new.value):
        return sql("translate({0}, {1}, {2})", node.type, *node.arguments)
    spelling = """CASE WHEN contains({2}, chr(0)) AND {1} IS NOT NULL
        THEN array_join(transform(regexp_extract_all({0}, '(?s).', 0), letter ->
            CASE WHEN contains({1}, letter) THEN substr({2}, instr({1}, letter), 1)
            ELSE letter END), '')
        ELSE translate({0}, {1}, {2}) END"""
    return sql(spelling, node.type, *node.arguments)


def _parts(text: Expr, delimiter: Expr) -> Expr:
    pattern = sql(
        "regexp_replace({0}, {1}, {2})", VARCHAR, delimiter, r"[\\^$.|?*+()\[\]{}]", r"\\$0"
    )
    return sql("split({0}, {1})", VARCHAR, text, pattern)


def _nth(parts: str) -> Rewrite:
    def rewrite(node: Call) -> Expr:
        text, delimiter, number = node.arguments
        spelling = f"try_element_at({parts}, CAST(nullif({{1}}, 0) AS INT))"
        return sql(spelling, VARCHAR, _parts(text, delimiter), number)

    return rewrite


def _nth_position(node: Call) -> Expr:
    text, part, number = map(shared, node.arguments)
    spelling = """CASE WHEN {2} > 0 AND size({0}) > {2}
        THEN length(array_join(slice({0}, 1, {2}), {1})) + 1
        ELSE CAST(0 * sign(size({0})) * sign({2}) AS INT) END"""
    return sql(spelling, node.type, _parts(text, part), part, number)


def _url_decode(node: Call) -> Expr:
    """Java reads + as a space, raises on a stray %, and puts U+FFFD for what is not UTF-8."""
    text = call("replace", VARCHAR, node.arguments[0], "+", "%2B")
    safe = shared(sql("regexp_replace({0}, {1}, '%25')", VARCHAR, text, "%(?![0-9A-Fa-f]{2})"))
    unmarked = sql("regexp_replace({0}, {1}, '.')", VARCHAR, safe, "\ufffd|(?i)%EF%BF%BD")
    decoded, checked = (sql("url_decode({0})", VARCHAR, each) for each in (safe, unmarked))
    return build.when(build.negate(build.test("contains", checked, "\ufffd")), decoded)


REWRITES: dict[str, Rewrite] = {
    "trim": _trimmer("BOTH"),
    "trim_left": _trimmer("LEADING"),
    "trim_right": _trimmer("TRAILING"),
    "translate": _translate,
    "nth_part": _nth("{0}"),
    "nth_word": _nth("array_remove({0}, '')"),
    "nth_position": _nth_position,
    "count_overlapping": spelled(
        """size(filter(regexp_extract_all({0}, '(?s).', 0),
        (letter, place) -> substr({0}, place + 1, length({1})) = {1}))"""
    ),
    "url_decode": _url_decode,
}
