"""Write the tutorial's two files of invented loans, untidy on purpose.

python experiments/tutorial_data.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "docs" / "examples"


def main() -> None:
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
    main()
