"""Laying out a surface: each band is the outline of where the loss passes a level, laid over the band below."""

from typing import NamedTuple, cast

import numpy as np

from costeval.arrays import Array, Integers
from costeval.report.charts.axes import axis_of
from costeval.report.charts.descriptions import Guide, Scale, Surface
from costeval.report.charts.frame import Frame

SHADES = 6
"""How many the style sheet has, from `--shade-0` up."""


class Band(NamedTuple):
    name: str
    shade: int
    path: str


class SurfaceView(NamedTuple):
    frame: Frame
    bands: list[Band]
    diagonal: str


def surface_view(surface: Surface) -> SurfaceView:
    from contourpy import contour_generator

    axis = axis_of(Scale("", limits=(float(surface.grid[0]), float(surface.grid[-1]))))
    frame = Frame.around(axis, axis, surface.x_label, surface.y_label, height=330)
    contours = contour_generator(
        [frame.x(value) for value in surface.grid.tolist()],
        [frame.y(value) for value in surface.grid.tolist()],
        np.ma.masked_invalid(surface.heights),
        fill_type="OuterOffset",
    )

    def outline_above(level: float) -> str:
        polygons, offsets = cast("tuple[list[Array], list[Integers]]", contours.filled(level, np.inf))
        rings = [
            ring for points, starts in zip(polygons, offsets, strict=True) for ring in np.split(points, starts[1:-1])
        ]
        return "".join("M" + " ".join(f"{x:.4g} {y:.4g}" for x, y in ring.tolist()) + "z" for ring in rings)

    floors = [-np.inf, *surface.levels]
    bands = [
        Band(name, round(index * (SHADES - 1) / len(surface.levels)), outline_above(floor))
        for index, (name, floor) in enumerate(zip(surface.band_names, floors, strict=True))
    ]
    return SurfaceView(frame, bands, frame.path_of(Guide("diagonal")))
