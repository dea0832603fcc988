# Runs whydrift's flow in a Prefect work pool. See docs/schedules.md.
#
#   prefect deploy --name hourly --pool YOUR_POOL
#
# whydrift must be installed where the pool runs its jobs. Set MLFLOW_TRACKING_URI and the
# WHYDRIFT_* variables there too, not here: Prefect stores this file's values in clear.
name: whydrift

# The flow comes from the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

deployments:
  - name: hourly
    entrypoint: whydrift.flows.checks.check_models
    parameters:
      models: null # every model that has a snapshot; or a list of names
      overrides: null # or settings, such as ["repeats=10"]
    schedules:
      - cron: "0 * * * *"
        timezone: UTC
    # Any run covers all that is new, so one that finds another at work is not needed.
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: whydrift
      job_variables:
        env:
          # A worker imports Prefect before whydrift can switch its telemetry off.
          DO_NOT_TRACK: "1"
          PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
          PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: "false"
