#pragma once

#include <hdf5.h>

#include <filesystem>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>

#include "ratesynth/core/range.hpp"

// The few HDF5 calls that the store needs. A failure is an `Error` with HDF5's innermost cause;
// callers add the file's name.

namespace ratesynth::store::hdf5 {

[[noreturn]] void throw_last_error();

template <class Result>
Result checked(Result result) {
  if (result < 0) throw_last_error();
  return result;
}

/// Any HDF5 object. Call `close` on what was written to: a full disk may show only there.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle();

  operator hid_t() const { return id_; }
  void close();

 private:
  hid_t id_;
};

template <class T>
hid_t type_of() {
  if constexpr (std::is_same_v<T, char> || std::is_same_v<T, uint8_t>) return H5T_NATIVE_UINT8;
  if constexpr (std::is_same_v<T, int32_t>) return H5T_NATIVE_INT32;
  if constexpr (std::is_same_v<T, uint32_t>) return H5T_NATIVE_UINT32;
  if constexpr (std::is_same_v<T, int64_t>) return H5T_NATIVE_INT64;
  if constexpr (std::is_same_v<T, uint64_t>) return H5T_NATIVE_UINT64;
  if constexpr (std::is_same_v<T, float>) return H5T_NATIVE_FLOAT;
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  return H5I_INVALID_HID;
}

/// Files hold no times, so equal contents give equal bytes. An empty path makes one in memory.
Handle create_file(const std::filesystem::path& path);
Handle open_file(const std::filesystem::path& path);
Handle create_group(hid_t parent, const char* name);
Handle open_object(hid_t parent, const char* name);
bool has_attribute(hid_t object, const char* name);

/// For `create_array`, to which callers may add chunks, filters or a fill value.
Handle array_properties();
Handle create_array(hid_t parent, const char* name, hid_t type, int64_t length, hid_t properties);
/// Refuses an array of another type or rank, since HDF5 would convert, and clamp, in silence.
Handle open_array(hid_t parent, const char* name, hid_t type);
int64_t length_of(hid_t array);
void write_part(hid_t array, hid_t type, Range part, const void* values);
void read_part(hid_t array, hid_t type, Range part, void* values);

/// A scalar for one value, an array for more.
void write_attribute(hid_t object, const char* name, hid_t type, int64_t count, const void* values);
void read_attribute(hid_t object, const char* name, hid_t type, int64_t count, void* values);

/// UTF-8 of any length, which h5py reads as `str`.
Handle text_type();
void write_text(hid_t object, const char* name, const std::string& text);
std::string read_text(hid_t object, const char* name);
/// An array of such text.
void write_texts(hid_t parent, const char* name, int64_t count,
                 const std::function<std::string_view(int64_t)>& text_at);
void read_texts(hid_t parent, const char* name, const std::function<void(std::string_view)>& take);

template <class T>
void write_number(hid_t object, const char* name, T value) {
  write_attribute(object, name, type_of<T>(), 1, &value);
}

template <class T>
T read_number(hid_t object, const char* name) {
  T value{};
  read_attribute(object, name, type_of<T>(), 1, &value);
  return value;
}

}  // namespace ratesynth::store::hdf5
