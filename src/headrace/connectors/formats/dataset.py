"""A data set: Parquet that also records each column's declaration, for use between flows."""

import json
from collections.abc import Sequence

from headrace.connectors.formats.base import Expected, FileColumn, Writing
from headrace.connectors.formats.options import ReadOptions, WriteOptions
from headrace.connectors.formats.parquet import Parquet, ParquetReader, parquet_writing
from headrace.connectors.store import Store, StoredFile
from headrace.expressions.tree import Column
from headrace.model.errors import Mistake
from headrace.model.types import NULL, VARCHAR, parse_type

_KEY, _FORMAT_KEY = "headrace.columns", "headrace.format"
_FORMAT = "1"


class DatasetReader(ParquetReader):
    def __init__(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> None:
        super().__init__(store, file, options, expected)
        if (self.metadata or {}).get(_FORMAT_KEY.encode(), b"").decode() not in ("", _FORMAT):
            raise Mistake(f"A newer Headrace wrote {file.name}. Upgrade.", "file-layout", ("path",))
        try:
            declared = json.loads(self.metadata[_KEY.encode()])
            self.columns = [
                FileColumn(each.name, parse_type(text))
                for each, text in zip(self.columns, declared, strict=True)
            ]
        except (KeyError, ValueError, TypeError, AttributeError):
            message = f"{file.name} is not a data set that Headrace wrote. Set `format: parquet`."
            raise Mistake(message, "file-layout", ("path",)) from None


class Dataset(Parquet):
    names = "dataset ds"
    extension = "ds"
    reader = DatasetReader

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        declared = [(VARCHAR if each.type == NULL else each.type).declaration for each in columns]
        return parquet_writing(columns, name, {_KEY: json.dumps(declared), _FORMAT_KEY: _FORMAT})


FORMAT = Dataset()
