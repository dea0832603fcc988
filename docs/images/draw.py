"""Draw the README's pictures again, from the synthetic demo. It needs poppler's pdftoppm.

python docs/images/draw.py
"""

import io
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from whydrift.explainers.plots import style
from whydrift.monitoring import Config, Workspace
from whydrift.monitoring.plots import curves_figure
from whydrift.monitoring.reports import write_report
from whydrift.monitoring.reports.dossier import Dossier

ACTOR = "demo"


def output(*command: object) -> bytes:
    # The login name would otherwise be on the page, as the one who ran the check.
    environment = os.environ | {"LOGNAME": ACTOR}
    return subprocess.check_output([str(part) for part in command], env=environment)


def save(png: bytes, name: str) -> None:
    framed = ImageOps.expand(Image.open(io.BytesIO(png)).convert("RGB"), 1, style.RULE)
    framed.quantize(256, Image.Quantize.MAXCOVERAGE).save(
        Path(__file__).with_name(name), optimize=True
    )


def main() -> None:
    whydrift = Path(sys.executable).with_name("whydrift")
    with TemporaryDirectory() as folder:
        demo = json.loads(output(whydrift, "demo", "--folder", folder, "--json"))
        entry = demo["verdicts"][-1]["entry"]
        with Workspace(Config.model_construct(home=Path(folder), actor=ACTOR)) as workspace:
            pdf = write_report(workspace, entry, Path(folder, "report.pdf"), log=False).path
            d = Dossier(workspace, entry)
        save(output("pdftoppm", "-png", "-r", 130, "-singlefile", pdf), "report.png")
    figure = curves_figure(d.baseline, d.candidate, d.verdict, names=d.names, most=2)
    save(style.to_png(figure, dpi=200), "curves.png")


if __name__ == "__main__":
    main()
