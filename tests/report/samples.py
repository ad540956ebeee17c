"""Synthetic runs that strain the page, and ways to read it."""

import html
import re

import numpy as np
import pandas as pd

import costeval

HOSTILE = [
    "需要予測モデル" * 6,
    "نموذج التنبؤ",
    '</script><img src=x onerror="alert(1)">',
    "W" * 90,
    '";}</style><b>$x^2$',
]
LINEAR = {"type": "linear", "under": 3, "over": 1, "unit": "EUR"}


def frame_of(names, size=10):
    """Return 600 rows on which each model is noisier than the one before, and every other one predicts high."""
    random = np.random.default_rng(2)
    actual = random.gamma(2, size, 600)
    noise = {name: random.lognormal(0.1 * (-1) ** at, 0.1 + at / 20, 600) for at, name in enumerate(names)}
    frame = pd.DataFrame({name: actual * factors for name, factors in noise.items()})
    return frame.assign(y=actual, g=np.arange(600) // 3, t=pd.date_range("2026-01-01", periods=600, freq="6h"))


def evaluation(names, size=10, frame=None, **config):
    base = {"data": {"actual": "y"}, "models": names, "baseline": names[-1], "segments": "g", "time": "t"}
    return costeval.evaluate(base | {"improve": False} | config, frame_of(names, size) if frame is None else frame)


def words(page):
    """Return what a page says, without its markup, styles and scripts."""
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<script.*?</script>|<[^>]*>", " ", page)).split())
