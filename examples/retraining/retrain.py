"""The lender's retraining, served as the Prefect deployment ``retrain/loans``.

whydrift fills whichever of these parameters the flow has: model, version, kind, cause, feature
and alert.
"""

from loans import train, training_rows
from prefect import flow


@flow(log_prints=True)
def retrain(model: str, cause: str = "asked for by a person") -> None:
    version = train(training_rows(), model)
    print(f"Registered {model} version {version}. The cause: {cause}")


if __name__ == "__main__":
    retrain.serve("loans")
