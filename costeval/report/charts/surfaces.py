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


def _corners(ring: Array) -> Array:
    """Return a closed outline without the points that lie along its straight stretches."""
    steps = np.diff(ring, axis=0)
    is_step = steps.any(axis=1)
    points, steps = ring[:-1][is_step], steps[is_step]
    headings = np.arctan2(steps[:, 1], steps[:, 0])
    return points[np.abs(headings - np.roll(headings, 1)) > 1e-6]


def surface_view(surface: Surface) -> SurfaceView:
    from contourpy import contour_generator

    axis = axis_of(Scale("", limits=(float(surface.grid[0]), float(surface.grid[-1]))))
    frame = Frame.around(axis, axis, surface.x_label, surface.y_label, height=330)
    contours = contour_generator(
        np.linspace(frame.left, frame.right, len(surface.grid)),
        np.linspace(frame.bottom, frame.top, len(surface.grid)),
        np.ma.masked_invalid(surface.heights),
        fill_type="OuterOffset",
    )

    def outline_above(level: float) -> str:
        polygons, offsets = cast("tuple[list[Array], list[Integers]]", contours.filled(level, np.inf))
        rings = [
            ring for points, starts in zip(polygons, offsets, strict=True) for ring in np.split(points, starts[1:-1])
        ]
        return "".join(
            "M" + " ".join(f"{x:.4g} {y:.4g}" for x, y in _corners(ring).tolist()) + "z"
            for ring in rings
            if np.ptp(ring, axis=0).all()
        )

    floors = [-np.inf, *surface.levels]
    bands = [
        Band(name, round(index * (SHADES - 1) / len(surface.levels)), outline_above(floor))
        for index, (name, floor) in enumerate(zip(surface.band_names, floors, strict=True))
    ]
    return SurfaceView(frame, bands, frame.path_of(Guide("diagonal")))
