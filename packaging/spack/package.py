"""For a Spack repository of your own, as packages/ratesynth/package.py. See docs/install.md."""

from typing import List

from spack.package import depends_on, extends, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Ratesynth(CMakePackage):
    """Synthetic rating datasets of any size, learnt from a real one."""

    # The source comes from a checkout, through `spack dev-build` or `spack develop`.
    version("2.0.0")

    variant("python", default=True, description="Build the Python package")
    variant("parquet", default=False, description="Read and write Parquet")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("mpi")
    depends_on("hdf5@1.10.7:1.10,1.12.1:")
    depends_on("eigen@3.4:")
    depends_on("boost+program_options")
    depends_on("fmt@9:")
    depends_on("nlohmann-json@3.11:")
    depends_on("fast-float")
    depends_on("date@3:")
    depends_on("highway@1:")
    depends_on("xxhash@0.8:")
    depends_on("libsodium")
    depends_on("libarchive")
    depends_on("iconv")
    depends_on("zlib-api")
    depends_on("arrow+parquet+snappy+zstd+zlib+lz4", when="+parquet")
    extends("python", when="+python")
    depends_on("python@3.9:", when="+python")
    depends_on("py-pybind11@2.10:", type="build", when="+python")
    depends_on("py-numpy", type="run", when="+python")
    depends_on("py-scipy", type="run", when="+python")

    def cmake_args(self) -> List[str]:
        has_python, has_parquet = self.spec.satisfies("+python"), self.spec.satisfies("+parquet")
        arguments = [self.define("CMAKE_DISABLE_FIND_PACKAGE_Python", not has_python),
                     self.define("CMAKE_DISABLE_FIND_PACKAGE_Parquet", not has_parquet)]
        if has_python:
            python = self.spec["python"]
            arguments += [self.define("RATESYNTH_PYTHON", python.command.path),
                          self.define("RATESYNTH_PYTHON_FOLDER", python.package.platlib)]
        return arguments
