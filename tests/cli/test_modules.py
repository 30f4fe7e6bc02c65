"""The code includes only what the module table in docs/architecture.md allows."""
import re

from harness import CHECKOUT

LIBRARIES = {"mpi.h": "MPI", "hdf5.h": "HDF5", "boost/": "Boost", "Eigen/": "Eigen",
             "archive": "libarchive", "arrow/": "Arrow", "hwy/": "Highway",
             "zlib.h": "zlib", "xxhash.h": "xxHash", "fast_float/": "fast_float",
             "nlohmann/": "nlohmann-json", "sodium.h": "libsodium"}


def module_table():
    page = (CHECKOUT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\|([^|]*)\|([^|]*)\|$", page, re.M)
    return {name: (set(re.findall(r"\w+", uses)), libraries) for name, uses, libraries in rows}


def sources_of(module):
    for folder in (CHECKOUT / "src" / module, CHECKOUT / "include/ratesynth" / module):
        yield from folder.rglob("*.?pp")


def test_the_table_lists_every_module():
    assert set(module_table()) == {path.name for path in (CHECKOUT / "src").iterdir()
                                   if path.is_dir()}


def test_includes_follow_the_table():
    breaches = []
    for module, (uses, libraries) in module_table().items():
        for source in sources_of(module):
            for name in re.findall(r'^#include [<"](.*?)[>"]', source.read_text(), re.M):
                parts = name.split("/")
                if parts[0] == "ratesynth":
                    allowed = parts[1] == module or parts[1] in uses or "all" in uses
                elif parts[0] in module_table():
                    allowed = parts[0] == module and "include" not in source.parts[-4:]
                else:
                    allowed = all(library in libraries for start, library in LIBRARIES.items()
                                  if name.startswith(start))
                if not allowed:
                    breaches.append(f"{source.relative_to(CHECKOUT)} includes {name}")
    assert breaches == []


def test_only_the_command_line_prints_or_exits():
    pattern = re.compile(r"std::(cout|cerr|exit|abort)\b|\b(f?printf|fmt::print|puts)\(")
    assert [source.name for module in module_table() if module != "cli"
            for source in sources_of(module) if pattern.search(source.read_text())] == []


def library_sources():
    return [source for module in module_table() for source in sources_of(module)]


def test_a_method_is_named_only_in_its_folder_the_table_and_the_choice():
    methods = CHECKOUT / "src/methods"
    folders = [path for path in methods.iterdir() if path.is_dir() and path.name != "factors"]
    assert len(folders) >= 2
    assert [f"{source.name} names {folder.name}" for folder in folders
            for source in library_sources()
            if folder not in source.parents and source.parent.name != "private_fit"
            and source not in (methods / "table.cpp", methods / "choice.cpp")
            and re.search(rf'"{folder.name}"|methods/{folder.name}/|\b{folder.name}::|'
                          rf'--method {folder.name}', source.read_text())] == []


def test_only_one_folder_of_the_private_fit_sees_the_log():
    of_the_log = re.compile(r"\b(Reference|PrivateLog)\b|private_fit/measure/")
    assert [source.name for source in (CHECKOUT / "src/private_fit/estimate").iterdir()
            if of_the_log.search(source.read_text())] == []


def test_a_format_is_named_only_among_the_formats():
    assert [source.name for source in library_sources() if "formats" not in source.parts
            and re.search(r'"(hdf5|csv|recbole|parquet)"|formats/\w+/', source.read_text())] == []


def test_only_the_command_line_spells_a_flag():
    flag_in_text = re.compile(r'"[^"\n]*(?<![\w(-])--[a-z][^"\n]*"')
    assert [source.name for source in library_sources()
            if source.parent.name != "cli" and flag_in_text.search(source.read_text())] == []


def test_only_the_harness_starts_processes():
    assert [path.name for path in (CHECKOUT / "tests").glob("[cj]*/*.py")
            if re.search(r"^import subprocess", path.read_text(), re.M)] == []
