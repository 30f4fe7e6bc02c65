"""A table gives the same model as Parquet as it does as text, however it was written."""
import decimal
import uuid

import numpy
import pandas
import pytest

from harness import PUBLISHED

arrow = pytest.importorskip("pyarrow")


@pytest.fixture(scope="module")
def frame():
    """Enough rows for several batches, and for each of three ranks to get a share of the file."""
    random = numpy.random.default_rng(1)
    rows = 40_000
    return pandas.DataFrame({
        "userId": numpy.sort(random.integers(1, 700, rows)),
        "movieId": 1 + (random.random(rows) ** 2 * 300).astype("int64"),
        "rating": random.integers(1, 6, rows),
        "timestamp": random.integers(1_500_000_000, 1_600_000_000, rows),
        "review": [random.bytes(8).hex() for _ in range(rows)]})


@pytest.fixture(scope="module")
def hash_of(ratesynth, parquet, tmp_path_factory):
    model = tmp_path_factory.mktemp("fitted") / "model.h5"

    def fit(path, *flags, ranks=None):
        ratesynth("fit", path, *flags, *PUBLISHED, "--keep-ratings", "--clusters", 2, "--overwrite",
                  "--out", model, ranks=ranks)
        return ratesynth.inspect(model)["model_hash"]
    return fit


@pytest.fixture(scope="module")
def of_text(hash_of, frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "ratings.csv"
    frame.to_csv(path, index=False)
    return hash_of(path)


def with_types(frame, **types):
    table = arrow.Table.from_pandas(frame, preserve_index=False)
    return arrow.table({name: table[name].cast(types.get(name, table[name].type))
                        for name in reversed(table.column_names)})


@pytest.mark.parametrize("types, options", [
    ({}, {"compression": "zstd", "data_page_version": "2.0"}),
    ({"userId": "uint64", "movieId": "uint16", "rating": "int8"}, {"compression": "gzip"}),
    ({"userId": "float64", "movieId": "int32", "rating": "float32"}, {"data_page_size": 500}),
    ({"userId": "string", "movieId": "large_string", "rating": "string"}, {}),
    ({"userId": "string", "movieId": "string", "rating": "float16"}, {"use_dictionary": False}),
    ({"userId": "string", "movieId": "string"}, {"dictionary_pagesize_limit": 200}),
    ({"userId": arrow.decimal128(38), "rating": arrow.decimal128(25, 2)}, {}),
])
def test_columns_of_any_type(parquet, frame, hash_of, of_text, tmp_path, types, options):
    parquet.write_table(with_types(frame, **types), tmp_path / "table", row_group_size=9000,
                        **options)
    assert hash_of(tmp_path / "table") == of_text


def test_pandas_categories_and_index(frame, hash_of, of_text, tmp_path):
    shuffled = frame.sample(frac=1, random_state=1).astype({"movieId": str})
    shuffled.astype({"movieId": "category"}).to_parquet(tmp_path / "table", row_group_size=5000)
    assert hash_of(tmp_path / "table", ranks=3) == of_text


def test_a_folder_as_spark_partitions_it(parquet, frame, hash_of, of_text, tmp_path):
    parquet.write_to_dataset(with_types(frame.assign(day=frame.index % 3)), tmp_path, ["day"])
    parquet.write_table(with_types(frame[:0]), tmp_path / "day=0/00000-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert hash_of(tmp_path) == hash_of(tmp_path, ranks=3) == of_text


def test_a_row_for_each_user(parquet, frame, hash_of, of_text, tmp_path):
    users = frame.groupby("userId")[["movieId", "rating"]].agg(list).reset_index()
    users.loc[len(users)] = [998, [], []]
    users.loc[len(users)] = [999, None, None]
    users.to_parquet(tmp_path / "lists", row_group_size=300)
    assert hash_of(tmp_path / "lists", ranks=3) == of_text

    histories = [[{"item_id": str(item), "stars": rating} for item, rating in zip(*lists)]
                 for lists in users[["movieId", "rating"]].to_numpy()[:-1]]
    table = arrow.table({"user": [{"id": user} for user in users["userId"][:-1]],
                         "events": histories})
    parquet.write_table(table, tmp_path / "records")
    assert hash_of(tmp_path / "records") == of_text


def test_times_in_any_unit(parquet, frame, hash_of, tmp_path):
    events = frame[frame["userId"] < 60]
    flags = ("--keep-times",)
    events.to_csv(tmp_path / "text", index=False)
    expected = hash_of(tmp_path / "text", *flags)
    table = with_types(events, timestamp=arrow.timestamp("s"))
    for kind, is_int96 in [(arrow.timestamp("ms", "Asia/Tokyo"), False),
                           (arrow.timestamp("ns"), False), (arrow.timestamp("us"), True)]:
        timed = table.drop("timestamp").append_column("seen", table["timestamp"].cast(kind))
        parquet.write_table(timed, tmp_path / "table", use_deprecated_int96_timestamps=is_int96)
        assert hash_of(tmp_path / "table", *flags) == expected


def test_uuids_and_decimals_are_read_as_they_print(parquet, hash_of, tmp_path):
    items = [uuid.UUID(int=7 ** 40 + number) for number in range(3)]
    ratings = [decimal.Decimal(text) for text in ("4.5", "-0.5", "3.0")]
    rows = pandas.DataFrame({"user": [1, 1, 2], "item": items, "rating": ratings})
    rows.to_csv(tmp_path / "text")
    table = arrow.table({"user": [1, 1, 2], "rating": ratings,
                         "item": arrow.array([item.bytes for item in items], arrow.uuid())})
    parquet.write_table(table, tmp_path / "table", store_decimal_as_integer=True)
    assert hash_of(tmp_path / "table") == hash_of(tmp_path / "text")


def test_a_decimal_zero_is_the_id_zero(parquet, hash_of, tmp_path):
    (tmp_path / "text").write_text("user,item,rating\n1,0,4\n2,7,5\n")
    items = arrow.array([decimal.Decimal(0), decimal.Decimal(7)], arrow.decimal128(38, 10))
    parquet.write_table(arrow.table({"user": [1, 2], "item": items, "rating": [4, 5]}),
                        tmp_path / "table")
    assert hash_of(tmp_path / "table") == hash_of(tmp_path / "text")


def test_hives_lists(parquet, hash_of, tmp_path):
    """Arrow cannot write them, so a middle level's name is replaced, with its length before it."""
    path = tmp_path / "table"
    lists = {"user": [1, 2], "items": [[30, 31], [30]], "ratings": [[4, 5], [3]]}
    parquet.write_table(arrow.table(lists), path, store_schema=False)
    expected, data = hash_of(path), path.read_bytes()
    size = int.from_bytes(data[-8:-4], "little")
    footer = data[-8 - size:-8].replace(b"\4list", b"\3bag")
    assert len(footer) < size
    path.write_bytes(data[:-8 - size] + footer + len(footer).to_bytes(4, "little") + b"PAR1")
    assert hash_of(path) == expected


def test_a_null_id_is_named_by_its_row(ratesynth, frame, hash_of, of_text, tmp_path):
    guest = frame[:1].assign(userId=pandas.NA).astype({"userId": "Int64"})
    pandas.concat([frame[:30_000], guest, frame[30_000:]]).to_parquet(tmp_path / "table",
                                                                      row_group_size=7000)
    errors = ratesynth("fit", tmp_path / "table", "--out", tmp_path / "m", ranks=3, status=1).stderr
    assert errors.count("table:30001: ") == 1 and "--skip-missing-ids" in errors
    assert hash_of(tmp_path / "table", "--skip-missing-ids") == of_text


def test_only_the_columns_in_use_are_read_and_their_damage_is_noticed(
        ratesynth, parquet, frame, hash_of, of_text, tmp_path):
    path = tmp_path / "table"
    parquet.write_table(with_types(frame), path, write_page_checksum=True)
    group, sound = parquet.read_metadata(path).row_group(0), path.read_bytes()
    starts = {group.column(at).path_in_schema: group.column(at).data_page_offset for at in range(5)}

    def damaged(column):
        place = starts[column] + 300
        return sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1:]

    path.write_bytes(damaged("review"))
    assert hash_of(path) == of_text
    for contents in (damaged("movieId"), sound[:-100]):
        path.write_bytes(contents)
        assert f"{path}: " in ratesynth("fit", path, "--out", tmp_path / "m", status=1).stderr
