"""Where the latitude-longitude interaction of depth-2 XGBoost peaks, raw and purified."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from xgboost import XGBRegressor

from examples.published import common
from whydrift.explainers import purify

PLACE = ["Latitude", "Longitude"]
#: A point further than this many degrees from every district is sea, desert or another state.
REACH = 0.25


def on_map(term, effect, points):
    """A pair's table, read at each (latitude, longitude)."""
    sides = (np.searchsorted(b.upper[:-1], points[:, k]) for k, b in enumerate(term.bins))
    return effect[..., 0][tuple(sides)]


def main():
    given = common.options(__doc__, table="california_housing.parquet")
    X, y = given.table.drop(columns="MedHouseVal"), given.table["MedHouseVal"]
    model = XGBRegressor(n_estimators=1000, max_depth=2, learning_rate=0.1).fit(X, y)

    latitudes, longitudes = (np.linspace(X[name].min(), X[name].max(), 200) for name in PLACE)
    points = np.stack(np.meshgrid(latitudes, longitudes, indexing="ij"), -1).reshape(-1, 2)
    distance = KDTree(X[PLACE]).query(points)[0]
    maps, districts = {}, {}
    for weights in ("uniform", "laplace", "empirical"):
        result = purify(model, X, weights=weights)
        term = result.interactions[tuple(PLACE)]
        centred = term.raw - np.average(term.raw[..., 0], weights=term.count)
        for name, effect in {"raw": centred, weights: term.effect}.items():
            maps[name] = on_map(term, effect, points)
            districts[name] = on_map(term, effect, X[PLACE].to_numpy())
    common.show("The largest terms, under empirical weights", result.to_frame().head(6))

    peaks = {}
    for name, values in maps.items():
        top = np.flatnonzero(values == values.max())
        peaks[name] = {
            "peak": values.max(),
            **dict(zip(PLACE, points[top].mean(axis=0), strict=True)),
            "degrees to a district": distance[top].min(),
            "highest at a district": districts[name].max(),
            "sd over districts": districts[name].std(),
            "sd away from them": values[distance > REACH].std(),
        }
    common.show("Latitude x Longitude, in $100,000", pd.DataFrame(peaks).T, 2)

    figure = Figure((3.6 * len(maps), 3.6), layout="constrained")
    limit = np.abs(maps["raw"]).max()
    for axes, (name, values) in zip(figure.subplots(1, len(maps)), maps.items(), strict=True):
        shades = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
        mesh = axes.pcolormesh(longitudes, latitudes, values.reshape(200, -1), **shades)
        axes.plot(X["Longitude"], X["Latitude"], ",", color="black", alpha=0.4)
        axes.set_title(name)
    figure.colorbar(mesh)
    common.save(figure, given.figures, "california_map")
    common.save(result.plot(), given.figures, "california")


if __name__ == "__main__":
    main()
