"""Model explanations: a model and a table in, a typed result out."""

from typing import TYPE_CHECKING

from ._lazy import lazy_exports

if TYPE_CHECKING:
    from .effects.cubes import a2d2e as a2d2e
    from .effects.curves import Curve as Curve
    from .effects.curves import Effects as Effects
    from .effects.dependence import PartialDependence as PartialDependence
    from .effects.dependence import partial_dependence as partial_dependence
    from .effects.derivatives import dale as dale
    from .effects.local import ale as ale
    from .effects.second_order import ale_2d as ale_2d
    from .effects.surfaces import Surface as Surface
    from .effects.surfaces import Surfaces as Surfaces
    from .errors import InputError as InputError
    from .errors import ModelError as ModelError
    from .errors import WhydriftError as WhydriftError
    from .importance import Importance as Importance
    from .importance import permutation_importance as permutation_importance
    from .importance.droppable import Droppable as Droppable
    from .importance.droppable import droppable_features as droppable_features
    from .importance.groups import feature_groups as feature_groups
    from .importance.probe import noise_probe as noise_probe
    from .models import Model as Model
    from .models import as_model as as_model
    from .predictors import Change as Change
    from .predictors import Predictor as Predictor
    from .predictors import bind as bind
    from .purification.purify import purify as purify
    from .purification.result import Purification as Purification
    from .shapley.result import ShapValues as ShapValues
    from .shapley.values import shap_values as shap_values
    from .surrogate.lime import lime as lime
    from .surrogate.result import Lime as Lime

_MODULES = {
    "Change": "predictors",
    "Curve": "effects.curves",
    "Droppable": "importance.droppable",
    "Effects": "effects.curves",
    "Importance": "importance",
    "InputError": "errors",
    "Lime": "surrogate.result",
    "Model": "models",
    "ModelError": "errors",
    "PartialDependence": "effects.dependence",
    "Predictor": "predictors",
    "Purification": "purification.result",
    "Surface": "effects.surfaces",
    "Surfaces": "effects.surfaces",
    "ShapValues": "shapley.result",
    "WhydriftError": "errors",
    "a2d2e": "effects.cubes",
    "ale": "effects.local",
    "ale_2d": "effects.second_order",
    "as_model": "models",
    "bind": "predictors",
    "dale": "effects.derivatives",
    "lime": "surrogate.lime",
    "droppable_features": "importance.droppable",
    "feature_groups": "importance.groups",
    "noise_probe": "importance.probe",
    "partial_dependence": "effects.dependence",
    "permutation_importance": "importance",
    "shap_values": "shapley.values",
    "purify": "purification.purify",
}
__all__ = list(_MODULES)
__getattr__ = lazy_exports(__name__, _MODULES)
