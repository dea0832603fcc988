# One image for whydrift, MLflow and Prefect, so that their releases agree.
#
#   docker build --file infra/Dockerfile --build-arg MODEL_PACKAGES="lightgbm" --tag whydrift:local .
FROM python:3.11-slim

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

# What your models need in order to load, besides scikit-learn and XGBoost.
ARG MODEL_PACKAGES=""
COPY . /src
RUN pip install --no-cache-dir --constraint /src/infra/constraints.txt \
    "/src[dask,postgres]" ${MODEL_PACKAGES}

RUN useradd --create-home --uid 1000 whydrift \
    && install --directory --owner whydrift /data
USER whydrift
WORKDIR /data

# MLflow's and Prefect's own commands do not pass through whydrift's switches for telemetry.
ENV DO_NOT_TRACK=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    NUMBA_CACHE_DIR=/data/kernels \
    WHYDRIFT_HOME=/data/whydrift \
    PYTHONUNBUFFERED=1

CMD ["whydrift", "--help"]
