"""Writes the synthetic data of the example projects: `python configs/generate.py`. Needs scikit-learn.

Each table is drawn from a seeded process. The models are fitted on one stretch of it, and the file holds another.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor as Boosted
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, TweedieRegressor

DATA = Path(__file__).parent / "data"


def insurance(random: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Motor policies, with rare and heavy-tailed claims. The young and the old claim more, the young in cities most."""
    count, kept = 400_000, 20_000
    table = pd.DataFrame(
        {
            "region": random.choice(["City", "Coast", "Hills", "Plains"], count, p=[0.35, 0.25, 0.15, 0.25]),
            "vehicle": random.choice(["Car", "Van"], count, p=[0.7, 0.3]),
            "age": random.triangular(18, 35, 86, count).astype(int),
            "mileage": (2 + random.gamma(4, 3, count)).round(),
            "exposure": random.uniform(0.1, 2.5, count).clip(max=1).round(2),
        }
    )
    youth = np.exp((18 - table.age) / 7) * np.where(table.region == "City", 9, 3)
    frequency = 0.09 * (1 + youth + (table.age.clip(lower=60) - 60) / 9) * (table.mileage / 14) ** 0.6
    claims = random.poisson(frequency * table.vehicle.map({"Car": 1, "Van": 1.4}) * table.exposure)
    sizes = random.lognormal(7, 1.1, claims.sum())
    table["paid"] = np.bincount(np.repeat(np.arange(count), claims), sizes, count).round().astype(int)
    features = pd.get_dummies(table[["region", "vehicle"]], dtype=float)
    features = features.assign(age=table.age / 10, mileage=np.log(table.mileage))
    fit = features[kept:], (table.paid / table.exposure)[kept:], table.exposure[kept:]
    table = table[:kept].assign(flat_rate=round(np.average(fit[1], weights=fit[2])))
    glm = TweedieRegressor(power=1.5, alpha=0, max_iter=500)
    boosted = Boosted(loss="poisson", max_depth=3, min_samples_leaf=500, early_stopping=False, random_state=0)
    for name, model in (("glm", glm), ("boosted", boosted)):
        table[name] = model.fit(*fit).predict(features[:kept]).round().astype(int)
    table.insert(0, "policy", [f"P-{number:05}" for number in range(1, kept + 1)])
    return {"insurance": table}


def credit(random: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Loans, of which about one in ten defaults. One model was fitted with class weights, so its figures run high."""
    count, kept = 24_000, 4_000
    features = pd.DataFrame(random.standard_normal((count, 3)), columns=["bureau", "debt", "tenure"])
    risk = -2.8 - 0.9 * features.bureau + 0.8 * features.debt - 0.4 * features.tenure
    table = pd.DataFrame(
        {
            "loan": np.arange(1, count + 1),
            "amount": (random.lognormal(8.8, 0.6, count).round(-2)).astype(int),
            "defaulted": (random.random(count) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )
    for name, used, model in (
        ("bureau", ["bureau"], LogisticRegression()),
        ("scorecard", features.columns, LogisticRegression()),
        ("balanced", features.columns, LogisticRegression(class_weight="balanced")),
    ):
        model.fit(features[used][kept:], table.defaulted[kept:])
        table[name] = model.predict_proba(features[used])[:, 1].round(4)
    return {"credit": table[:kept]}


def demand(random: np.random.Generator) -> dict[str, pd.DataFrame]:
    """A bakery's daily demand, with a weekly pattern and promotions. Baguettes catch on after the models are fitted."""
    products = pd.DataFrame(
        [
            ("Baguette", 2.4, 0.6, 0.1, 120),
            ("Croissant", 2.1, 0.5, 0.0, 90),
            ("Sourdough", 6.5, 1.9, 0.8, 45),
            ("Rye loaf", 4.8, 1.6, 0.7, 25),
            ("Sandwich", 5.9, 3.1, 0.0, 60),
            ("Fruit tart", 4.5, 3.0, 0.0, 18),
        ],
        columns=["product", "price", "unit_cost", "salvage", "level"],
    )
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", "2026-06-30")}).merge(products, how="cross")
    table["weekday"], table["promotion"] = table.day.dt.day_of_week, random.random(len(table)) < 0.08
    footfall = np.repeat(random.lognormal(0, 0.12, len(table) // len(products)), len(products))
    pattern = np.array([0.85, 0.8, 0.85, 0.9, 1.1, 1.4, 1.1])[table.weekday]
    growth = np.where((table.day >= "2026-01-01") & (table["product"] == "Baguette"), 1.15, 1)
    table["demand"] = random.poisson(table.level * growth * pattern * footfall * (1 + 0.5 * table.promotion))
    table["last_week"] = table.groupby("product").demand.shift(7)
    features = pd.get_dummies(table[["product", "weekday", "promotion"]].astype(str), dtype=float)
    past = table.day < "2026-01-01"
    table["mean_model"] = (
        PoissonRegressor(alpha=0, max_iter=500).fit(features[past], table.demand[past]).predict(features)
    )
    for product in products.itertuples():
        own = table["product"] == product.product
        share = (product.price - product.unit_cost) / (product.price - product.salvage)
        model = Boosted(loss="quantile", quantile=share, max_depth=2, random_state=0)
        table.loc[own, "quantile_model"] = model.fit(features[own & past], table.demand[own & past]).predict(
            features[own]
        )
    forecasts = ["last_week", "mean_model", "quantile_model"]
    table = table[~past].round(dict.fromkeys(forecasts, 0)).astype(dict.fromkeys(forecasts, int))
    return {"demand": table[["day", "product", "demand", *forecasts]], "products": products.drop(columns="level")}


def power(random: np.random.Generator) -> dict[str, pd.DataFrame]:
    """A 50 MW wind farm, forecast a day ahead from a noisy forecast of the wind."""

    def drifting(memory: float) -> np.ndarray:
        smooth = pd.Series(random.standard_normal(len(hours))).ewm(alpha=1 - memory).mean()
        return (smooth / smooth[100:].std()).to_numpy()

    hours = pd.date_range("2025-01-01", "2026-03-31 23:00", freq="h")
    expected = np.abs(8 + 3.2 * drifting(0.96))
    output = 50 / (1 + np.exp(-0.75 * (expected + 1.1 * drifting(0.8) - 8.5)))
    price = 75 + 22 * np.sin((hours.hour - 12) / 24 * 2 * np.pi) - 0.9 * output + 14 * drifting(0.9)
    table = pd.DataFrame({"hour": hours, "price": price, "output": output})
    past, features = hours < "2026-01-01", expected[:, None]
    table["persistence"] = table.output.shift(24)
    table["linear"] = LinearRegression().fit(features[past], output[past]).predict(features).clip(0, 50)
    table["boosted"] = Boosted(max_depth=3, random_state=0).fit(features[past], output[past]).predict(features)
    cautious = Boosted(loss="quantile", quantile=0.35, max_depth=3, random_state=0)
    table["cautious"] = cautious.fit(features[past], output[past]).predict(features)
    return {"power": table[~past].round(dict.fromkeys(table.columns[1:], 2))}


def hospital(random: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Lengths of stay: mostly short, with a long tail."""
    count, kept = 8_000, 1_500
    wards = {"Cardiology": 1.4, "General": 1.0, "Geriatrics": 2.0, "Surgery": 1.5}
    table = pd.DataFrame(
        {
            "stay": np.arange(1, count + 1),
            "ward": random.choice(list(wards), count),
            "age": random.integers(18, 95, count),
            "conditions": random.poisson(1.5, count),
        }
    )
    typical = table.ward.map(wards) + 0.008 * (table.age - 60) + 0.18 * table.conditions
    table["days"] = np.floor(random.lognormal(typical, 0.85)).astype(int)
    features = pd.get_dummies(table[["ward", "age", "conditions"]], dtype=float)
    table["raw_fit"] = LinearRegression().fit(features[kept:], table.days[kept:]).predict(features).clip(0).round(2)
    table["log_fit"] = LinearRegression().fit(features[kept:], np.log1p(table.days[kept:])).predict(features).round(4)
    return {"hospital": table[:kept]}


def backtest(random: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Daily parcels at eight depots, forecast each Sunday for the week ahead from the eight weeks before."""
    days = pd.date_range("2025-10-06", "2026-06-28")
    pattern = np.array([1.25, 1.15, 1.05, 1.0, 1.1, 0.8, 0.65])[days.day_of_week]
    history, forecasts = [], []
    for depot, size in zip("ABCDEFGH", random.lognormal(5.5, 0.7, 8), strict=True):
        level = size * np.exp(random.normal(0, 0.01, len(days)).cumsum())
        parcels = random.poisson(level * pattern * random.lognormal(0, 0.12, len(days)))
        history.append(pd.DataFrame({"depot": depot, "day": days, "parcels": parcels}))
        weeks = parcels.reshape(-1, 7)
        for week in range(12, len(weeks)):
            known, ahead = weeks[week - 8 : week], slice(7 * week, 7 * week + 7)
            typical = known.mean(axis=0)
            low, middle, high = np.quantile(known / typical, [0.1, 0.5, 0.9])
            quantiles = {"q10": low * typical, "q50": middle * typical, "q90": high * typical}
            columns = {name: values.round().astype(int) for name, values in quantiles.items()}
            forecasts.append(history[-1][ahead].assign(cutoff=days[7 * week - 1], **columns))
    return {"parcels": pd.concat(history), "parcels_backtest": pd.concat(forecasts)}


def main() -> None:
    for seed, project in enumerate((insurance, demand, power, hospital, credit, backtest), 1):
        for name, table in project(np.random.default_rng(seed)).items():
            table.to_csv(DATA / f"{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
