-- MLflow and Prefect both keep their migrations in a table called alembic_version, so each needs
-- a database of its own. The record's is made by the image, and is named after the user.
CREATE DATABASE mlflow;
CREATE DATABASE prefect;
