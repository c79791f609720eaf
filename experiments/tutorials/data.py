"""Write the tutorial's files of invented loans into docs/examples/.

python -m experiments.tutorials.data
"""

import numpy as np
import pandas as pd

from experiments.common.paths import DOCS

FOLDER = DOCS / "examples"


def write_dated_book() -> None:
    """Write book.csv: three years of loans, with a bureau's score that ignores some columns."""
    rng = np.random.default_rng(1)
    n = 4000
    days = np.sort(rng.integers(0, 3 * 365, n))
    utilisation = rng.beta(2, 3, n).round(2)
    income = rng.lognormal(10.5 + days / 8000, 0.5).round(-2)
    months = np.where(rng.random(n) < 0.3, -9, rng.integers(0, 60, n))
    channel = rng.choice(["branch", "broker", "online"], n, p=[0.4, 0.2, 0.4])
    history = np.where(months < 0, -0.6, 1.3 * np.exp(-months / 12))
    known = 3 * utilisation**2 + history
    risk = -2.8 + known - 0.9 * (np.log(income) - 10.5) + 0.5 * (channel == "broker")
    bureau = (700 - 50 * (known + rng.normal(0, 0.6, n))).round()
    book = {
        "issued": pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D"),
        "channel": channel,
        "income": income.astype(int),
        "utilisation": utilisation,
        "months_since_late": months,
        "bureau": pd.Series(bureau, dtype="Int64").mask(rng.random(n) < 0.03),
        "bad": (rng.logistic(size=n) < risk).astype(int),
    }
    pd.DataFrame(book).to_csv(FOLDER / "book.csv", index=False)


def write_untidy_loans() -> None:
    """Write loans.csv and new_loans.csv, with a real export's flaws, such as decimal commas."""
    rng = np.random.default_rng(0)
    n = 608
    income = rng.lognormal(10.5, 0.4, n).round()
    amount = rng.lognormal(9, 0.6, n).round(-2)
    rate = rng.uniform(3, 18, n).round(2)
    purpose = rng.choice(["car", "home", "business", "study"], n)
    late = rng.poisson(0.5, n)
    risk = -3.6 + 0.12 * rate + 2 * amount / income + 0.7 * late + 0.8 * (purpose == "business")
    status = np.where(rng.logistic(size=n) < risk, "default", "repaid").astype(object)
    status[::7] = [f"{label.capitalize()} " for label in status[::7]]
    status[5::150] = ""
    loans = pd.DataFrame(
        {
            "Loan ID": np.arange(1001, 1001 + n),
            "Income": np.where(rng.random(n) < 0.06, "?", income.astype(int).astype(str)),
            "Amount": amount.astype(int),
            "Rate": rate,
            "Purpose": purpose,
            "Late payments": late,
            "Status": status,
        }
    )
    FOLDER.mkdir(exist_ok=True)
    old = loans[:600].to_csv(sep=";", decimal=",", index=False)
    (FOLDER / "loans.csv").write_text(f"Loan book (invented data)\n\n{old}", encoding="utf-8-sig")
    new = loans[600:].drop(columns="Status").replace({"Purpose": {"study": "boat"}})
    new.iloc[:, ::-1].to_csv(FOLDER / "new_loans.csv", sep=";", decimal=",", index=False)


if __name__ == "__main__":
    write_untidy_loans()
    write_dated_book()
