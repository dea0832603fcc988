"""MLflow pyfunc models. A served classifier gives labels, so its native model is preferred."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tables import is_text
from .adapter import Adapter, Scale
from .additive import Additive
from .opaque import OpaqueAdapter

NATIVE_LOADERS = {"mlflow.catboost", "mlflow.lightgbm", "mlflow.sklearn", "mlflow.xgboost"}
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
    loader = pyfunc.metadata.flavors["python_function"]["loader_module"]
    if loader not in NATIVE_LOADERS:
        return None
    native = pyfunc.get_raw_model()
    # This flavour hands the signature's parameters, such as iteration_range, to predict.
    steered = loader == "mlflow.xgboost" and pyfunc.metadata.get_params_schema()
    return None if steered and not hasattr(native, "predict_proba") else native


class Signature:
    """The inputs that a pyfunc model declares; none, if it has no signature."""

    def __init__(self, pyfunc: Any) -> None:
        schema = pyfunc.metadata.get_input_schema()
        self.specs = list(schema.inputs) if schema else []
        self.labels = [spec.name for spec in self.specs if spec.name is not None]
        self.names = tuple(map(str, self.labels)) or None
        self.is_matrix = bool(schema and schema.is_tensor_spec() and not self.names)
        if self.is_matrix:  # One tensor, with a column for each feature.
            self.specs *= max(self.specs[0].shape[-1], 0)
        self.types = [_type_of(spec) for spec in self.specs]

    def dtypes(self) -> dict[str, str]:
        return dict(zip(self.names or (), self.types, strict=False))


class SignedAdapter(Adapter):
    """A native model, with the column names and types that its signature adds."""

    def __init__(self, native: Adapter, pyfunc: Any) -> None:
        super().__init__(native.source)
        self.native, self.signature = native, Signature(pyfunc)
        self.family, self.width, self.absent = native.family, native.width, native.absent
        self.classes, self.scales, self.cutoff = native.classes, native.scales, native.cutoff
        self.features = signed = self.signature.names
        if native.features is not None:  # The signature has the true spelling of changed names.
            names = {native.spelled(name): name for name in signed or ()}
            names |= {name: name for name in signed or ()}
            self.features = tuple(names.get(name, name) for name in native.features)

    def spelled(self, label: Any) -> str:
        return self.native.spelled(label)

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = super().prepare(frame).copy(deep=False)
        named = self.signature.dtypes()
        types = [named.get(name) for name in self.features or ()] if named else self.signature.types
        for position, (dtype, given) in enumerate(zip(types, frame.dtypes, strict=False)):
            if dtype not in (None, "str", "object", str(given)) and given != "category":
                with suppress(InputError):  # The native model may take more than the signature.
                    frame.isetitem(position, _as_signed(frame.iloc[:, position], dtype, False))
        for name, known in self.levels().items():
            _respell_missing(frame, (self.features or ()).index(name), known)
        return self.native.prepare(frame)

    def call(self, data: Any, scale: Scale) -> Any:
        return self.native.call(data, scale)

    def dtypes(self) -> Mapping[str, str]:
        # A signature has no word for categories.
        return self.signature.dtypes() | self._renamed(self.native.dtypes())

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        return self._renamed(self.native.levels())

    def _renamed(self, by_native_name: Mapping[str, Any]) -> dict[str, Any]:
        names = dict(zip(self.native.features or (), self.features or (), strict=False))
        return {names[name]: value for name, value in by_native_name.items()}

    def additive(self) -> Additive | None:
        return self.native.structure


class PyfuncAdapter(OpaqueAdapter):
    """``inner`` is a flavour's own model, where that too says nothing of its task."""

    family = "pyfunc"

    def __init__(self, source: Any, inner: Adapter | None = None) -> None:
        super().__init__(source)
        self.inner, self.signature = inner, Signature(source)
        self.features = self.signature.names or (inner.features if inner else None)
        self.width = len(self.signature.specs) or None

    def dtypes(self) -> Mapping[str, str]:
        return self.signature.dtypes()

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = super().prepare(frame).copy(deep=False)
        for position, spec in enumerate(self.signature.specs):
            dtype, optional = self.signature.types[position], not getattr(spec, "required", True)
            frame.isetitem(position, _as_signed(frame.iloc[:, position], dtype, optional))
        return frame

    def ask(self, frame: pd.DataFrame) -> Any:
        if self.inner:
            return self.inner.call(frame, "value")
        if self.signature.is_matrix or self.takes_arrays:
            return self.source.predict(frame.to_numpy())
        for position, dtype in enumerate(self.signature.types):
            # Floats pass for an optional integer only in a batch where some are missing.
            if dtype.startswith("int") and not (column := frame.iloc[:, position]).hasnans:
                frame.isetitem(position, column.astype(dtype))
        labels = self.signature.labels
        return self.source.predict(frame.set_axis(labels, axis=1) if labels else frame)


def _type_of(spec: Any) -> str:
    if isinstance(spec.type, np.dtype):
        return str(spec.type) if spec.type.kind in "biuf" else "object"
    return SIGNATURE_TYPES.get(getattr(spec.type, "name", ""), "object")


def _as_signed(column: pd.Series, dtype: str, optional: bool) -> pd.Series:
    """Cast before the grids are made, so that points which the cast merges are one point."""
    if isinstance(column.dtype, pd.CategoricalDtype | pd.ArrowDtype):  # MLflow rejects both.
        column = column.astype(object).where(column.notna(), None).infer_objects()
    if dtype == "str" and not is_text(column) and column.dtype.kind in "iu":
        return column.astype(str)  # Categories are signed as text, whatever they hold.
    if dtype in ("str", "object") or column.dtype == dtype:
        return column
    present = column.dropna()
    try:
        cast = present.astype(dtype)
        faithful = not any(isinstance(value, str) for value in present[:1]) or "date" in dtype
        if np.dtype(dtype).kind in "biu":
            faithful = bool((cast == present).all()) and (optional or len(present) == len(column))
    except (TypeError, ValueError):
        faithful = False
    if not faithful:
        raise InputError(
            f"The model's signature has {column.name!r} as {dtype}, which cannot hold this "
            f"table's values ({column.dtype}). Mend the column, or log a signature that fits it."
        )
    # With gaps, integers become floats, and booleans become objects.
    whole = cast.reindex(column.index)
    return whole.where(whole.notna(), None) if whole.dtype == object else whole


def _respell_missing(frame: pd.DataFrame, position: int, known: tuple[Any, ...]) -> None:
    """Encoders tell None from NaN, which a stored table cannot."""
    markers = [value for value in known if pd.isna(value)]
    if len(markers) == 1 and is_text(column := frame.iloc[:, position]) and column.hasnans:
        frame.isetitem(position, column.astype(object).where(column.notna(), markers[0]))
