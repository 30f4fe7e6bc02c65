# A whole toolchain that needs no root. `jobs/demo.sh --conda` makes it in build-conda/env.
# HDF5 and Arrow must agree on their AWS libraries: without versions, solving takes many minutes.
name: ratesynth
channels: [conda-forge, nodefaults]
dependencies:
  - gxx=15
  - cmake=4
  - ninja
  - openmpi=5
  - hdf5=2.1=nompi*
  - libparquet=25
  - eigen=5
  - libboost-devel=1.91
  - fmt=12
  - nlohmann_json=3
  - fast_float=8
  - howardhinnant_date=3
  - libhwy=1.4
  - xxhash=0.8
  - libsodium=1.0
  - libarchive=3.8
  - zlib=1.3
  - python=3.13
  - pybind11
  - scipy
