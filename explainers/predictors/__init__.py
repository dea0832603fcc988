"""A model bound to a table: the one primitive, and the ways of answering it."""

from .base import Boxes, Change, Predictor
from .binding import bind

__all__ = ["Boxes", "Change", "Predictor", "bind"]
