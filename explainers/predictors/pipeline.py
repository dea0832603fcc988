"""Run once the first steps of a Pipeline, where they treat each column by itself."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..models.adapter import Adapter
from ..models.estimators import PipelineAdapter
from ..models.steps import traced
from .inputs import Inputs

#: A dense table that would be larger than this is transformed batch by batch instead.
MOST_TRANSFORMED_CELLS = 2**27


def transform_once(adapter: Adapter, frame: pd.DataFrame) -> Inputs | None:
    """The table after the column-wise steps, with the rest of the model; None if there are none."""
    pipeline = getattr(adapter, "native", adapter)
    if not isinstance(pipeline, PipelineAdapter):
        return None
    owners: Any = np.arange(frame.shape[1])
    tail, head = list(pipeline.transformers), []
    while tail and (following := traced(tail[:1], owners)) is not None:
        owners = following
        head.append(tail.pop(0))
    if tail and not head:
        return None

    def transform(rows: pd.DataFrame) -> Any:
        data = pipeline.fed(rows.copy()) if head else rows  # Some steps write into their input.
        for step in head:
            data = step.transform(data)
        return data.tocsr() if sparse.issparse(data) else data

    too_large = len(frame) * len(owners) > max(MOST_TRANSFORMED_CELLS, 2 * frame.size)
    if too_large and not sparse.issparse(transform(frame.iloc[:1])):
        return None
    data = transform(frame)
    if data.shape[1] != len(owners):
        raise LookupError("the steps gave other columns than they describe")
    if not (sparse.issparse(data) or isinstance(data, pd.DataFrame | np.ndarray)):
        return None  # A frame of another library.
    rest = PipelineAdapter(tail[0], tail, pipeline.last) if tail else pipeline.last
    return Inputs(rest, data, owners, transformed=True)
