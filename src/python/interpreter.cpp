#include "python/interpreter.hpp"

#include "ratesynth/flags/named_options.hpp"
#include "ratesynth/store/hdf5_library.hpp"

namespace ratesynth::python {

py::str as_text(std::string_view bytes) {
  PyObject* const text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape");
  if (text == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(text);
}

py::str as_message(std::string_view text) {
  return as_text(spell_options(text, flags::as_keyword));
}

void translate_errors() {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const bool is_usage = error.kind() == ErrorKind::usage || !error.concerned_option().empty();
      const py::object kind =
          py::module_::import("ratesynth._errors").attr(is_usage ? "OptionError" : "Error");
      PyErr_SetObject(kind.ptr(), as_message(error.what()).ptr());
    }
  });
}

Unlocked::Unlocked(bool uses_hdf5) {
  if (uses_hdf5) store::silence_hdf5();
  if (!uses_hdf5 || store::hdf5_is_thread_safe()) release_.emplace();
}

void PythonLog::note(std::string_view message) {
  const py::gil_scoped_acquire locked;
  py::module_::import("logging")
      .attr("getLogger")("ratesynth")
      .attr("info")("%s", as_message(message));
}

void PythonLog::warn(std::string_view message) {
  const py::gil_scoped_acquire locked;
  py::module_::import("warnings").attr("warn")(as_message(message), py::arg("stacklevel") = 2);
}

void PythonLog::check_signals() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_check_ < std::chrono::milliseconds(50)) return;
  const py::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  last_check_ = now;
}

}  // namespace ratesynth::python
