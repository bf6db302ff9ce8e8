"""Spark gives the embedded engine's texts, and finds what RE2 finds."""

import random
import sys
import unicodedata

import pytest
from dialects.test_translated_patterns import SHORT_TEXTS, SINGLE_CHARACTERS, some_pattern
from on_spark import columns_of

from headrace.engines.spark.dialect import DIALECT
from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.regular_expressions import Pattern
from headrace.model.types import BIGINT, INTEGER, VARCHAR

TEXTS = [
    "",
    " a b ",
    "aXbXXc",
    "é😀ß",
    "a\\%_b\n",
    "ΟΔΟΣ İǆ",
    "\0.\t$1",
    "%C3%A9+%zz%",
    "%ff",
    None,
]
PARTS = ["", "X", "XX", " a", "😀", "\\", ".", "\0é", "%", "_%", "a\\%", "%!_%", "!a%", "é_ß", None]
COUNTS = [0, 1, 2, -1, -3, 7, 2**31 - 1, -(2**31), None]


def test_one_text(spark):
    expressions = """length(s) octet_length(s) upper(s) lower(s) initcap(s) initcap(s,'') trim(s)
        ltrim(s) rtrim(s) reverse(s) unicode(s) ascii(s) soundex(s) md5(s) sha1(s) sha2(s) hash(s)
        hex_encode(s) base64_encode(repeat(s,40)) base64_decode_string(base64_encode(s))
        try_hex_decode_string('ff'||hex_encode(s)) s::varchar(3) s::char(5)='a' uuid_string()
        translate(s,'aX😀a','1é') s||s"""
    column = ("varchar", [*TEXTS, "\ufffd%EF%BF%BD", '["\x1f\x7f/\u2028]', "~*-_."])
    assert spark.differences(expressions.split(), s=column) == {}
    primitives = {
        **{
            n: lambda s, n=n: call(n, VARCHAR, s)
            for n in ("url_encode", "url_decode", "json_quote")
        },
        "crc32": lambda s: call("crc32", BIGINT, call("to_utf8", VARCHAR, s)),
    }
    assert spark.differences(primitives, s=column) == {}
    assert spark.refusals == {}


@pytest.mark.full
def test_a_text_with_another_and_a_number(spark):
    expressions = """trim(s,p) ltrim(s,p) rtrim(s,p) replace(s,p,'-') translate(s,'Xa😀',p) s<p
        translate(s,p,'') position(p,s,n) contains(s,p) startswith(s,p) endswith(s,p) like(s,p)
        ilike(s,p) like(s,p,'!') ilike(s,p,'\\\\') like(s,p,'%') editdistance(s,p) left(s,n)
        split_part(s,p,n) strtok(s,p,n) substr(s,n) substr(s,n,n) right(s,n) lpad(s,n,p)
        rpad(s,n,p) repeat(s,n) insert(s,n,n,p) regexp_replace(s,'(X)+',p) regexp_instr(s,'X',1,n,1)
        regexp_replace(s,'(X)|b',p,1,n) regexp_substr(s,'[^X]',1,n)"""
    columns = columns_of(s=("varchar", TEXTS), p=("varchar", PARTS), n=("integer", COUNTS))
    assert spark.differences(expressions.split(), **columns) == {}
    columns = columns_of(s=("varchar", TEXTS), p=("varchar", PARTS[1:]), n=("integer", COUNTS))
    primitives = {
        "nth_position": lambda s, p, n: call("nth_position", INTEGER, s, p, n),
        "count_overlapping": lambda s, p, _: call("count_overlapping", INTEGER, s, p),
    }
    assert spark.differences(primitives, **columns) == {}
    assert spark.refusals == {}


def test_every_character(spark):
    """Those that Python knows: later editions of Unicode add letters."""
    known = [chr(code) for code in range(sys.maxunicode) if unicodedata.category(chr(code)) != "Cn"]
    cased = [each for each in known if each.upper() != each or each.lower() != each]
    expressions = ["upper(s)", "lower(s)", "lower(s || 'Σ')", "s ilike upper(s)", "initcap(s || s)"]
    assert spark.differences(expressions, s=("varchar", cased)) == {}
    codes = [0, 127, 128, 255, 256, 0xD800, 0xFEFF, 0xFFFE, 0xFFFF, sys.maxunicode, 1 << 24, -1]
    assert spark.differences(["chr(n)"], n=("integer", codes)) == {}


def test_text_and_names_stay_text(spark):
    texts = [
        "\\",
        "\\'; --",
        "a\r\n\tb\0",
        "\\n\\u0041\\%",
        "${java.home} ? :a {0}",
        "😀",
        "`",
        "''",
    ]
    items = ", ".join(f"{DIALECT.text(text)} AS {DIALECT.quote(text)}" for text in texts)
    found = spark.session.sql(f"SELECT {items}").toArrow().to_pylist()
    assert found == [{text: text for text in texts}]


def searches(patterns):
    """Every use of each pattern that depends on where its matches and groups lie."""
    uses = {}
    for pattern in patterns:
        groups = Pattern(build.literal(pattern), "c").groups
        template = "<" + "|".join(f"\\{number}" for number in range(groups + 1)) + r"\\$\00>"
        for primitive, own, *rest in (
            ("matches", build.TRUE.type),
            ("first_match", VARCHAR, groups),
            ("nth_match", VARCHAR, 2, groups),
            ("replace_matches", VARCHAR, template),
            ("replace_matches", VARCHAR, ""),
            ("count_matches", INTEGER),
            ("before_match", VARCHAR, 2),
        ):
            arguments = pattern, *rest
            uses[primitive, *arguments] = lambda s, p=primitive, t=own, a=arguments: call(
                p, t, s, *a
            )
    return uses


def test_sets_of_characters(spark):
    patterns = [r"\d", r"\S", r"\s", r"[\W\d]", ".", "(?s).", "a$", r"\x{1F600}", "[]&&a]", "[^]]"]
    patterns += [r"[\^-]", r"[\\]", "[[:punct:]]", "[é-😀]", "{", "(?i)k", "(?i)[^s]", "'", "[^😀]"]
    patterns += [r"\b.", r"(?m)^.|.$", "(?i:k)|s", "a(?s).|(?i)z|y"]
    uses = {
        each: lambda s, each=each: call("replace_matches", VARCHAR, s, each, "#")
        for each in patterns
    }
    assert (
        spark.differences(
            uses, s=("varchar", [*SINGLE_CHARACTERS, "\0", "\r", "\x85", "a\n\nb é\r\n"])
        )
        == {}
    )
    assert spark.refusals == {}


def test_usual_searches_run_there(spark):
    patterns = ["a|ab", "a+?", "(a)(b?)c*", "(a)+|(b)", "^a*", "(.*)c(.*)", "(?:ab|c)+", "(ab){2,}"]
    assert spark.differences(searches(patterns), s=("varchar", [*SHORT_TEXTS, None])) == {}
    assert spark.refusals == {}


@pytest.mark.parametrize("count", [6, pytest.param(60, marks=pytest.mark.full)])
def test_any_search_is_exact_or_refused(in_planner, count):
    chance = random.Random(count)
    uses = searches(some_pattern(chance) for _ in range(count))
    assert in_planner.differences(uses, s=("varchar", SHORT_TEXTS[:121])) == {}
    assert len(in_planner.refusals) < len(uses)


def test_a_long_text_does_not_overflow_the_stack(spark):
    patterns = [r"(?:[^\\]|\\.)*", "(?:[a-f]{2})*a?", ".*?b", "(.)+", "[^b]{2,}", "(?:a😀|b)+"]
    uses = {each: lambda s, each=each: build.matches(s, each) for each in patterns}
    assert spark.differences(uses, s=("varchar", ["a" * 100_000, "a😀" * 50_000])) == {}
    assert spark.refusals == {}
