"""Checks the events on standard input. It runs beside OpenLineage's own client.

The client's classes are generated from the standard's JSON Schemas. No key may be unknown to them.
"""

import json
import re
import sys
import types
import typing

import attrs
from openlineage.client import event_v2, facet_v2

FACETS = {
    "parent": facet_v2.parent_run.ParentRunFacet,
    "errorMessage": facet_v2.error_message_run.ErrorMessageRunFacet,
    "jobType": facet_v2.job_type_job.JobTypeJobFacet,
    "schema": facet_v2.schema_dataset.SchemaDatasetFacet,
    "columnLineage": facet_v2.column_lineage_dataset.ColumnLineageDatasetFacet,
    "inputStatistics": facet_v2.input_statistics_input_dataset.InputStatisticsInputDatasetFacet,
    "outputStatistics": facet_v2.output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet,
}
URI = r"[a-z][a-z0-9+.-]*:([-\w.~:/?#@!$&'()*+,;=]|%[0-9A-F]{2})+"
FORMATS = {
    **dict.fromkeys(("producer", "_producer", "schemaURL", "_schemaURL"), URI),
    "eventTime": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)",
    "runId": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
}


def built(kind, given):
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return built(inner[0], given)
    if origin is list:
        return [built(inner[0], each) for each in given]
    if origin is dict:
        is_facets = inner[1].__name__.endswith("Facet")
        return {
            name: built(FACETS[name] if is_facets else inner[1], each)
            for name, each in given.items()
        }
    if not attrs.has(kind):
        assert kind not in (str, int) or type(given) is kind
        return kind(given)
    hints, aliases = (
        typing.get_type_hints(kind),
        {each.name: each.alias for each in attrs.fields(kind)},
    )
    urls = {key: url for key, url in given.items() if key.endswith("schemaURL")}
    for key in given.keys() & FORMATS.keys():
        assert re.fullmatch(FORMATS[key], given[key]), (key, given[key])
    assert all(url == kind._get_schema() for url in urls.values())
    assert ("_producer" in given and len(urls) == 1) == (kind in FACETS.values())
    return kind(
        **{aliases[key]: built(hints[key], each) for key, each in given.items() if key not in urls}
    )


for event in json.load(sys.stdin):
    built(event_v2.RunEvent, event)
