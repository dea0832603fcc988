"""A document as an archival PDF (PDF/A-2u), set by typst."""

import json
import shutil
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import typst

from whydrift.explainers.plots import fonts
from whydrift.monitoring.reports.document import Document


def to_pdf(document: Document, made: datetime) -> bytes:
    characters: set[str] = set()

    def spell(text: str) -> str:
        characters.update(text)
        return fonts.printable(text)  # PDF/A refuses a character that no font has

    plain = document.to_dict(spell)
    fallbacks = fonts.fallbacks(fonts.printable("".join(characters)))
    template = files(__package__).joinpath("templates", "report.typ").read_bytes()
    with TemporaryDirectory() as folder:  # typst takes fonts only by the folder
        for path in (*fonts.FILES, *fallbacks):
            shutil.copy(path, folder)
        main = Path(folder, "report.typ")
        main.write_bytes(template)
        return typst.compile(
            str(main),
            format="pdf",
            font_paths=[folder],
            ignore_system_fonts=True,
            # As data, which typst never evaluates.
            sys_inputs={"document": json.dumps(plain | {"fonts": list(fallbacks.values())})},
            pdf_standards="a-2u",
            timestamp=made.replace(microsecond=0),
        )
