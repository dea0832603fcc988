"""How many predictions a request may take. Limits count work, so they hold on any machine."""

from ..errors import InputError
from ..predictors import Predictor
from ..predictors.linear import LinearPredictor
from .exact import MOST_EXACT_FEATURES
from .regression import MOST_KERNEL_FEATURES, least_coalitions

#: The values of one result: 2 GB.
MOST_VALUES = 2**28
MOST_SAMPLES = 2**24
#: Predictions in one call: what the defaults aim to stay under, what they may reach before they
#: refuse, and what a caller may ask for by naming exact values or the samples.
USUAL_WORK, MOST_DEFAULT_WORK, MOST_WORK = 2**24, 2**27, 2**31
#: A prediction of more features than this counts as several, and a linear one as a fraction.
USUAL_FEATURES, LINEAR_COST = 32, 1 / 8
#: KernelSHAP's predictions for one row: to start with, more for each background row, and the
#: level at which they stay until a background is too large to be used whole.
FIRST_SAMPLES, SAMPLES_PER_BACKGROUND_ROW, USUAL_SAMPLES = 2048, 640, 2**15
MOST_DEFAULT_SAMPLES = 2**17
#: However many the rows, the default mixes each with this many background rows.
LEAST_BACKGROUND = 100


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
    return bool(background * 2**features <= min(allowed, MOST_DEFAULT_WORK // rows))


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
    samples = min(asked or _default_samples(features, rows, background), background * 2**features)
    cost = max(1, features / USUAL_FEATURES)
    cost *= LINEAR_COST if isinstance(predictor, LinearPredictor) else 1
    most_rows = max(1, int((MOST_WORK if asked else MOST_DEFAULT_WORK) / (samples * cost)))
    if rows > most_rows:
        raise InputError(
            f"KernelSHAP would take {rows * samples:,} predictions for {rows:,} rows. Explain at "
            f"most {most_rows:,} of them, such as rows=range({min(most_rows, 100)}), or choose "
            f"fewer predictions for each than samples={samples}. Trees and linear models are much "
            "faster on the scale on which they add up, such as scale='margin'."
        )
    return int(samples)


def _default_samples(features: int, rows: int, background: int) -> int:
    least = least_coalitions(features)
    usual = min(FIRST_SAMPLES + SAMPLES_PER_BACKGROUND_ROW * background, USUAL_SAMPLES)
    wanted = min(max(usual, least * background), MOST_DEFAULT_SAMPLES, USUAL_WORK // rows)
    return max(wanted, least * min(background, LEAST_BACKGROUND))
