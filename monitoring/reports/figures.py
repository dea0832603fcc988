"""The gate's plots, as the pictures of a document."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

from matplotlib.figure import Figure as Drawing

from whydrift.explainers.plots import style
from whydrift.monitoring.gate.history import distances
from whydrift.monitoring.plots import curves, focus, purified
from whydrift.monitoring.plots.importance import importance_figure
from whydrift.monitoring.plots.shifts import shift_figure
from whydrift.monitoring.plots.trends import history_figure
from whydrift.monitoring.record import FullVerdict
from whydrift.monitoring.reports.document import Figure, Picture
from whydrift.monitoring.reports.dossier import Dossier

#: More than anyone reads. The rest are in the tables, and in a bundle's CSV files.
MOST_CURVES, MOST_BARS = 60, 20
_MOST_LARGE = 12
_PHONE = 3.6  # inches


class Figures:
    """The figures of one report."""

    def __init__(self, dossier: Dossier) -> None:
        self._dossier = dossier

    @cached_property
    def features(self) -> list[str]:
        """Those with a finding first, then by importance."""
        d = self._dossier
        return focus.by_interest(d.baseline, d.candidate, d.verdict) if d.candidate else []

    def curves(self, features: Sequence[str], caption: str) -> Figure:
        d = self._dossier
        assert d.candidate
        overlays = [curves.overlay(d.baseline, d.candidate, feature) for feature in features]
        key = curves.key_figure(d.names, compared=d.baseline is not None)
        alt = f"Key: {d.names[1]} is drawn solid, and any baseline dashed"
        return _panels(
            [*filter(None, overlays)], focus.flags(d.verdict), picture(key, alt), caption
        )

    def purified(self, caption: str) -> Figure:
        assert self._dossier.candidate
        found = purified.purified_overlays(self._dossier.candidate)
        overlays = [found[name] for name in self.features if name in found][:_MOST_LARGE]
        key = picture(curves.key_figure(purified.NAMES), "Key: the purified effect is drawn solid")
        return _panels(overlays, {}, key, caption)

    def importance(self, caption: str) -> Figure:
        d = self._dossier
        assert d.candidate
        draw = partial(
            importance_figure, d.baseline, d.candidate, d.verdict, names=d.names, most=MOST_BARS
        )
        return wide(draw, "Bars of each feature's importance", caption)

    def shifts(self, most: int) -> Figure | None:
        verdict = self._dossier.verdict
        if not any(c.check == "input_shift" and c.value is not None for c in verdict.checks):
            return None
        caption = (
            "How far each feature's changed distribution moves the predictions, in their standard "
            "deviations. An upright stroke marks the feature's limit."
        )
        return wide(partial(shift_figure, verdict, most=most), "Bars of input shift", caption)


def drift_over_versions(recent: Sequence[FullVerdict]) -> Figure | None:
    """None unless at least two versions were compared with a baseline."""
    table = distances({full.stored.version: full.verdict for full in recent})
    if table.dropna(subset="distance")["version"].nunique() < 2:
        return None
    against = {full.stored.baseline_version for full in recent} - {None}
    baseline = "the baseline's" if len(against) == 1 else "that of the baseline of its time"
    caption = (
        f"The distance of each feature's effect curve from {baseline}, in standard deviations of "
        "the predictions. ▲ marks a warning, ✖ a failure."
    )
    return wide(partial(history_figure, table), "Lines of drift over versions", caption)


def _panels(
    overlays: list[curves.Overlay], flags: dict[str, str], key: Picture, caption: str
) -> Figure:
    many = len(overlays) > _MOST_LARGE
    easel = curves.Easel(small=many)
    pictures = [
        picture(easel.draw(each, flags.get(each.feature)), f"The effect of {each.feature}")
        for each in overlays
    ]
    return Figure(pictures, caption, across=3 if many else 2, key=key)


def wide(draw: Callable[..., Drawing], alt: str, caption: str) -> Figure:
    """A figure across the page, drawn again for phones so that its text stays legible."""
    narrow = picture(draw(width=_PHONE, titled=False), alt)
    return Figure([picture(draw(titled=False), alt, narrow)], caption)


def picture(drawing: Drawing, alt: str, narrow: Picture | None = None) -> Picture:
    width, height = drawing.get_size_inches().tolist()
    return Picture(style.to_svg(drawing).decode(), alt, width, height, narrow)
