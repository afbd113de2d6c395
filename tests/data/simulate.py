"""Writes the simulated files of docs/examples.md beside this script."""

from pathlib import Path

import numpy as np
import pandas as pd


def checkout(rng: np.random.Generator, n: int = 8000) -> pd.DataFrame:
    """An A/B test, in which the new page adds 0.3 to the log odds of buying."""
    page = rng.choice(["old", "new"], n)
    device = rng.choice(["desktop", "phone"], n, p=[0.4, 0.6])
    orders = rng.poisson(rng.gamma(1, 2, n))
    log_odds = -2.2 + 0.3 * (page == "new") - 0.5 * (device == "phone") + 0.7 * np.log1p(orders)
    bought = (rng.logistic(size=n) < log_odds).astype(int)
    return pd.DataFrame({"page": page, "device": device, "past_orders": orders, "bought": bought})


def stores(rng: np.random.Generator, count: int = 200, months: int = 12) -> pd.DataFrame:
    """A panel. From month 7, a loyalty card adds 0.05 to log sales in some stores, mostly large."""
    size = rng.normal(0, 0.5, (count, 1))
    card = rng.logistic(size=(count, 1)) < 2 * size - 0.5
    month = np.arange(1, months + 1)
    noise = rng.normal(0, 0.06, (count, months))
    noise[:, 0] /= 0.8
    for t in range(1, months):
        noise[:, t] += 0.6 * noise[:, t - 1]
    sales = np.exp(8 + size + 0.02 * month + 0.05 * (card & (month >= 7)) + noise)
    return pd.DataFrame(
        {
            "store": np.repeat(np.arange(1, count + 1), months),
            "month": np.tile(month, count),
            "card": np.repeat(card.astype(int), months),
            "sales": sales.ravel().round().astype(int),
        }
    )


def policies(rng: np.random.Generator, n: int = 8000) -> pd.DataFrame:
    """Motor policies. In a city, claims are 1.5 times as frequent and cost 0.8 times as much."""
    age, area = rng.integers(18, 80, n), rng.choice(["city", "country"], n)
    years = np.minimum(rng.uniform(0.1, 2, n), 1).round(2)
    rate = (0.15 + 0.4 * np.exp(-(age - 18) / 8)) * np.where(area == "city", 1.5, 1)
    claims = rng.poisson(years * rate * rng.gamma(2, 0.5, n))
    cost = rng.gamma(2 * claims, np.where(area == "city", 0.8, 1) * 2000 / 2).round().astype(int)
    return pd.DataFrame({"age": age, "area": area, "years": years, "claims": claims, "cost": cost})


if __name__ == "__main__":
    for make in (checkout, stores, policies):
        table = make(np.random.default_rng(0))
        table.to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
