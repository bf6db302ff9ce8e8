"""Imports the jobs of IBM DataStage."""

from collections.abc import Sequence
from itertools import filterfalse

from headrace.importers.datastage import (
    cloudpak,
    dsx,
    flows,
    isx,
    order_needs,
    records,
    routines,
    schemas,
    sequences,
)
from headrace.importers.datastage.library import Library
from headrace.importers.datastage.model import Assets
from headrace.importers.estate import Estate
from headrace.importers.exports import Export


def recognizes(export: Export) -> bool:
    return any(reader.recognizes(export) for reader in (dsx, isx, cloudpak, schemas))


def convert(exports: Sequence[Export], estate: Estate) -> None:
    assets = Assets()
    cloudpak.add_assets(filter(cloudpak.recognizes, exports), assets, estate)
    for export in filterfalse(cloudpak.recognizes, exports):
        with estate.reading(export):
            if schemas.recognizes(export):
                assets.schemas[export.name] = export.data.decode("utf-8-sig")
                continue
            reader = dsx if dsx.recognizes(export) else isx
            records.add_assets(reader.records_of(export), export.name, assets)
    assets.jobs = list(routines.with_sequences(assets.jobs))
    library = Library(assets, estate)
    library.share_definitions()
    wants_order = order_needs.links_that_need_order(library)
    # What calls a job needs to know the parameters that it was left with.
    for job in sorted(library.drafts, key=lambda job: job.kind != "container"):
        if job.kind != "sequence":
            with estate.filling(library.drafts[job]):
                flows.convert(job, library, wants_order)
    sequences.convert_all(library)
