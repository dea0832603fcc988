"""Which adapter serves which model. Only the model's own library is ever imported."""

from collections.abc import Callable
from typing import Any

from ..errors import ModelError
from .adapter import Adapter
from .boosters import BoosterAdapter
from .catboost_models import CatBoostAdapter
from .estimators import EstimatorAdapter, PipelineAdapter
from .lightgbm_models import LightGBMAdapter
from .opaque import FunctionAdapter, MethodAdapter, OpaqueAdapter
from .pyfunc import PyfuncAdapter, SignedAdapter, native_model
from .steps import chosen_cutoff, flattened, sklearn_name, unwrapped
from .xgboost_models import XGBoostAdapter

BOOSTERS: dict[str, Callable[[Any], BoosterAdapter]] = {
    "catboost": CatBoostAdapter,
    "lightgbm": LightGBMAdapter,
    "xgboost": XGBoostAdapter,
}


def adapter_for(model: Any) -> Adapter:
    """Find a model's adapter by the classes that it descends from."""
    adapter = _adapter_by_class(unwrapped(model))
    if (cutoff := chosen_cutoff(model)) is not None:
        adapter.cutoff = cutoff
    return adapter


def _adapter_by_class(model: Any) -> Adapter:
    if "mlflow" in _libraries(model) and hasattr(model, "metadata"):
        native = native_model(model)
        inner = None if native is None else adapter_for(native)
        if inner is None or isinstance(inner, OpaqueAdapter):
            return PyfuncAdapter(model, inner)
        return SignedAdapter(inner, model)
    if sklearn_name(model) == "Pipeline" and (steps := flattened(model)):
        last = adapter_for(steps[-1])
        if not isinstance(last, OpaqueAdapter):
            return PipelineAdapter(model, steps[:-1], last)
    _require_fitted(model)
    if booster := booster_adapter(model):
        return booster
    mixins = {base.__name__ for base in type(model).__mro__}
    if hasattr(model, "classes_") or mixins & {"OutlierMixin", "RegressorMixin"}:
        return EstimatorAdapter(model)
    owner = getattr(model, "__self__", None)
    if callable(model) and hasattr(owner, "predict") and hasattr(owner, "n_features_in_"):
        return MethodAdapter(model, adapter_for(owner))
    for function in (getattr(model, "predict_proba", None), getattr(model, "predict", model)):
        if callable(function) and not isinstance(model, type):
            return FunctionAdapter(function, model)
    raise ModelError(
        f"A {type(model).__name__} is not a model that can predict. Pass a fitted estimator or "
        "booster, an MLflow pyfunc model, or a function from a DataFrame to an array."
    )


def booster_adapter(model: Any) -> BoosterAdapter | None:
    return next((BOOSTERS[name](model) for name in _libraries(model) & set(BOOSTERS)), None)


def _libraries(model: Any) -> set[str]:
    return {base.__module__.partition(".")[0] for base in type(model).__mro__}


def _require_fitted(model: Any) -> None:
    library = type(model).__module__.partition(".")[0]
    # Other classes need not follow scikit-learn's way of showing it.
    if library in ("sklearn", *BOOSTERS) and hasattr(model, "fit") and not _is_fitted(model):
        raise ModelError(f"This {type(model).__name__} is not fitted. Call fit first.")


def _is_fitted(model: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if hasattr(model, "is_fitted"):
        return bool(model.is_fitted())
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True
