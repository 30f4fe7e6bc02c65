#pragma once

// For a program that shares its HDF5 with other code, and so does not call `start_hdf5`.
namespace ratesynth::store {

/// Keeps HDF5 from printing this thread's failures, which become `Error`s.
void silence_hdf5();
bool hdf5_is_thread_safe();
/// Call after a write has failed, as on a full disk: HDF5 would crash when it tidies up at exit.
void skip_hdf5_cleanup();

}  // namespace ratesynth::store
