#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <optional>

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/log.hpp"

// How library code lives beside the interpreter.
namespace ratesynth::python {

namespace py = pybind11;

/// Bytes that are not UTF-8 come out as they do in a file name.
py::str as_text(std::string_view bytes);
/// With its options spelt as keywords.
py::str as_message(std::string_view text);
/// Raises an `Error` as one of the package's exceptions.
void translate_errors();

/// Lets other threads run while it lives. Work that calls an HDF5 which is not thread-safe keeps
/// the GIL instead, since h5py may share that library.
class Unlocked {
 public:
  explicit Unlocked(bool uses_hdf5);

 private:
  std::optional<py::gil_scoped_release> release_;
};

/// Notes go to `logging` and warnings to `warnings`. Any call may raise KeyboardInterrupt, and none
/// needs the GIL.
class PythonLog final : public Log {
 public:
  void phase(std::string_view) override { check_signals(); }
  void note(std::string_view message) override;
  void warn(std::string_view message) override;
  void progress(int64_t, int64_t, std::string_view) override { check_signals(); }
  /// Cheap enough to call often.
  void check_signals();

 private:
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
};

/// One rank. Each round of a fit ends in a reduction, which makes that the place to notice Ctrl-C.
class InterruptibleRank final : public SingleRank {
 public:
  explicit InterruptibleRank(PythonLog& log) : log_(log) {}

  void allreduce(std::span<int64_t>, Reduction) override { log_.check_signals(); }
  void allgather(std::span<const std::byte> mine, std::span<std::byte> all,
                 std::span<const int64_t> offsets) override {
    log_.check_signals();
    SingleRank::allgather(mine, all, offsets);
  }

 private:
  PythonLog& log_;
};

}  // namespace ratesynth::python
