"""Models saved and loaded by MLflow itself, with no registry."""

import warnings
from tempfile import TemporaryDirectory

import mlflow
from mlflow.models import infer_signature


def served(model, example=None, flavor="sklearn", **options):
    """The pyfunc that a server would load, signed for ``example`` if there is one."""
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if example is not None:
            options["signature"] = infer_signature(example)
        if flavor == "sklearn":
            options["serialization_format"] = "cloudpickle"
        if flavor == "pyfunc":
            options["python_model"] = _custom(model)
        subject = () if flavor == "pyfunc" else (model,)
        getattr(mlflow, flavor).save_model(*subject, folder + "/m", pip_requirements=[], **options)
        return mlflow.pyfunc.load_model(folder + "/m")


def _custom(function):
    class Custom(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return function(model_input)

    return Custom()
