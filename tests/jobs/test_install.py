"""The installed copy and the packages."""

import re
import sys
import tarfile

import pandas
import pytest

from harness import BINARY, CHECKOUT, ENVIRONMENT, run
from job_support import manifest

BUILD = BINARY.parent
CPACK_SETTINGS = (BUILD / "CPackConfig.cmake").read_text()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "my prefix"
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_the_installed_copy_runs_the_main_job_by_itself(prefix, tmp_path):
    environment = {name: value for name, value in ENVIRONMENT.items() if name != "RATESYNTH_BINARY"}
    result = run(prefix / "share/ratesynth/jobs/demo.sh", cwd=tmp_path, env=environment)
    assert manifest(tmp_path / "demo-output/dataset")["totals"]["users"] == 1_000_000
    assert "prefix/bin/ratesynth" in result.stderr
    assert f"{CHECKOUT}/" not in result.stderr


def test_the_installed_copy_finds_its_parquet_module(parquet, prefix, sample_model, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/ratesynth")
    result = run(tmp_path / "link", "generate", sample_model, "--users", 9, "--format", "parquet",
                 "--out", tmp_path / "dataset", env={**ENVIRONMENT, "LD_DEBUG": "files"})
    assert "lib/ratesynth/ratesynth-parquet" in result.stderr
    assert parquet.read_table(tmp_path / "dataset/shard-00000.parquet")["user"][-1].as_py() == 8


def test_only_the_promised_header_is_installed(prefix):
    files = [path.relative_to(prefix) for path in prefix.rglob("*") if path.is_file()]
    assert {path.parts[0] for path in files} == {"bin", "include", "lib", "share"}
    assert {"share/ratesynth/cluster-configs", "share/doc/ratesynth/docs"} <= {
        str(path.parent) for path in files}
    assert [str(path) for path in files if path.suffix in (".hpp", ".a", ".pyc")] == [
        "include/ratesynth/ratesynth.hpp"]


def block(page, language):
    return re.search(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.M | re.S)[1]


def test_the_readmes_python_runs_from_the_installed_copy(prefix, sample, tmp_path):
    pytest.importorskip("pandas")
    if not (BUILD / "python").exists():
        pytest.skip("this build has no Python package")
    (tmp_path / "ratings.csv").symlink_to(sample)
    code = block("README.md", "python")
    assert len(code.splitlines()) == 5
    code += "print(matrix.shape[0], matrix.getnnz(axis=1).min() > 0, ratesynth.__file__)"
    folder = prefix / "lib/ratesynth/python"
    result = run(sys.executable, "-B", "-c", code, cwd=tmp_path,
                 env={**ENVIRONMENT, "PYTHONPATH": str(folder)})
    assert result.stdout == f"1000 True {folder}/ratesynth/__init__.py\n"


def test_a_program_finds_the_library_and_gets_the_commands_users(ratesynth, prefix, sample_model,
                                                                 tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(block("docs/libraries.md", "cmake"))
    (tmp_path / "example.cpp").write_text(block("docs/libraries.md", "cpp"))
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    failure = run(tmp_path / "build/example", cwd=tmp_path, status=None).stderr
    assert "std::runtime_error" in failure and "model.h5" in failure and "HDF5-DIAG" not in failure
    (tmp_path / "model.h5").symlink_to(sample_model)
    ratesynth("generate", sample_model, "--users", 1000, "--first-user", 999_999_000,
              "--leave-one-out", "--format", "csv", "--out", tmp_path / "csv")
    rows = run(tmp_path / "build/example", cwd=tmp_path).stdout
    assert "user,item\n" + rows == (tmp_path / "csv/shard-00000.csv").read_text()


def test_a_program_gets_the_events_in_time_order(ratesynth, prefix, timed_model, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(block("docs/libraries.md", "cmake"))
    (tmp_path / "example.cpp").write_text("""#include <cstdio>
        #include <ratesynth/ratesynth.hpp>
        int main(int, char** words) {
          ratesynth::Users users(ratesynth::Model(words[1]), {{"users", "200"}, {"pace", "1e12"}});
          for (ratesynth::Rows rows; !(rows = users.next_events()).items.empty();) {
            for (size_t row = 0; row < rows.items.size(); ++row) {
              std::printf("%ld,%d,%g,%ld\\n", rows.users[row], rows.items[row], rows.ratings[row],
                          rows.times[row]);
            }
          }
        }""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    piped = ratesynth("generate", timed_model, "--users", 200, "--sort", "time", "--out", "-")
    assert run(tmp_path / "build/example", timed_model).stdout == piped.stdout.split("\n", 1)[1]


def test_a_program_fits_privately(ratesynth, prefix, sample, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(block("docs/libraries.md", "cmake"))
    (tmp_path / "example.cpp").write_text("""#include <ratesynth/ratesynth.hpp>
        int main(int, char** words) {
          ratesynth::Model::fit({words[1]}, {{"epsilon", "2"}}).save(words[2]);
        }""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "build/example", sample, tmp_path / "model.h5")
    assert ratesynth.inspect(tmp_path / "model.h5")["privacy"]["epsilon"] == 2


def test_a_program_has_the_columns_and_attributes(ratesynth, prefix, shop_model, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(block("docs/libraries.md", "cmake"))
    (tmp_path / "example.cpp").write_text("""#include <iostream>
        #include <ratesynth/ratesynth.hpp>
        using ratesynth::Scope;
        int main(int, char** words) {
          ratesynth::Users users(ratesynth::Model(words[1]), {{"users", "9"}});
          const auto print = [&](Scope scope, const auto& columns, const char* name) {
            const auto codes = std::get<std::span<const std::int32_t>>(columns.at(name));
            for (const auto code : codes) std::cout << users.labels(scope, name)[code] << "\\n";
          };
          const ratesynth::Block block = users.fill(0, 9);
          print(Scope::event, block.train_events.columns, "type");
          print(Scope::user, block.attributes, "city");
          print(Scope::item, users.item_attributes(5, users.items()), "tags");
        }""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    ratesynth("generate", shop_model, "--users", 9, "--format", "csv", "--out", tmp_path / "csv")
    events, users, items = (pandas.read_csv(tmp_path / f"csv/{name}.csv")
                            for name in ("shard-00000", "users-00000", "items"))
    assert run(tmp_path / "build/example", shop_model).stdout.splitlines() == [
        *events["type"], *users["city"], *items["tags"][5:]]


def test_the_archive_holds_the_installed_files(prefix, tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", tmp_path)
    with tarfile.open(next(tmp_path.glob("ratesynth-*.tar.gz"))) as archive:
        packed = {member.name.split("/", 1)[1] for member in archive if not member.isdir()}
    assert packed == {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}


@pytest.mark.skipif("DEB" not in re.search('CPACK_GENERATOR .*', CPACK_SETTINGS)[0],
                    reason="a .deb needs dpkg-dev, and Debian's own libraries")
def test_the_debian_package_depends_on_its_libraries_and_a_launcher(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", tmp_path)
    depends = run("dpkg-deb", "--field", next(tmp_path.glob("*.deb")), "Depends").stdout
    names = [entry.split()[0] for entry in depends.split(",")]
    assert {"openmpi-bin", "mpich"} & set(names)
    for library in ["libhdf5", "libarchive", "libboost-program-options"]:
        assert any(name.startswith(library) for name in names), depends
