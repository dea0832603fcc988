"""Which adapter serves which model. Only the model's own library is ever imported."""

from typing import Any

from ..errors import ModelError
from .adapter import Adapter
from .boosters import LightGBMAdapter, XGBoostAdapter
from .estimators import EstimatorAdapter
from .opaque import FunctionAdapter
from .pyfunc import PyfuncAdapter, SignedAdapter, native_model


def adapter_for(model: Any) -> Adapter:
    """Find a model's adapter by the libraries that its class descends from."""
    libraries = {base.__module__.partition(".")[0] for base in type(model).__mro__}
    if "mlflow" in libraries and hasattr(model, "metadata"):
        native = native_model(model)
        return PyfuncAdapter(model) if native is None else SignedAdapter(adapter_for(native), model)
    if hasattr(model, "fit") and hasattr(model, "predict"):
        _require_fitted(model)
    if hasattr(model, "best_estimator_"):
        return adapter_for(model.best_estimator_)
    if "xgboost" in libraries:
        return XGBoostAdapter(model)
    if "lightgbm" in libraries:
        return LightGBMAdapter(model)
    if "sklearn" in libraries or hasattr(model, "classes_"):
        return EstimatorAdapter(model)
    for function in (getattr(model, "predict_proba", None), getattr(model, "predict", model)):
        if callable(function):
            return FunctionAdapter(function)
    raise ModelError(
        f"A {type(model).__name__} is not a model that can predict. Pass a fitted estimator or "
        "booster, an MLflow pyfunc model, or a function from a DataFrame to an array."
    )


def _require_fitted(model: Any) -> None:
    library = type(model).__module__.partition(".")[0]
    if library not in ("sklearn", "xgboost", "lightgbm"):
        return  # Other classes need not follow scikit-learn's way of showing it.
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError as error:
        raise ModelError(f"This {type(model).__name__} is not fitted. Call fit first.") from error
