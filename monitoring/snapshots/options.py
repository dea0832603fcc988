"""What a reader is told: by the model about each column, and by the user about the file."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

Kind = Literal["number", "integer", "boolean", "text", "date"]


@dataclass(frozen=True)
class ReadOptions:
    """The user's answers to what a file cannot say about itself."""

    encoding: str = "utf-8-sig"
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] | None = None
    text: tuple[str, ...] = ()
    sheet: str | None = None
    query: str | None = None


@dataclass(frozen=True)
class Column:
    """What is known of a column before it is read. With no kind, its values decide."""

    kind: Kind | None = None
    levels: tuple[Any, ...] = ()
    categorical: bool = False
    zone: str | None = None

    @classmethod
    def of(cls, dtype: Any, levels: tuple[Any, ...] = ()) -> "Column":
        """Describe a column by a pandas dtype or its name, and the values it is known to take."""
        levels = tuple(level for level in levels if not pd.isna(level))
        categorical = str(dtype) == "category"
        if levels:
            return cls(kind_of(pd.Series(levels).dtype), levels, categorical)
        if dtype is None or categorical or str(dtype) == "object":
            return cls(categorical=categorical)
        dtype = pd.api.types.pandas_dtype(dtype)
        zone = getattr(dtype, "tz", None)
        return cls(kind_of(dtype), zone=None if zone is None else str(zone))


def kind_of(dtype: Any) -> Kind:
    if isinstance(dtype, pd.CategoricalDtype):
        return kind_of(dtype.categories.dtype)
    kinds: dict[str, Kind] = {
        "b": "boolean",
        "i": "integer",
        "u": "integer",
        "f": "number",
        "M": "date",
    }
    return kinds.get(dtype.kind, "text")
