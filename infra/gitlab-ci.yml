# A deployment gate. Copy the job into .gitlab-ci.yml, before the one that deploys. See docs/ci.md.
#
# Variables: WHYDRIFT_SOURCE (git+https://...@COMMIT), WHYDRIFT_STORAGE_URL, MLFLOW_TRACKING_URI
# Masked:    WHYDRIFT_DATABASE_URL and, if you use them, WHYDRIFT_ALERT_URLS, MLFLOW_TRACKING_TOKEN
model-gate:
  stage: test
  image: python:3.11
  timeout: 30m
  variables:
    MODEL: loans
    VERSION: "@challenger"
    PIP_CACHE_DIR: $CI_PROJECT_DIR/.cache/pip
    WHYDRIFT_ACTOR: $GITLAB_USER_LOGIN
  cache:
    key: model-gate
    paths: [.cache/pip]
  # requirements.txt holds what your models need, and the storage's driver, such as s3fs.
  before_script:
    - pip install "whydrift[postgres] @ ${WHYDRIFT_SOURCE:?}" --requirement requirements.txt
  # Add --strict to block on warnings, and --promote champion to move that alias on a pass.
  script:
    - whydrift check "$MODEL" --version "$VERSION" --junit gate/junit.xml --summary gate/summary.md
  artifacts:
    when: always
    expose_as: model gate
    paths: [gate/summary.md]
    reports:
      junit: gate/junit.xml
