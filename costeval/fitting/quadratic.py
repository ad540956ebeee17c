"""The lowest point of many small quadratics, with lower bounds."""

import numpy as np

from costeval.arrays import Array, Mask

_RIDGE = 1e-11
"""Added to the scaled diagonal, so that two equal models still leave one answer."""
_RELEASES = 3


def lowest_point(gradient: Array, hessian: Array, least: Array, frozen: Mask) -> Array:
    """Return the steps that minimise `gradient · step + step · hessian · step / 2`, along the last axis.

    No step is below `least`, and a frozen one is zero. The steps that fall below their bound are held at it, and the
    rest are solved for again. In the first few rounds, a held step that would rather rise is let go.
    """
    size = np.sqrt(np.diagonal(hessian, axis1=-2, axis2=-1))
    is_sound = np.isfinite(gradient + size).all(axis=-1, keepdims=True)
    frozen = frozen | ~(is_sound & (size > 0))
    size = np.where(frozen, 1.0, size)
    identity = np.eye(gradient.shape[-1])
    scaled = np.where(frozen[..., None] | frozen[..., None, :], 0.0, hessian / size[..., None] / size[..., None, :])
    scaled += _RIDGE * identity
    pull, bound = np.where(frozen, 0.0, -gradient / size), np.where(frozen, 0.0, least * size)
    held = frozen
    for attempt in range(len(identity) + _RELEASES + 1):
        system = np.where(held[..., None], identity, scaled)
        step = np.linalg.solve(system, np.where(held, bound, pull)[..., None])[..., 0]
        still_held = held
        if attempt < _RELEASES:
            still_held = frozen | (held & ((scaled @ step[..., None])[..., 0] >= pull))
        now_held = still_held | (~held & (step < bound))
        if np.array_equal(now_held, held):
            break
        held = now_held
    return np.where(frozen, 0.0, np.where(held, least, step / size))
