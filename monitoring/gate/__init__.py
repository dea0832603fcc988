"""The gate: profiles of models, and verdicts on them. It knows no SQL, MLflow or files."""
