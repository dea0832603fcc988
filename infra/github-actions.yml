# A deployment gate. Copy it to .github/workflows/model-gate.yml. See docs/ci.md.
#
# Variables: WHYDRIFT_SOURCE (git+https://...@COMMIT), WHYDRIFT_STORAGE_URL, MLFLOW_TRACKING_URI
# Secrets:   WHYDRIFT_DATABASE_URL and, if you use them, WHYDRIFT_ALERT_URLS, MLFLOW_TRACKING_TOKEN
name: Model gate

on:
  workflow_dispatch:
    inputs:
      model:
        description: The name in the MLflow registry
        type: string
        required: true
      version:
        description: A number, or an alias such as @challenger
        type: string
        required: true
  workflow_call:
    inputs:
      model: { type: string, required: true }
      version: { type: string, required: true }

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      # requirements.txt holds what your models need, and the storage's driver, such as s3fs.
      - name: Install whydrift
        env:
          WHYDRIFT_SOURCE: ${{ vars.WHYDRIFT_SOURCE }}
        run: pip install "whydrift[postgres] @ ${WHYDRIFT_SOURCE:?}" --requirement requirements.txt

      # Add --strict to block on warnings, and --promote champion to move that alias on a pass.
      - name: Check the model
        env:
          MODEL: ${{ inputs.model }}
          VERSION: ${{ inputs.version }}
          MLFLOW_TRACKING_URI: ${{ vars.MLFLOW_TRACKING_URI }}
          MLFLOW_TRACKING_TOKEN: ${{ secrets.MLFLOW_TRACKING_TOKEN }}
          WHYDRIFT_ACTOR: ${{ github.actor }}
          WHYDRIFT_ALERT_URLS: ${{ secrets.WHYDRIFT_ALERT_URLS }}
          WHYDRIFT_DATABASE_URL: ${{ secrets.WHYDRIFT_DATABASE_URL }}
          WHYDRIFT_STORAGE_URL: ${{ vars.WHYDRIFT_STORAGE_URL }}
        run: whydrift check "$MODEL" --version "$VERSION" --junit gate/junit.xml --summary gate/summary.md

      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('gate/summary.md') != '' }}
        run: cat gate/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: model-gate
          path: gate/
