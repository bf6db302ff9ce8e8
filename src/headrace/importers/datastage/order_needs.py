"""Finds the links whose order decides a result further on, in their own job or in another."""

from collections.abc import Mapping

from headrace.importers.datastage.edges import inside_of
from headrace.importers.datastage.library import Library
from headrace.importers.datastage.model import CONTAINER_INPUT, CONTAINER_OUTPUT, Job, Link, Stage
from headrace.importers.datastage.stages import transformer

_GO_BY_ORDER = (
    "PxHead",
    "PxTail",
    "PxSample",
    "PxRemDup",
    "PxColumnGenerator",
    "PxSurrogateKeyGeneratorN",
)
_SET_AN_ORDER = ("PxAggregator", "PxChangeCapture", "PxChangeApply", "PxDifference")


def links_that_need_order(library: Library) -> frozenset[Link]:
    """A container is one flow for all its callers, so it gives the order that any of them needs."""
    known: dict[tuple[Job, bool], set[Link]] = {}

    def of_job(job: Job, must_give_order: bool) -> set[Link]:
        if (job, must_give_order) in known:
            return known[job, must_give_order]
        found = known[job, must_give_order] = set()
        for stage in reversed(job.from_sources_on()):
            is_needed = _goes_by_order(stage) or not found.isdisjoint(stage.outputs)
            is_needed |= must_give_order and stage.type == CONTAINER_OUTPUT
            is_needed &= stage.type not in _SET_AN_ORDER and not _is_unstable(stage.properties)
            if inside := inside_of(stage, job, library):
                inner = of_job(inside, is_needed)
                edges = (each for each in inside.stages if each.type == CONTAINER_INPUT)
                is_needed = any(link in inner for each in edges for link in each.outputs)
            found.update(link for link in stage.inputs if _must_be_in_order(link, is_needed))
        return found

    for job in library.drafts:
        if job.kind != "sequence":
            of_job(job, False)
    return frozenset().union(*known.values())


def _must_be_in_order(link: Link, is_needed_by_stage: bool) -> bool:
    """A stable sort leaves rows that tie in the order in which they came."""
    options = link.at_target.get("SortAdv", "") if link.at_target.get("Sort", "").strip() else ""
    is_needed = is_needed_by_stage or "-unique" in options
    return is_needed and "-nonStable" not in options and link.kind != "reference"


def _goes_by_order(stage: Stage) -> bool:
    picks = stage.type == "PxSort" and stage.properties.get("unique", "").strip() == "unique"
    picks |= stage.properties.get("pivot_type") == "verticalpivot"
    return picks or stage.type in _GO_BY_ORDER or transformer.goes_by_order(stage)


def _is_unstable(sort: Mapping[str, str]) -> bool:
    return "nonStable" in (sort.get("nonStable"), sort.get("stable"))
