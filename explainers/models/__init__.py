"""One interface over every family of model."""

from .model import Model, as_model

__all__ = ["Model", "as_model"]
