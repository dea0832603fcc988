"""How much a model's score relies on each feature."""

from .permutation import permutation_importance
from .result import Importance
from .scoring import Scoring

__all__ = ["Importance", "Scoring", "permutation_importance"]
