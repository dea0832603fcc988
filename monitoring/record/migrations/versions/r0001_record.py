"""Create the record: its tables, its chain, and triggers that refuse changes to rows."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# A migration must stay as it was released, so it borrows nothing from the living schema.
_TYPES: dict[str, sa.types.TypeEngine[Any]] = {
    "text": sa.Text(),
    "int": sa.BigInteger(),
    "real": sa.Double(),
    "bool": sa.Boolean(),
    "time": sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite"),
}
# Per table: the columns of its index, and its own columns. "?" allows NULL.
_TABLES = {
    "thresholds": (
        "model",
        "model:text? feature:text? check_name:text warn:real? fail:real? options:text? "
        "removed:bool reason:text",
    ),
    "snapshots": (
        "model",
        "model:text snapshot:text source:text target:text row_count:int independence:text "
        "overlap_rows:int? accepted_changes:text? details:text?",
    ),
    "calibrations": (
        "model",
        "model:text snapshot:text basis:text digest:text reason:text versions:text? "
        "calibration:text?",
    ),
    "baselines": ("model", "model:text version:int reason:text"),
    "verdicts": (
        "model version",
        "identity:text kind:text model:text version:int? baseline_version:int? status:text "
        "cause:text? check_name:text? feature:text? message:text? artifact_hash:text? "
        "baseline_artifact_hash:text? snapshot:text? window_hash:text? settings_hash:text "
        "policy_hash:text method_version:int run_id:text? settings:text? policy:text? "
        "evidence:text? verdict:text?",
    ),
    "findings": (
        "verdict",
        "verdict:int position:int status:text cause:text check_name:text feature:text? "
        "segment:text? value:real? threshold:real? share:real? message:text",
    ),
    "repeats": ("verdict", "verdict:int"),
    "approvals": (
        "model",
        "model:text version:int artifact_hash:text? verdict:int? verdict_status:text? "
        "override:bool reason:text",
    ),
    "waivers": (
        "model",
        "model:text version:int? check_name:text feature:text? owner:text expires_at:time "
        "reason:text",
    ),
    "alerts": (
        "model version",
        "id:text kind:text model:text version:int? verdict:int cause:text check_name:text "
        "feature:text? message:text next_step:text run_id:text? run_url:text?",
    ),
    "acknowledgements": ("alert", "alert:text reason:text?"),
    "deliveries": ("alert receiver", "alert:text receiver:text outcome:text detail:text?"),
}
_REFUSAL = "The whydrift record is append-only"


def upgrade() -> None:
    is_sqlite = op.get_context().dialect.name == "sqlite"
    if not is_sqlite:
        op.execute(
            "CREATE OR REPLACE FUNCTION whydrift_refuse() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$"
        )
    _create("whydrift_chain", "table_name:text hash:text", is_sqlite)
    for name, (index, columns) in _TABLES.items():
        _create(f"whydrift_{name}", f"recorded_at:time actor:text {columns}", is_sqlite)
        op.create_index(f"whydrift_{name}_lookup", f"whydrift_{name}", index.split())
    settled = sa.text("status <> 'error'")
    op.create_index(
        "whydrift_verdicts_once",
        "whydrift_verdicts",
        ["identity"],
        unique=True,
        sqlite_where=settled,
        postgresql_where=settled,
    )


def _create(table: str, columns: str, is_sqlite: bool) -> None:
    key = sa.Integer() if is_sqlite else sa.BigInteger()
    op.create_table(
        table,
        sa.Column("entry", key, primary_key=True, autoincrement=False),
        *(
            sa.Column(name, _TYPES[kind.rstrip("?")], nullable=kind.endswith("?"))
            for name, kind in (column.split(":") for column in columns.split())
        ),
    )
    if is_sqlite:
        for event in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER {table}_no_{event} BEFORE {event} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
            )
    else:
        op.execute(
            f"CREATE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION whydrift_refuse()"
        )
