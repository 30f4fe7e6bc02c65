"""`ratesynth evaluate` on kept columns, attributes and traffic."""
import json

import pytest

from shop import make_shop

TOPICS = ["columns", "user_table", "item_table"]
QUICK = ["--repeats", 1, "--sample-users", 400, "--audit-users", 1]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The arguments that read it, with a rare category and a postcode that many users share."""
    folder = tmp_path_factory.mktemp("shop")
    _, users, _ = make_shop(folder)
    users["segment"] = users["segment"].replace("home", "<img src=x>")
    users.loc[users.index % 400 == 0, "segment"] = "undercover"
    users.assign(zip="QX" + users["country"]).to_csv(folder / "users.csv", index=False)
    return [folder / "log.csv", "--keep-columns", "type,price,units",
            "--user-table", folder / "users.csv", "--item-table", folder / "items.csv"]


def evaluate(ratesynth, folder, *arguments, **options):
    text = ratesynth("evaluate", *arguments, *QUICK, "--out", folder, **options).stdout
    page, record = ((folder / name).read_text() for name in ("report.html", "report.json"))
    assert "<img" not in page
    assert not any(secret in text + page + record for secret in ("undercover", "QXPT"))
    return json.loads(record)


def grades(report):
    return [report["verdict"][topic]["grade"] for topic in TOPICS]


def test_a_fit_is_judged_alike_on_any_ranks(ratesynth, shop, tmp_path):
    alone, on_two = (
        evaluate(ratesynth, tmp_path, *shop, "--method", "latent", "--one-method", ranks=ranks)
        for ranks in (1, 2))
    assert alone == on_two and "poor" not in grades(alone) and "unknown" not in grades(alone)
    generated = alone["datasets"]["generated"]
    assert [column["name"] for column in generated["columns"]] == ["type", "price", "units"]
    segments = {entry["value"]: entry["share"] for entry in generated["user_table"][0]["shares"]}
    assert segments == pytest.approx({None: 0, "<img src=x>": 0.5, "away": 0.5}, abs=0.1)
    assert "--user-table" in alone["recommendation"]["command"]


def test_a_folder_is_poor_if_its_tables_were_shuffled(ratesynth, shop, tmp_path):
    def judged(name, arguments, *flags):
        ratesynth("run", *arguments, "--method", "latent", "--users", 400, *flags,
                  "--out", tmp_path / name)
        return grades(evaluate(ratesynth, tmp_path, *shop, "--synthetic", tmp_path / name))

    log, *tables = make_shop(tmp_path)
    for name, table, column in (("log", log, "type"), ("users", tables[0], "user_id"),
                                ("items", tables[1], "item_id")):
        table[column] = table[column].sample(frac=1, random_state=1).to_numpy()
        table.replace("home", "<img src=x>").to_csv(tmp_path / f"{name}.csv", index=False)
    shuffled = [tmp_path / word.name if hasattr(word, "name") else word for word in shop]
    faithful = judged("faithful", shop, "--format", "csv", "--items", 2000, "--leave-one-out")
    assert set(faithful) <= {"good", "fair"}
    assert judged("shuffled", shuffled) == ["poor"] * 3
    assert judged("bare", shop[:1]) == ["unknown"] * 3


def test_a_folder_of_another_period_or_in_time_order_is_not_condemned(ratesynth, shop, tmp_path):
    log = [shop[0], "--keep-times"]
    ratesynth("run", *log, "--method", "paper", "--users", 200, "--from", "2030-01-01",
              "--to", "2030-03-01", "--save-model", tmp_path / "m.h5", "--out", tmp_path / "later")
    report = evaluate(ratesynth, tmp_path, *log, "--synthetic", tmp_path / "later")
    assert report["verdict"]["times"]["grade"] == "unknown"
    assert any("without --from and --to" in note for note in report["notes"])
    ratesynth("generate", tmp_path / "m.h5", "--users", 200, "--sort", "time",
              "--out", tmp_path / "sorted")
    assert "--sort time" in ratesynth("evaluate", "absent.csv", "--synthetic", tmp_path / "sorted",
                                      "--out", tmp_path, status=1).stderr
