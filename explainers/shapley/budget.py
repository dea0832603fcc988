"""How many predictions a request may take. Limits count work, so they hold on any machine."""

from ..errors import InputError
from ..predictors import Predictor
from .exact import MOST_EXACT_FEATURES
from .regression import MOST_KERNEL_FEATURES, least_coalitions

#: The values of one result: 2 GB.
MOST_VALUES = 2**28
MOST_SAMPLES = 2**24
#: Predictions in one call: what the defaults aim to stay under, what they may reach before they
#: refuse, and what a caller may ask for by naming a method or the samples.
USUAL_WORK, MOST_DEFAULT_WORK, MOST_WORK = 2**24, 2**27, 2**32
#: A prediction of more features than this counts as several.
USUAL_FEATURES = 32
#: KernelSHAP's predictions for one row, unless there are too many rows.
USUAL_SAMPLES = 2**15
#: However many the rows, the default mixes each with this many background rows.
LEAST_BACKGROUND = 64


def require_room(predictor: Predictor, rows: int) -> None:
    outputs = len(predictor.model.outputs)
    if (per_row := len(predictor.features) * outputs) * rows > MOST_VALUES:
        raise InputError(
            f"{rows:,} rows of {per_row:,} values each would take over 2 GB. "
            f"Explain them in parts, such as rows=range({MOST_VALUES // per_row})."
        )


def exact_is_cheap(predictor: Predictor, rows: int, background: int, samples: int | None) -> bool:
    features = len(predictor.features)
    if features > MOST_EXACT_FEATURES:
        return False
    allowed = samples or max(USUAL_WORK // rows, _default_samples(features, rows, background))
    return bool(background * 2**features <= allowed and rows * allowed <= MOST_DEFAULT_WORK)


def require_exact_finishes(predictor: Predictor, rows: int, background: int) -> None:
    features = len(predictor.features)
    if features > MOST_EXACT_FEATURES or rows * background * 2**features > MOST_WORK:
        raise InputError(
            f"Exact values need 2^{features} coalitions for each of {rows:,} rows and "
            f"{background:,} background rows. The limits are {MOST_EXACT_FEATURES} features and "
            f"{MOST_WORK:,} predictions. Choose method='kernel' for an estimate (KernelSHAP), or "
            "method='auto', which is exact for trees and linear models."
        )


def kernel_samples(predictor: Predictor, rows: int, background: int, asked: int | None) -> int:
    """The predictions for each explained row."""
    features = len(predictor.features)
    if features > MOST_KERNEL_FEATURES:
        raise InputError(
            f"KernelSHAP takes up to {MOST_KERNEL_FEATURES:,} features, not {features:,}. "
            "Use permutation_importance, or a tree or linear model."
        )
    if asked is not None and asked < (least := least_coalitions(features)):
        raise InputError(f"{features} features need samples={least} or more, not {asked}.")
    samples = asked or _default_samples(features, rows, background)
    work = min(samples, background * 2**features) * max(1, features // USUAL_FEATURES)
    limit = MOST_DEFAULT_WORK if asked is None else MOST_WORK
    if rows * work > limit:
        raise InputError(
            f"KernelSHAP would take {rows * samples:,} predictions for {rows:,} rows. Explain up "
            f"to {max(1, limit // work):,} of them, such as rows=range(100), or set the "
            f"predictions for each row yourself (now samples={samples}). Trees and linear models "
            "have no such limit on the scale on which they add up, such as scale='margin'."
        )
    return samples


def _default_samples(features: int, rows: int, background: int) -> int:
    least = least_coalitions(features) * min(background, LEAST_BACKGROUND)
    return max(least, min(USUAL_SAMPLES, USUAL_WORK // rows))
