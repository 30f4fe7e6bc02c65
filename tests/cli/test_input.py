"""Reading ratings through the binary. Each kind of file has its own test in tests/input."""
import zipfile

import h5py
import pytest

from harness import PUBLISHED


@pytest.fixture
def fit(ratesynth, tmp_path):
    def run(*arguments, **options):
        return ratesynth("fit", *arguments, *PUBLISHED, "--clusters", 1, "--overwrite",
                         "--out", tmp_path / "model.h5", **options)
    return run


@pytest.fixture
def counts(ratesynth, fit, tmp_path):
    def run(*arguments, **options):
        fit(*arguments, **options)
        model = ratesynth.inspect(tmp_path / "model.h5")
        return model["users"], model["items"], model["interactions"]
    return run


def test_fit_says_what_it_understood(fit, tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("Rating;movieId;userId\n4,5;30;1\n2;30;1\n2;31;2\n4,5;32;3\n")
    said = fit(path, "--threshold", 3).stderr
    for fact in ["separator ';', decimal commas", "user in column 3 'userId'",
                 "read 4 rows, 1 repeated pair", "rating 4.5  2",
                 "kept 2 pairs and dropped 1, and with them 1 user and 1 item"]:
        assert fact in said


def test_fit_names_times_that_it_does_not_use(fit, tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("user,item,date\n1,30,2019-03-25\n")
    assert "column 3 'date' are not used; --keep-times" in fit(path).stderr


def test_every_flag_reaches_the_reader(counts, tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("ratings.csv", "1,30\n")
        archive.writestr("b.txt", "7~8~9\n1,500~thé~ann\n-~jam~ann\n9~jam~bob\n".encode("latin1"))
    assert counts(path, "--member", "b.txt", "--encoding", "latin1", "--separator", "~",
                  "--header", "yes", "--columns", "3, 2, 1", "--decimal", "point",
                  "--missing", "-", "--threshold", 10) == (1, 1, 1)


@pytest.mark.parametrize("flags", [["--columns", "1"], ["--columns", "1,,2"], ["--layout", "rows"],
                                   ["--encoding", "klingon"], ["--skip-columns", 1],
                                   ["--time-column", 4],
                                   ["--time-format", "dd/MM/yyyy", "--keep-times"]])
def test_wrong_flags_are_usage_errors(fit, sample, flags):
    assert flags[0] in fit(sample, *flags, status=2).stderr


def test_ids_come_back_unchanged(ratesynth, tmp_path):
    ids = ["7", "NA", "007", "café", 'a, "b"', "18446744073709551617"]
    path = tmp_path / "ratings.tsv"
    path.write_text("".join(f"ann\t{item}\t5\n" for item in reversed(ids)), encoding="utf-8")
    ratesynth("run", path, *PUBLISHED, "--clusters", 1, "--users", 1, "--out", tmp_path / "dataset")
    with h5py.File(tmp_path / "dataset/items.h5") as items:
        assert list(items["ids"].asstr()) == ids


def test_ids_that_a_spreadsheet_rounded_are_warned_of(fit, tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("1,9.78E+12\n")
    assert "spreadsheet" in fit(path).stderr


def test_what_is_left_out_is_counted(fit, tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("user,item,time\n1,30,5\n# note\n1,31,\n1,32,4\n")
    assert "--skip-missing-times" in fit(path, "--keep-order", status=1).stderr
    said = fit(path, "--keep-order", "--skip-missing-times").stderr
    assert "left out 1 row with no time; left out 1 comment" in said
    assert "2 events in the order of the times" in said


def test_the_flags_for_exports_reach_the_reader(fit, counts, tmp_path):
    path = tmp_path / "export"
    path.write_text("30:\n1\x014\n\\N\x015\n31:\n1\x012\n")
    flags = ["--layout", "blocks", "--separator", r"\001", "--skip-missing-ids"]
    assert counts(path, *flags) == (1, 2, 2)
    said = fit(path, *flags).stderr
    assert "user '1', item '30', rating '4'" in said and "left out 1 row with a missing id" in said


def test_a_zip_members_name_and_compression(fit, counts, tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("données.csv", "1,30\n")
        archive.writestr("評価.csv", "1,30\n1,31\n")
    assert "'données.csv', '評価.csv'" in fit(path, status=1).stderr
    assert counts(path, "--member", "評価.csv") == (1, 2, 2)

    # Deflate64, which Windows uses for large files.
    data = bytearray(path.read_bytes())
    data[8] = data[data.index(b"PK\1\2") + 10] = 9
    path.write_bytes(data)
    said = fit(path, "--member", "données.csv", status=1).stderr
    assert "this program lacks" in said and "damaged" not in said


def test_a_folder_partitioned_by_user_is_not_misread(fit, counts, tmp_path):
    for column in ("user_id", "day"):
        for value in (1, 2):
            (tmp_path / column / f"{column}={value}").mkdir(parents=True)
            (tmp_path / column / f"{column}={value}/000000_0").write_text(f"{value}0,4\n")
    assert "lack its column 'user_id'" in fit(tmp_path / "user_id", status=1).stderr
    assert counts(tmp_path / "day") == (2, 1, 2)


def test_standard_input(counts):
    assert counts("/dev/stdin", input="1,30\n1,31\n") == (1, 2, 2)


def test_a_fault_on_a_later_rank_is_told_once_with_its_line(fit, tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text('1,"two\nlines",4\n' * 20_000 + "2,30,good\n")
    assert fit(path, ranks=3, status=1).stderr.count("ratings.csv:40001: the rating 'good'") == 1


def test_a_dataset_reads_the_same_as_a_folder_and_as_its_shards(ratesynth, fit, sample_model,
                                                                tmp_path):
    for name, flags in [("hdf5", []), ("csv", ["--format", "csv", "--compress"])]:
        ratesynth("generate", sample_model, "--users", 300, "--shard-users", 100,
                  "--out", tmp_path / name, *flags)
    fit(tmp_path / "hdf5", ranks=2)
    from_folder = ratesynth.inspect(tmp_path / "model.h5")
    fit(*sorted((tmp_path / "csv").glob("shard-*.csv.gz")))
    assert from_folder["users"] == 300
    assert ratesynth.inspect(tmp_path / "model.h5") == from_folder
    assert "has none" in fit(tmp_path / "hdf5", "--threshold", 3, status=1).stderr


@pytest.mark.parametrize("flags", [["--threshold", 3, "--keep-ratings"], ["--keep-order"],
                                   ["--keep-times", "--keep-repeats", "--keep-ratings"]])
def test_a_dataset_gives_the_ratings_and_events_of_its_shards(ratesynth, fit, timed_model, tmp_path,
                                                              flags):
    folder = tmp_path / "dataset"
    ratesynth("generate", timed_model, "--users", 400, "--format", "csv", "--item-ids",
              "--out", folder)
    fit(folder, *flags)
    from_folder = ratesynth.inspect(tmp_path / "model.h5")
    fit(*sorted(folder.glob("shard-*.csv")), *flags)
    assert ratesynth.inspect(tmp_path / "model.h5") == from_folder


def test_the_variants_of_a_larger_catalogue_are_items_of_their_own(ratesynth, sample_model,
                                                                   tmp_path):
    ratesynth("generate", sample_model, "--users", 300, "--catalog-scale", 2,
              "--out", tmp_path / "first")
    ratesynth("run", tmp_path / "first", *PUBLISHED, "--clusters", 1, "--users", 1,
              "--out", tmp_path / "next")
    with h5py.File(tmp_path / "next/items.h5") as items:
        assert {item.split("#")[1] for item in items["ids"].asstr()} == {"0", "1"}


@pytest.mark.parametrize("file, flags, expected", [
    ("ml-100k/u.data", "--threshold 3", (942, 1447, 55375)),
    ("ml-1m/ratings.tsv", "--threshold 3", (6038, 3533, 575281)),
    ("lastfm/user_artists.dat", "--threshold 0", (1892, 17632, 92834)),
    ("jester/jester-5000.csv", "--layout matrix --missing 99 --skip-columns 1",
     (5000, 100, 359379)),
    ("gowalla/adjacency.txt", "--layout adjacency", (29858, 38546, 217242)),
])
def test_public_datasets(counts, fit, real_data, file, flags, expected):
    assert counts(real_data / file, *flags.split(), ranks=3) == expected
    if "--layout" in flags:
        assert "--layout" in fit(real_data / file, status=1).stderr
