#include "ratesynth/store/hdf5_library.hpp"

#include <hdf5.h>

#include <cstdio>
#include <cstdlib>

#include "ratesynth/store/files.hpp"

namespace ratesynth::store {

void start_hdf5() {
  H5dont_atexit();
  H5open();
  silence_hdf5();
}

void silence_hdf5() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

// Handlers run in reverse, so this comes before HDF5's.
void skip_hdf5_cleanup() {
  on_exit(
      [](int status, void*) {
        std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
}

bool hdf5_is_thread_safe() {
  hbool_t is_safe = false;
  H5is_library_threadsafe(&is_safe);
  return is_safe;
}

}  // namespace ratesynth::store
