"""A zip that an auditor can read, and check, without whydrift."""

import hashlib
import io
import json
import zipfile
from importlib.resources import files

from whydrift.monitoring.reports.document import Document
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.excerpt import model_excerpt
from whydrift.monitoring.reports.pdf import to_pdf
from whydrift.monitoring.reports.tables import csv_files

FORMAT = 1


def to_bundle(d: Dossier, document: Document, html: bytes) -> bytes:
    record = {
        "format": FORMAT,
        "model": d.stored.model,
        "verdict": d.stored.entry,
        "head": str(d.head),
        "entries": model_excerpt(d.record, d.stored.model, d.head),
    }
    contents = {
        "README.txt": files(__package__).joinpath("templates", "bundle.txt").read_bytes(),
        "report.html": html,
        "report.pdf": to_pdf(document, d.now),
        "record.json": json.dumps(record, indent=1, ensure_ascii=False).encode(),
        **csv_files(d),
    }
    sums = (f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in contents.items())
    contents["SHA256SUMS"] = "".join(sums).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in contents.items():
            member = zipfile.ZipInfo(name, d.now.timetuple()[:6])
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
