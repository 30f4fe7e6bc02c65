"""The installed copy and the packages."""

import re
import tarfile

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


def test_only_the_program_scripts_and_docs_are_installed(prefix):
    folders = {str(path.parent.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}
    assert {folder.split("/")[0] for folder in folders - {"lib/ratesynth"}} == {"bin", "share"}
    assert {"share/ratesynth/cluster-configs", "share/doc/ratesynth/docs"} <= folders
    assert not [path for path in prefix.rglob("*") if path.suffix in (".hpp", ".a", ".pyc")]


def test_the_archive_holds_the_installed_files(prefix, tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", tmp_path)
    with tarfile.open(next(tmp_path.glob("ratesynth-*.tar.gz"))) as archive:
        packed = {member.name.split("/", 1)[1] for member in archive if member.isfile()}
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
