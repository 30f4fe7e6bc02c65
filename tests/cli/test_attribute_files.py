"""The files of users' and items' attributes are made, counted and mended as shards are."""
import json

import h5py
import pandas
import pytest

from datasets import contents_of, manifest_of

SIZE = ("--users", 600, "--shard-users", 200, "--items", 3000, "--leave-one-out")


@pytest.mark.parametrize("options", [("hdf5", "--compress"), ("csv", "--item-ids"), ("parquet",)])
def test_any_launch_and_a_repair_give_the_same_bytes(ratesynth, shop_model, tmp_path, options):
    if options[0] not in ratesynth.formats():
        pytest.skip("this build has no Parquet")
    command = ("generate", shop_model, *SIZE, "--format", *options, "--out")
    ratesynth(*command, tmp_path / "alone")
    out = tmp_path / "parts"
    ratesynth(*command, out, "--part", "1/2", ranks=2)
    # As if a kill had come between its record and its name.
    next(path for path in out.glob("items.*") if path.suffix != ".h5").unlink()
    ratesynth(*command, out, "--part", "0/2")
    assert contents_of(out) == contents_of(tmp_path / "alone")

    manifest = manifest_of(out)
    shard = manifest["shards"][1]
    damaged = [manifest["item_table_file"], shard.get("users_file", shard["file"])]
    for name in damaged:
        contents = (out / name).read_bytes()
        (out / name).write_bytes(contents[:40] + bytes([contents[40] ^ 1]) + contents[41:])
    faults = ratesynth("verify", out, "--remove-damaged", status=1).stderr
    assert all(f"{name}: altered" in faults for name in damaged)
    ratesynth(*command, out)
    assert contents_of(out) == contents_of(tmp_path / "alone")


@pytest.mark.parametrize("options", [("hdf5",), ("csv", "--compress"), ("parquet",)])
def test_the_forecast_counts_them(ratesynth, shop_model, tmp_path, options):
    if options[0] not in ratesynth.formats():
        pytest.skip("this build has no Parquet")
    command = ("generate", shop_model, "--users", 500, "--items", "400K", "--format", *options,
               "--out", tmp_path)
    forecast = json.loads(ratesynth(*command, "--dry-run", "--json").stdout)
    ratesynth(*command)
    written = sum(map(len, contents_of(tmp_path).values()))
    assert manifest_of(tmp_path)["item_table_bytes"] > written / 2
    assert forecast["bytes"] == pytest.approx(written, rel=0.05)


def test_anndata_opens_a_shard_with_attributes(ratesynth, tmp_path, shop_model):
    anndata = pytest.importorskip("anndata")
    users = pandas.read_csv(shop_model.with_name("users.csv"))
    users.assign(cluster=users["user_id"] % 9).to_csv(tmp_path / "users.csv", index=False)
    ratesynth("run", shop_model.with_name("log.csv"), "--method", "paper", "--user-table",
              tmp_path / "users.csv", "--users", 300, "--out", tmp_path / "out")
    obs = anndata.read_h5ad(tmp_path / "out/shard-00000.h5").obs
    assert set(obs["segment"].cat.categories) == {"home", "away"} and obs["age"].isna().any()
    assert set(obs["cluster_"]) == set(range(9))
    with h5py.File(tmp_path / "out/shard-00000.h5") as file:
        assert file["obs/cluster_"].attrs["encoding-type"] == "array"
    assert manifest_of(tmp_path / "out")["user_columns"][-1]["stored_as"] == "cluster_"


def test_what_cannot_be_written_is_refused_before_the_fit(ratesynth, shop_model, tmp_path):
    shop = shop_model.parent

    def refusal(*flags, status=1):
        stderr = ratesynth("run", "log.csv", "--users", 10, "--save-model", tmp_path / "model.h5",
                           *flags, cwd=shop, status=status).stderr
        assert not (tmp_path / "model.h5").exists()
        return stderr

    assert "--out - has no place for the users' attribute \"segment\"" in refusal(
        "--user-table", "users.csv", "--out", "-")
    out = ("--out", tmp_path / "out")
    assert "adjacency has no place for the column \"type\"" in refusal(
        "--keep-columns", "type", "--format", "adjacency", *out)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/items.csv").write_bytes((shop / "items.csv").read_bytes())
    assert "no manifest lists it" in refusal("--item-table", "items.csv", "--overwrite", *out)
    assert "its own input" in refusal("--item-table", tmp_path / "out/items.csv", *out, status=2)


def test_a_pipe_carries_the_columns_of_events(ratesynth, shop_model, tmp_path):
    log = pandas.read_csv(shop_model.with_name("log.csv")).replace({"type": {"buy": "=buy"}})
    log.to_csv(tmp_path / "log.csv", index=False)
    ratesynth("fit", tmp_path / "log.csv", "--method", "paper", "--keep-columns", "type,dwell",
              "--out", tmp_path / "model.h5")
    command = ("generate", tmp_path / "model.h5", "--users", 300, "--format", "csv", "--out")
    piped = ratesynth(*command, "-")
    ratesynth(*command, tmp_path / "out")
    assert piped.stdout == (tmp_path / "out/shard-00000.csv").read_text()
    assert ",'=buy,\n" in piped.stdout and "an apostrophe keeps 1 label from" in piped.stderr
