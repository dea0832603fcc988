"""What each family of model has to tell us."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pandas as pd

from ..errors import InputError
from ..tables import as_array, column_names, listing

if TYPE_CHECKING:
    from .additive import Additive

Task: TypeAlias = Literal["regression", "binary", "multiclass"]
Scale: TypeAlias = Literal["value", "probability", "margin", "label"]


class Adapter(ABC):
    """A fitted model in its library's own terms."""

    family: str
    #: The columns in the model's order, if it knows their names, and else how many it takes.
    features: tuple[str, ...] | None = None
    width: int | None = None
    #: None for regression, for several targets, and for a model that says nothing of itself.
    classes: tuple[Any, ...] | None = None
    #: The scales that the library itself can give, the default first.
    scales: tuple[Scale, ...] = ("value",)
    #: The probability of a binary classifier's second class above which it predicts that class.
    cutoff = 0.5
    #: Whether hard labels can be taken as its author's choice.
    may_give_labels = False
    #: Whether a model that knows neither its columns nor their number wants an array.
    takes_arrays = False
    #: What the model reads where a sparse matrix stores nothing.
    absent = 0.0

    def __init__(self, source: Any) -> None:
        self.source = source

    @abstractmethod
    def call(self, data: Any, scale: Scale) -> Any:
        """The library's own prediction, on one of ``scales``."""

    def dtypes(self) -> Mapping[str, str]:
        """What the model knows of its columns' types, as pandas names them."""
        return {}

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        """The values, missing ones among them, that the model knows in a column, if it says."""
        return {}

    def additive(self) -> "Additive | None":
        """The model as a sum of trees or linear terms, if it is one."""
        return None

    @cached_property
    def structure(self) -> "Additive | None":
        """``additive``, read once however many tables the model is bound to."""
        return self.additive()

    def spelled(self, label: Any) -> str:
        """A column's name as the library stores it."""
        return str(label)

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The model's columns, in its order and with the types it needs. This is done once."""
        if self.features is not None:
            names = dict(zip(map(self.spelled, frame.columns), column_names(frame), strict=True))
            names |= {name: name for name in column_names(frame)}
            return take_columns(frame, tuple(names.get(name, name) for name in self.features))
        if self.width not in (None, frame.shape[1]):
            raise InputError(
                f"The model was fitted on {self.width} unnamed columns, but the table has "
                f"{frame.shape[1]}. Pass exactly the columns it was fitted on, in the same order."
            )
        return frame

    def read_columns(self, estimator: Any) -> None:
        """Learn the columns from an object that follows scikit-learn's conventions."""
        names = getattr(estimator, "feature_names_in_", None)
        self.features = None if names is None else tuple(map(str, names))
        self.width = getattr(estimator, "n_features_in_", None) or None

    def fed(self, data: Any) -> Any:
        """Rows without their names, for a model that was fitted on an array."""
        if self.features is not None or not isinstance(data, pd.DataFrame):
            return data
        named = self.width and isinstance(data.columns[0], str)
        return as_array(data) if named or self.takes_arrays else data


def take_columns(frame: pd.DataFrame, wanted: tuple[str, ...]) -> pd.DataFrame:
    """Select columns by name: some libraries accept swapped columns without a word."""
    names = column_names(frame)
    if names == wanted:
        return frame
    positions = {name: position for position, name in enumerate(names)}
    if lacking := [name for name in wanted if name not in positions]:
        raise InputError(
            f"The model needs {listing(lacking)}, which the table lacks. "
            "Pass a table with every column that the model was fitted on."
        )
    return frame.iloc[:, [positions[name] for name in wanted]]
