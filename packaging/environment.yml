# What packaging/check.sh adds to the environment.yml in the folder above.
name: ratesynth
channels: [conda-forge, nodefaults]
dependencies:
  - pip
  - scikit-build-core
  - rattler-build
  - pandas=3
