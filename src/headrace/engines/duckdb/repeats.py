"""Quick proofs that no key repeats."""

from collections.abc import Mapping

from headrace.engines.layers import select
from headrace.model.types import DataType

_SAMPLE_ROWS = 10_000


def proofs(source: str, keys: Mapping[str, DataType]) -> list[str]:
    listed = ", ".join(keys)
    key = f"row({listed})" if len(keys) > 1 else listed
    is_rising = f"lag({key}) OVER () < {key} OR row_number() OVER () = 1 AS is_rising"
    falls = select(["1"], f"({select([is_rising], source)})", "is_rising IS NOT TRUE")
    by_order = f"{falls}\nLIMIT 1"
    if len(keys) > 1 or not keys[key].is_integer:
        return [
            by_order,
            f"{select(['1'], source)}\nHAVING count(DISTINCT hash({listed})) < count(*)",
        ]
    return [_if_clustered(source, key), by_order, _by_bits(source, key)]


def _by_bits(source: str, key: str, condition: str | None = None) -> str:
    """Numbers that lie close together share a group, where each has a bit of its own."""
    bits = f"bit_count(bit_or(1::UBIGINT << ({key} & 63)::UBIGINT))"
    grouping = f"GROUP BY {key} >> 6 HAVING count(*) > coalesce({bits}, 1)"
    return f"{select(['1'], source, condition)}\n{grouping}\nLIMIT 1"


def _if_clustered(source: str, key: str) -> str:
    """Where neighbours share their groups, bits on all threads are quicker than order on one."""
    return f"""
        WITH spread AS MATERIALIZED (
            SELECT 8 * count(DISTINCT {key} >> 6) < count(*) AS is_clustered
            FROM ({select([key], source)} LIMIT {_SAMPLE_ROWS}))
        SELECT 1 FROM spread WHERE NOT is_clustered
        UNION ALL
        {_by_bits(source, key, "(SELECT is_clustered FROM spread)")}"""
