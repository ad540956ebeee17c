"""Each suite prints a Markdown table. The data are synthetic, and stay in the temporary folder for the next time."""

import argparse

from benchmarks import audit, coverage, doubts, engines, failing, features, fitting, forecasts, pricing, races, verdict

SUITES = {
    "races": races.standard,
    "joins": races.joins,
    "features": features.table,
    "engines": engines.table,
    "growth": features.growth,
    "backtest": forecasts.backtest,
    "quantiles": forecasts.quantiles,
    "fitting": fitting.speed,
    "pricing": pricing.table,
    "verdict": verdict.table,
    "audit": audit.table,
    "failing": failing.table,
    "coverage": coverage.table,
    "doubts": doubts.table,
    "advice": fitting.advice,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"Any of {', '.join(SUITES)}. Default: all.")
    parser.add_argument("--only", default="", metavar="PATTERN", help="Only the lines whose name matches.")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies the large row counts, and the repeats.")
    options = parser.parse_args()
    if unknown := set(options.suites) - SUITES.keys():
        parser.error(f"no such suite: {', '.join(unknown)}")
    for suite in options.suites or SUITES:
        print(f"\n## {suite}\n")
        for number, line in enumerate(SUITES[suite](options.only, options.scale)):
            print(f"| {' | '.join(line)} |", flush=True)
            if number == 0:
                print(f"{'|---' * len(line)}|")


if __name__ == "__main__":
    main()
