"""What the compiled loops gain over NumPy's. Times are of a second call in one process."""

import time
from datetime import date

from benchmarks.features import FEATURES
from benchmarks.timing import Table, chosen
from costeval.config.load import Config, load
from costeval.pipeline.stages import Options, run_stages


def _seconds(config: Config, compiled: bool) -> float:
    options = Options(date.today(), compiled=compiled)
    run_stages(config, options)
    started = time.perf_counter()
    run_stages(config, options)
    return time.perf_counter() - started


def table(only: str, scale: float) -> Table:
    yield ["job", "rows", "compiled", "NumPy", "gain"]
    rows = int(5_000_000 * scale)
    for name, feature in chosen({name: FEATURES[name] for name in ("standard", "tiered")}, only):
        config = load(feature.job(rows))
        compiled, plain = (_seconds(config, compiled) for compiled in (True, False))
        yield [name, f"{rows:,}", f"{compiled:.2f} s", f"{plain:.2f} s", f"{plain / compiled:.1f}x"]
