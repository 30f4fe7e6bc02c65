# What `tests/run.sh --conda` adds to the environment.yml in the folder above.
name: ratesynth
channels: [conda-forge, nodefaults]
dependencies:
  - gmock=1.17
  - rapidcheck
  - pytest
  - h5py=3.16
  - pandas=3
  - anndata
  - scikit-learn
  - time
  - pyarrow=25
  - python-duckdb=1
