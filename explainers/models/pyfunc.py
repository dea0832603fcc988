"""MLflow pyfunc models. A served classifier gives labels, so its native model is preferred."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..errors import InputError
from ..tables import is_text
from .adapter import Adapter, Scale, take_columns
from .additive import Additive
from .opaque import OpaqueAdapter

NATIVE_FLAVORS = {"catboost", "lightgbm", "sklearn", "xgboost"}
SIGNATURE_TYPES = {
    "boolean": "bool",
    "datetime": "datetime64[ns]",
    "double": "float64",
    "float": "float32",
    "integer": "int32",
    "long": "int64",
    "string": "str",
}


def native_model(pyfunc: Any) -> Any:
    """The fitted object behind a pyfunc model, or None where the wrapper has logic of its own."""
    return pyfunc.get_raw_model() if NATIVE_FLAVORS & set(pyfunc.metadata.flavors) else None


def signature_types(pyfunc: Any) -> dict[str, str]:
    """The signature's columns in order, with their pandas types; empty if it names none."""
    schema = pyfunc.metadata.get_input_schema()
    if schema is None or schema.is_tensor_spec() or not schema.has_input_names():
        return {}
    return {
        str(column.name): SIGNATURE_TYPES.get(getattr(column.type, "name", ""), "object")
        for column in schema.inputs
    }


class SignedAdapter(Adapter):
    """A native model, with the column names and types that its signature adds."""

    def __init__(self, native: Adapter, pyfunc: Any) -> None:
        super().__init__(native.source)
        self.native = native
        self.family, self.width = native.family, native.width
        self.classes, self.scales = native.classes, native.scales
        signed = signature_types(pyfunc)
        if native.features is None:
            self.features = tuple(signed) or None
        else:  # The signature has the true spelling of names that LightGBM changed.
            spelled = {name.replace(" ", "_"): name for name in signed} | {n: n for n in signed}
            self.features = tuple(spelled.get(name, name) for name in native.features)
        self.dtypes = {**native.dtypes, **signed}

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.native.prepare(take_columns(frame, self.features) if self.features else frame)

    def call(self, data: Any, scale: Scale) -> Any:
        return self.native.call(data, scale)

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        names = dict(zip(self.native.features or (), self.features or (), strict=False))
        return {names[name]: known for name, known in self.native.levels().items()}

    def additive(self) -> Additive | None:
        return self.native.additive()


class PyfuncAdapter(OpaqueAdapter):
    family = "pyfunc"

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        self.dtypes = signature_types(source)
        self.features = tuple(self.dtypes) or None

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = super().prepare(frame).copy(deep=False)
        for position, dtype in enumerate(self.dtypes.values()):
            frame.isetitem(position, _as_signed(frame.iloc[:, position], dtype))
        return frame

    def ask(self, frame: pd.DataFrame) -> Any:
        return self.source.predict(frame)


def _as_signed(column: pd.Series, dtype: str) -> pd.Series:
    """Cast before the grids are made, so that points which the cast merges are one point."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()  # MLflow rejects the category dtype.
    if dtype in ("str", "object") or column.dtype == dtype:
        return column
    try:
        cast = column.astype(dtype)
        faithful = not is_text(column) or dtype.startswith("datetime")
        if dtype.startswith(("int", "bool")):
            faithful = bool((cast == column).all()) and not column.hasnans
    except (TypeError, ValueError):
        faithful = False
    if not faithful:
        raise InputError(
            f"The model's signature has {column.name!r} as {dtype}, which cannot hold this "
            f"table's values ({column.dtype}). Mend the column, or log a signature that fits it."
        )
    return cast
