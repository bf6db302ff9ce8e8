"""Quick proofs that no key repeats."""

from collections.abc import Mapping

from headrace.engines.layers import select
from headrace.model.types import DataType


def proofs(source: str, keys: Mapping[str, DataType]) -> list[str]:
    listed = ", ".join(keys)
    key = f"row({listed})" if len(keys) > 1 else listed
    is_rising = f"lag({key}) OVER () < {key} OR row_number() OVER () = 1 AS is_rising"
    falls = select(["1"], f"({select([is_rising], source)})", "is_rising IS NOT TRUE")
    is_number = len(keys) == 1 and keys[key].is_integer
    return [
        f"{falls}\nLIMIT 1",
        *([_by_bits(source, key)] if is_number else []),
        f"{select(['1'], source)}\nHAVING count(DISTINCT hash({listed})) < count(*)",
    ]


def _by_bits(source: str, key: str) -> str:
    """Numbers that lie close together share a group, where each has a bit. A repeat carries."""
    is_dense = f"max({key})::HUGEINT - min({key}) < 8 * count(*) AND count({key}) = count(*)"
    bit = f"1::BIGINT << ({key} & 31)"
    return f"""
        WITH spread AS MATERIALIZED ({select([f"{is_dense} AS is_dense"], source)})
        SELECT 1 FROM spread WHERE is_dense IS NOT TRUE
        UNION ALL
        {select(["1"], source, "(SELECT is_dense FROM spread)")}
        GROUP BY {key} >> 5 HAVING sum({bit}) <> bit_or({bit})
        LIMIT 1"""
