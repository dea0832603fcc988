"""Registering a fitted model, as the demo does. Real models come from the user's own training."""

from typing import TYPE_CHECKING, Any

import mlflow

from whydrift.monitoring.registry.versions import ModelVersion, Registry

if TYPE_CHECKING:
    import pandas as pd

_FLAVORS = ("xgboost", "lightgbm")


def publish(
    registry: Registry, name: str, model: Any, example: "pd.DataFrame | None" = None
) -> ModelVersion:
    """Log a scikit-learn, XGBoost, LightGBM or pyfunc model and register it as a new version."""
    signature = None if example is None else mlflow.models.infer_signature(example)
    # Left to itself, MLflow infers the requirements in a child process, which takes many seconds.
    options: dict[str, Any] = {"name": "model", "signature": signature, "pip_requirements": []}
    library = type(model).__module__.partition(".")[0]
    with registry.connection.client() as client:
        with mlflow.start_run(experiment_id="0", run_name=f"train {name}") as run:
            if isinstance(model, mlflow.pyfunc.PythonModel):
                logged = mlflow.pyfunc.log_model(python_model=model, **options)
            elif library in _FLAVORS:
                logged = getattr(mlflow, library).log_model(model, **options)
            else:
                logged = mlflow.sklearn.log_model(
                    model, serialization_format="cloudpickle", **options
                )
        if name not in registry.names():
            client.create_registered_model(name)
        created = client.create_model_version(
            name, logged.model_uri, run.info.run_id, model_id=logged.model_id
        )
    return registry.resolve(name, created.version)
