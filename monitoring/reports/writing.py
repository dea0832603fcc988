"""From a verdict in the record to a file on disk."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from whydrift.explainers.errors import InputError, WhydriftError
from whydrift.monitoring.record import Head, Record, StoredVerdict
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.uploading import uploader
from whydrift.monitoring.workspace import Workspace

SUFFIXES = (".html", ".pdf", ".zip")


@dataclass(frozen=True)
class Written:
    """``damage`` is evidence that was altered or missing; the report says so on its first page."""

    path: Path
    stored: StoredVerdict
    head: Head
    damage: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def write_report(
    workspace: Workspace, entry: int, path: str | Path, *, log: bool = True
) -> Written:
    """Write the report on the verdict at an entry of the record, as the path's suffix says.

    With ``log``, the HTML also goes to the check's MLflow run. If that fails, it is a warning.
    """
    path = destination(path, SUFFIXES)
    dossier = Dossier(workspace, entry)
    run_id, warnings = dossier.stored.run_id, []
    # A report with gaps must not take the place of a whole one.
    wanted = uploader(workspace, run_id) if log and run_id and not dossier.damage else nullcontext()
    with wanted as upload:
        html = _write(dossier, path)
        if upload and (problem := upload(html)):
            warnings.append(f"The report was not logged to MLflow. {problem}")
    return Written(path, dossier.stored, dossier.head, tuple(dossier.damage), tuple(warnings))


def _write(dossier: Dossier, path: Path) -> bytes:
    """Returns the report as HTML, whatever was written."""
    from whydrift.monitoring.reports.html import to_html
    from whydrift.monitoring.reports.outline import compose

    document = compose(dossier)
    content = html = to_html(document)
    if path.suffix.lower() == ".pdf":
        from whydrift.monitoring.reports.pdf import to_pdf

        content = to_pdf(document, dossier.now)
    elif path.suffix.lower() == ".zip":
        from whydrift.monitoring.reports.bundle import to_bundle

        content = to_bundle(dossier, document, html)
    save(path, content)
    return html


def latest_entry(record: Record, model: str, version: int | None, *, fresh: bool = False) -> int:
    """The verdict last reached on a version; by default on the newest that has one."""
    verdicts = record.verdicts.history(model, kind="window" if fresh else "version")
    remedy = f"Run `whydrift {'drift' if fresh else 'check'}` first."
    if not verdicts:
        known = record.snapshots.models()
        if model not in known:
            names = f" It knows: {words.listed(known)}." if known else " Check WHYDRIFT_HOME."
            raise InputError(f"The record has nothing on a model {model!r}.{names}")
        raise InputError(f"There is no {'fresh-data ' * fresh}verdict on {model!r}. {remedy}")
    numbers = sorted({v.version for v in verdicts if v.version is not None})
    if version is None and (fresh or not numbers):
        return verdicts[-1].entry
    version = numbers[-1] if version is None else version
    if version not in numbers:
        raise InputError(
            f"There is no {'fresh-data ' * fresh}verdict on version {version} of {model!r}. "
            f"{remedy} Checked so far: {words.listed(numbers[::-1]) or 'none'}."
        )
    return next(v.entry for v in reversed(verdicts) if v.version == version)


def destination(path: str | Path, suffixes: tuple[str, ...]) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"Cannot write {path}. Name a file that ends in {' or '.join(suffixes)}.")
    return path


def save(path: Path, content: bytes) -> None:
    """A crash or a full disk leaves the file that was there."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".whydrift-") as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise WhydriftError(f"Cannot write {path}: {error.strerror}. Choose another.") from error
