"""An artificial shop whose funnels, prices and attributes are known."""
import numpy as np
import pandas

USERS, ITEMS = 1200, 1000


def make_shop(folder, seed=1):
    """Writes log.csv, users.csv and items.csv, and returns them as frames."""
    random = np.random.default_rng(seed)
    aisle = np.arange(ITEMS) % 4
    items = pandas.DataFrame({
        "item_id": np.arange(ITEMS) + 1000,
        "title": [f"Thing no. {n}, boxed" for n in range(ITEMS)],
        "aisle": np.array(["toys", "tools", "=food", 'say "tea"'])[aisle],
        "price": np.round(random.lognormal(3, 1, ITEMS), 2),
        "tags": [("new|" if n % 3 else "") + ["red|soft", "blue", "red", "hard|blue"][n % 4]
                 for n in range(ITEMS)]})
    conversion = np.where(np.arange(ITEMS) // 4 % 2 == 0, 0.7, 0.15)
    favourite = random.integers(0, 4, USERS)
    degree = random.integers(4, 30, USERS)
    country = random.choice(["NA", "PT", "FI"], USERS)
    users = pandas.DataFrame({
        "user_id": np.arange(USERS), "segment": np.where(favourite < 2, "home", "away"),
        "country": country, "city": [f"{name} {random.integers(3)}" for name in country],
        "age": np.where(random.random(USERS) < 0.1, np.nan,
                        18 + degree + random.integers(0, 9, USERS))})
    rows = []
    for user in range(USERS):
        weights = np.where(aisle == favourite[user], 12, 1) / (np.arange(ITEMS) + 10) ** 1.5
        time = 1_600_000_000 + int(random.integers(10**7))
        for item in random.choice(ITEMS, degree[user], replace=False, p=weights / weights.sum()):
            kinds = ["view"] * int(random.geometric(0.7))
            if random.random() < 0.4:
                buys = user % 2 == 0 and random.random() < conversion[item]
                kinds += ["cart"] + ["buy"] * int(buys)
            for kind in kinds:
                time += int(random.integers(5, 300))
                rows.append((user, item + 1000, time, kind, items["price"][item],
                             int(random.geometric(0.6)) if kind == "buy" else 0,
                             round(random.lognormal(4 if kind == "cart" else 1, 0.5), 1)
                             if kind != "buy" else np.nan))
    log = pandas.DataFrame(rows, columns="user_id item_id timestamp type price units dwell".split())
    for name, table in ("log", log), ("users", users), ("items", items):
        table.to_csv(folder / f"{name}.csv", index=False)
    return log, users, items


def read(folder, stem):
    return pandas.concat([pandas.read_csv(path, keep_default_na=False, na_values=[""])
                          for path in sorted(folder.glob(f"{stem}*.csv"))], ignore_index=True)
