# rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: ratesynth
  version: 2.0.0

source:
  path: ../..

build:
  script:
    - >-
      cmake -S . -B build-package -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DRATESYNTH_PYTHON="$PYTHON" -DRATESYNTH_PYTHON_FOLDER="$SP_DIR"
      -DCMAKE_BUILD_TYPE=Release
    - cmake --build build-package --target install --parallel "$CPU_COUNT"

# The versions are those of environment.yml, which keep the solver quick.
requirements:
  build:
    - gcc_linux-64 15.*
    - gxx_linux-64 15.*
    - sysroot_linux-64 2.28.*
    - cmake 4.*
    - ninja
  host:
    - python 3.13.*
    - pybind11
    - openmpi 5.*
    - hdf5 2.1.* nompi*
    - libparquet 25.*
    - libarrow 25.*
    - eigen 5.*
    - libboost-devel 1.91.*
    - fmt 12.*
    - nlohmann_json 3.*
    - fast_float 8.*
    - howardhinnant_date 3.*
    - libhwy 1.4.*
    - xxhash 0.8.*
    - libsodium 1.0.*
    - libarchive 3.8.*
    - libiconv
    - zlib 1.3.*
  run:
    - python
    - numpy
    - scipy

tests:
  - script:
      - ratesynth --version | grep parquet
      - python -c "import ratesynth; ratesynth.fit('$PREFIX/share/ratesynth/jobs/sample-ratings.csv').dataset(9, format='parquet').read()"

about:
  summary: Synthetic rating datasets of any size, learnt from a real one
