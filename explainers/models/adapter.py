"""What each family of model has to tell us."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pandas as pd

from ..errors import InputError
from ..tables import column_names, listing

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
    #: None for regression, and for a model that says nothing of itself.
    classes: tuple[Any, ...] | None = None
    #: The scales that the library itself can give, the default first.
    scales: tuple[Scale, ...] = ("value",)

    def __init__(self, source: Any) -> None:
        self.source = source
        self.dtypes: Mapping[str, str] = {}

    @abstractmethod
    def call(self, data: Any, scale: Scale) -> Any:
        """The library's own prediction, on one of ``scales``."""

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        """The categories that the model was fitted with, for the columns where it keeps them."""
        return {}

    def additive(self) -> "Additive | None":
        """The model as a sum of trees or linear terms, if it is one."""
        return None

    @cached_property
    def structure(self) -> "Additive | None":
        """``additive``, read once however many tables the model is bound to."""
        return self.additive()

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The model's columns, in its order and with the types it needs. This is done once."""
        if self.features is not None:
            return take_columns(frame, self.features)
        if self.width not in (None, frame.shape[1]):
            raise InputError(
                f"The model was fitted on {self.width} unnamed columns, but the table has "
                f"{frame.shape[1]}. Pass exactly the columns it was fitted on, in the same order."
            )
        return frame


def take_columns(frame: pd.DataFrame, wanted: tuple[str, ...]) -> pd.DataFrame:
    """Select columns by name: some libraries accept swapped columns without a word."""
    positions = {name: position for position, name in enumerate(column_names(frame))}
    if lacking := [name for name in wanted if name not in positions]:
        raise InputError(
            f"The model needs {listing(lacking)}, which the table lacks. "
            "Pass a table with every column that the model was fitted on."
        )
    if tuple(positions) == wanted:
        return frame
    return frame.iloc[:, [positions[name] for name in wanted]]
