"""MLflow: the model registry, model files, and the run that holds each check's artifacts."""

from typing import TYPE_CHECKING

from whydrift.explainers._lazy import lazy_exports

if TYPE_CHECKING:
    from whydrift.monitoring.registry.artifacts import Artifact
    from whydrift.monitoring.registry.connection import Connection, RegistryError
    from whydrift.monitoring.registry.versions import ModelVersion, Registry

__all__ = ["Artifact", "Connection", "ModelVersion", "Registry", "RegistryError"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Artifact": "artifacts",
        "Connection": "connection",
        "ModelVersion": "versions",
        "Registry": "versions",
        "RegistryError": "connection",
    },
)
