"""Fetch a table's cells from a file or a database, without yet deciding what they mean."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import pandas as pd

from whydrift.explainers.errors import InputError, WhydriftError
from whydrift.monitoring.failures import without_secrets
from whydrift.monitoring.snapshots import limits
from whydrift.monitoring.snapshots.grids import EMPTY, Cells
from whydrift.monitoring.snapshots.names import name_key
from whydrift.monitoring.snapshots.options import ReadOptions

Source: TypeAlias = str | Path | pd.DataFrame

_PARQUET = {".parquet", ".pq", ".parq"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def describe(source: Source) -> str:
    """Name a source for people and for the record. A URL's credentials are left out."""
    if isinstance(source, pd.DataFrame):
        return "a DataFrame"
    return without_secrets(str(source)) if "://" in str(source) else str(source)


def fetch(source: Source, wanted: Collection[str], others: bool, options: ReadOptions) -> Cells:
    """Read a source. The names in ``wanted`` tell its header from any title above it."""
    if isinstance(source, pd.DataFrame):
        limits.check_shape(*source.shape)
        return _typed(source)
    keys = {name_key(name) for name in wanted}
    with _explained(source, options):
        if options.query is not None:
            return _query(str(source), options.query)
        return _file(str(source), keys, others, options)


@contextmanager
def _explained(source: Source, options: ReadOptions) -> Iterator[None]:
    """Libraries quote rows and passwords in their errors, so only the error's type goes on."""
    name = describe(source)
    try:
        yield
    except WhydriftError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check the path.") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {options.encoding.removesuffix('-sig')} text. Give its encoding, such "
            "as --encoding cp1252, cp949 or utf-16, or save it as UTF-8."
        ) from None
    except ImportError as error:
        raise InputError(f"Reading {name} needs a package that is missing: {error}") from None
    except Exception as error:
        cause = type(error).__name__
        if isinstance(error, OSError) and error.errno:
            cause = os.strerror(error.errno)
            remedy = "Check its permissions, and that the folder for temporary files has room."
        elif isinstance(error, LookupError) and "encoding" in str(error):
            remedy = f"There is no encoding {options.encoding!r}. Give one such as cp1252."
        elif options.query is not None:
            remedy = "Check the URL, and try the query in the database's own client."
        elif "Maximum line size" in str(error):
            remedy = "A row is longer than 2 MB, the limit, or opens quotes that never close."
        elif line := re.search(r"CSV Error on Line: (\d+)", str(error)):
            remedy = f"Check the quotes and separators on line {line[1]}."
        else:
            remedy = (
                "It must be a complete CSV, TSV, Parquet or Excel file with the matching "
                "extension, its quotes closed, or a database URL with --query."
            )
        raise InputError(f"{name} could not be read ({cause}). {remedy}") from None


def _file(url: str, keys: set[str], others: bool, options: ReadOptions) -> Cells:
    import fsspec

    filesystem, path = fsspec.core.url_to_fs(url)
    suffix = PurePosixPath(path).suffix.lower()
    about = filesystem.info(path)
    size, is_folder = about["size"], about["type"] == "directory"  # a web server may tell no size
    if suffix in _PARQUET | _WORKBOOKS and size == 0 and not is_folder:
        raise InputError(EMPTY)
    if suffix in _PARQUET or is_folder:
        return _parquet(filesystem, path, None if others else keys)
    if suffix in _WORKBOOKS:
        from whydrift.monitoring.snapshots.workbooks import read_workbook

        limits.check_bytes(size or 0, limits.MAX_WORKBOOK_BYTES)
        with filesystem.open(path, "rb") as file:
            return read_workbook(file, keys, options.sheet)

    from whydrift.monitoring.snapshots.delimited import read_delimited

    limits.check_bytes(size or 0, limits.MAX_BYTES)
    compression = fsspec.utils.infer_compression(path.lower())
    with filesystem.open(path, "rt", compression=compression, encoding=options.encoding) as text:
        return read_delimited(text, keys)


def _typed(frame: pd.DataFrame) -> Cells:
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    return Cells(frame.set_axis(range(1, len(frame) + 1)).rename(columns=str), typed=True)


def _parquet(filesystem: Any, path: str, only: set[str] | None) -> Cells:
    import pyarrow.dataset

    dataset = pyarrow.dataset.dataset(path, filesystem=filesystem, partitioning="hive")
    unread = [name for name in dataset.schema.names if only and name_key(name) not in only]
    names = sorted(set(dataset.schema.names) - set(unread), key=dataset.schema.get_field_index)
    limits.check_shape(dataset.count_rows(), len(names))
    scanner = dataset.scanner(names, batch_size=8192, batch_readahead=1, fragment_readahead=1)
    batches, size = [], 0
    for batch in scanner.to_batches():
        size += batch.nbytes
        limits.check_bytes(size, limits.MAX_BYTES)
        batches.append(batch)
    table = pyarrow.Table.from_batches(batches, scanner.projected_schema)
    return replace(_typed(table.to_pandas()), unread=tuple(unread))


def _query(url: str, query: str) -> Cells:
    import sqlalchemy

    address = sqlalchemy.make_url(url)
    if address.drivername in ("postgres", "postgresql"):
        address = address.set(drivername="postgresql+psycopg")
    if address.drivername == "sqlite" and not Path(address.database or "").is_file():
        raise FileNotFoundError  # connecting would create it
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:  # never committed
        streaming = connection.execution_options(stream_results=True, no_parameters=True)
        result = streaming.exec_driver_sql(query)
        names, parts, rows, size = list(result.keys()), [], 0, 0
        for part in result.partitions(10_000):
            parts.append(pd.DataFrame.from_records(part, columns=names, coerce_float=True))
            rows, size = rows + len(part), size + parts[-1].memory_usage(deep=True).sum()
            limits.check_shape(rows, len(names))
            limits.check_bytes(size, limits.MAX_BYTES)
    return _typed(pd.concat(parts) if parts else pd.DataFrame(columns=names))
