# PostgreSQL, MLflow, Prefect and whydrift on one machine. See docs/deployment.md.
#
# Set POSTGRES_PASSWORD and PREFECT_PASSWORD first, in the environment or in infra/.env. They go
# into URLs, so use letters and digits: openssl rand -hex 24
name: whydrift

x-python: &python
  image: whydrift:local
  pull_policy: never # it is built here, and is in no registry
  build:
    context: ..
    dockerfile: infra/Dockerfile
    args:
      MODEL_PACKAGES: ${MODEL_PACKAGES:-}
  init: true
  restart: unless-stopped

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 5
  start_period: 3m

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: whydrift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *patience
      # Over TCP, since the server that runs the first-start scripts listens on a socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, whydrift]

  mlflow:
    <<: *python
    command: [mlflow, server, --host, 0.0.0.0, --port, "5000", --workers, "1"]
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://whydrift:${POSTGRES_PASSWORD:?}@postgres:5432/mlflow
      MLFLOW_ARTIFACTS_DESTINATION: /data/artifacts
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow:5000,localhost:5000,127.0.0.1:5000
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports:
      - 127.0.0.1:5000:5000
    volumes:
      - mlflow:/data
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]

  prefect:
    <<: *python
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_HOME: /data/prefect
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?set PREFECT_PASSWORD}
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://whydrift:${POSTGRES_PASSWORD:?}@postgres:5432/prefect
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /data/ui
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]

  whydrift:
    <<: *python
    command: [whydrift, watch, --cron, "${WHYDRIFT_CRON:-*/15 * * * *}"]
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?}
      PREFECT_RUNNER_SERVER_ENABLE: "true"
      PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
      PREFECT_RUNNER_SERVER_PORT: "8080"
      WHYDRIFT_DATABASE_URL: postgresql://whydrift:${POSTGRES_PASSWORD:?}@postgres:5432/whydrift
      WHYDRIFT_STORAGE_URL: ${WHYDRIFT_STORAGE_URL:-/data/storage}
      WHYDRIFT_ALERT_URLS: ${WHYDRIFT_ALERT_URLS:-}
      WHYDRIFT_FRESH_DATA: ${WHYDRIFT_FRESH_DATA:-}
      WHYDRIFT_RETRAIN: ${WHYDRIFT_RETRAIN:-}
    volumes:
      - whydrift:/data
      - ${TABLES:-./tables}:/tables:ro
    depends_on:
      mlflow: { condition: service_healthy }
      prefect: { condition: service_healthy }
    healthcheck:
      <<: *patience
      # Healthy for as long as it keeps asking Prefect for work.
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]

volumes:
  mlflow:
  postgres:
  whydrift:
