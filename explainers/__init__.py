"""Model explanations: a model and a table in, a typed result out."""

from typing import TYPE_CHECKING

from ._lazy import lazy_exports

if TYPE_CHECKING:
    from .effects.cubes import a2d2e as a2d2e
    from .effects.curves import Curve as Curve
    from .effects.curves import Effects as Effects
    from .effects.dependence import PartialDependence as PartialDependence
    from .effects.dependence import partial_dependence as partial_dependence
    from .effects.local import ale as ale
    from .errors import InputError as InputError
    from .errors import ModelError as ModelError
    from .errors import WhydriftError as WhydriftError
    from .importance import Importance as Importance
    from .importance import permutation_importance as permutation_importance
    from .models import Model as Model
    from .models import as_model as as_model
    from .predictors import Change as Change
    from .predictors import Predictor as Predictor
    from .predictors import bind as bind

_MODULES = {
    "Change": "predictors",
    "Curve": "effects.curves",
    "Effects": "effects.curves",
    "Importance": "importance",
    "InputError": "errors",
    "Model": "models",
    "ModelError": "errors",
    "PartialDependence": "effects.dependence",
    "Predictor": "predictors",
    "WhydriftError": "errors",
    "a2d2e": "effects.cubes",
    "ale": "effects.local",
    "as_model": "models",
    "bind": "predictors",
    "partial_dependence": "effects.dependence",
    "permutation_importance": "importance",
}
__all__ = list(_MODULES)
__getattr__ = lazy_exports(__name__, _MODULES)
