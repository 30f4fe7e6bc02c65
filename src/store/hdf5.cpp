#include "store/hdf5.hpp"

#include <fmt/format.h>

#include "ratesynth/store/files.hpp"

namespace ratesynth::store::hdf5 {
namespace {

/// HDF5 wants C strings, so texts pass through in batches rather than all being copied.
constexpr int64_t texts_in_a_batch = 1 << 14;

Handle timeless_properties(hid_t kind) {
  Handle properties(H5Pcreate(kind));
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

Handle access_properties() {
  Handle properties(H5Pcreate(H5P_FILE_ACCESS));
  // Locks fail on NFS and some Lustre mounts, and a file here has one writer and is then renamed.
  checked(H5Pset_file_locking(properties, false, true));
  // Arrays are written in long runs, which the sieve would only read back and copy.
  checked(H5Pset_sieve_buf_size(properties, 0));
  // The 1.10 layout has checksums on its metadata, so damage there is an error and not a crash.
  checked(H5Pset_libver_bounds(properties, H5F_LIBVER_V110, H5F_LIBVER_V110));
  return properties;
}

Handle line_of(int64_t length) {
  const auto extent = static_cast<hsize_t>(length);
  return Handle(H5Screate_simple(1, &extent, nullptr));
}

Handle part_of(hid_t array, Range part) {
  Handle space(H5Dget_space(array));
  const auto first = static_cast<hsize_t>(part.begin);
  const auto count = static_cast<hsize_t>(part.size());
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
  return space;
}

}  // namespace

void throw_last_error() {
  std::string cause = "HDF5 gave no cause";
  const auto keep_innermost = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep_innermost, &cause);
  // A failed system call comes wrapped in several lines of addresses.
  constexpr std::string_view system_message = "error message = '";
  if (const size_t at = cause.find(system_message); at != std::string::npos) {
    cause.erase(0, at + system_message.size());
    cause = cause.substr(0, cause.find('\''));
  }
  throw Error(cause == "file signature not found" ? "it is not an HDF5 file" : cause);
}

Handle::~Handle() {
  if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
}

void Handle::close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

Handle create_file(const std::filesystem::path& path) {
  const Handle access = access_properties();
  if (path.empty()) checked(H5Pset_fapl_core(access, 1 << 16, false));
  const std::string name = path.empty() ? unique_name() : path.string();
  return Handle(
      H5Fcreate(name.c_str(), H5F_ACC_TRUNC, timeless_properties(H5P_FILE_CREATE), access));
}

Handle open_file(const std::filesystem::path& path) {
  const Handle access = access_properties();
  // The default driver under another name, logging nothing. With the same one, HDF5 would join this
  // to h5py's handle of the file, and refuse whichever came second for its other locking.
  checked(H5Pset_fapl_log(access, nullptr, 0, 0));
  return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
}

Handle create_group(hid_t parent, const char* name) {
  return Handle(
      H5Gcreate2(parent, name, H5P_DEFAULT, timeless_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
}

Handle open_object(hid_t parent, const char* name) {
  return Handle(H5Oopen(parent, name, H5P_DEFAULT));
}

bool has_attribute(hid_t object, const char* name) { return checked(H5Aexists(object, name)) > 0; }

Handle array_properties() { return timeless_properties(H5P_DATASET_CREATE); }

Handle create_array(hid_t parent, const char* name, hid_t type, int64_t length, hid_t properties) {
  return Handle(
      H5Dcreate2(parent, name, type, line_of(length), H5P_DEFAULT, properties, H5P_DEFAULT));
}

Handle open_array(hid_t parent, const char* name, hid_t type) {
  Handle array(H5Dopen2(parent, name, H5P_DEFAULT));
  if (checked(H5Tequal(Handle(H5Dget_type(array)), type)) == 0 ||
      H5Sget_simple_extent_ndims(Handle(H5Dget_space(array))) != 1) {
    throw Error(fmt::format("'{}' has the wrong type or shape", name));
  }
  return array;
}

int64_t length_of(hid_t array) {
  return checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(array))));
}

void write_part(hid_t array, hid_t type, Range part, const void* values) {
  if (part.empty()) return;
  checked(H5Dwrite(array, type, line_of(part.size()), part_of(array, part), H5P_DEFAULT, values));
}

void read_part(hid_t array, hid_t type, Range part, void* values) {
  if (part.empty()) return;
  checked(H5Dread(array, type, line_of(part.size()), part_of(array, part), H5P_DEFAULT, values));
}

void write_attribute(hid_t object, const char* name, hid_t type, int64_t count,
                     const void* values) {
  const Handle space = count == 1 ? Handle(H5Screate(H5S_SCALAR)) : line_of(count);
  Handle attribute(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, values));
  attribute.close();
}

void read_attribute(hid_t object, const char* name, hid_t type, int64_t count, void* values) {
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != count) {
    throw Error(fmt::format("'{}' has the wrong shape", name));
  }
  checked(H5Aread(attribute, type, values));
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

void write_text(hid_t object, const char* name, const std::string& text) {
  const char* letters = text.c_str();
  write_attribute(object, name, text_type(), 1, &letters);
}

std::string read_text(hid_t object, const char* name) {
  char* letters = nullptr;
  read_attribute(object, name, text_type(), 1, &letters);
  std::string text = letters != nullptr ? letters : "";
  H5free_memory(letters);
  return text;
}

void write_texts(hid_t parent, const char* name, int64_t count,
                 const std::function<std::string_view(int64_t)>& text_at) {
  const Handle type = text_type();
  Handle array = create_array(parent, name, type, count, array_properties());
  for (int64_t first = 0; first < count; first += texts_in_a_batch) {
    const Range batch = overlap({first, first + texts_in_a_batch}, {0, count});
    std::vector<std::string> copies(batch.size());
    std::vector<const char*> texts(batch.size());
    for (int64_t i = 0; i < batch.size(); ++i) texts[i] = (copies[i] = text_at(first + i)).c_str();
    write_part(array, type, batch, texts.data());
  }
  array.close();
}

void read_texts(hid_t parent, const char* name, const std::function<void(std::string_view)>& take) {
  const Handle type = text_type();
  const Handle array = open_object(parent, name);
  const int64_t count = length_of(array);
  for (int64_t first = 0; first < count; first += texts_in_a_batch) {
    const Range batch = overlap({first, first + texts_in_a_batch}, {0, count});
    std::vector<char*> texts(batch.size());
    read_part(array, type, batch, texts.data());
    for (char* text : texts) {
      take(text != nullptr ? text : "");
      H5free_memory(text);
    }
  }
}

}  // namespace ratesynth::store::hdf5
