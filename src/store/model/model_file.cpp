#include "ratesynth/store/model_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "ratesynth/store/files.hpp"
#include "ratesynth/store/version.hpp"
#include "store/checksum.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {
namespace {

/// Numbers, not text: HDF5 keeps text in a heap without a checksum, and can crash on a damaged one.
constexpr const char* model_version_name = "ratesynth_model_version";

/// A file lists its method and the optional fields that it has.
using Features = std::set<std::string>;

Features features_of(const model::Model& model) {
  Features needed{std::string(model.method->name)};
  for (const model::Field& field : model.fields()) {
    if (field.is_used && !field.feature.empty()) needed.insert(field.feature);
  }
  return needed;
}

void check_none_lacking(const Features& lacking) {
  require(lacking.empty(), fmt::format("it needs a later ratesynth: this one lacks {:?}",
                                       fmt::to_string(fmt::join(lacking, ", "))));
}

template <class T>
void write_value(hid_t group, const char* name, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    hdf5::write_number(group, name, value);
  } else if constexpr (std::ranges::range<T>) {
    const hid_t type = hdf5::type_of<typename T::value_type>();
    hdf5::Handle array =
        hdf5::create_array(group, name, type, std::ssize(value), hdf5::array_properties());
    hdf5::write_part(array, type, {0, std::ssize(value)}, value.data());
    array.close();
  } else if (value) {
    hdf5::write_number(group, name, *value);
  }
}

template <class T>
void read_value(hid_t group, const char* name, int64_t file_bytes, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    value = hdf5::read_number<T>(group, name);
  } else if constexpr (std::ranges::range<T>) {
    const hid_t type = hdf5::type_of<typename T::value_type>();
    const hdf5::Handle array = hdf5::open_array(group, name, type);
    const int64_t length = hdf5::length_of(array);
    // Deflate, which someone may have applied, shrinks nothing more than this.
    require(length / 1032 <= file_bytes, fmt::format("'{}' is longer than the file", name));
    value.resize(length);
    hdf5::read_part(array, type, {0, length}, value.data());
  } else if (hdf5::has_attribute(group, name)) {
    value = hdf5::read_number<double>(group, name);
  }
}

template <class T>
void read_field(hid_t file, const std::filesystem::path& place, int64_t file_bytes, T& value) {
  const hdf5::Handle group = hdf5::open_object(file, place.parent_path().c_str());
  read_value(group, place.filename().c_str(), file_bytes, value);
}

template <class T>
void hash_value(const T& value, Checksum& checksum) {
  if constexpr (std::is_arithmetic_v<T>) {
    checksum.add_number(value);
  } else if constexpr (std::ranges::range<T>) {
    checksum.add_number(std::ssize(value));
    checksum.add(value);
  } else {
    checksum.add_number(value.has_value());
    checksum.add_number(value.value_or(0));
  }
}

model::Model read_model_contents(const std::filesystem::path& path,
                                 const model::Registry& registry) {
  const hdf5::Handle file = hdf5::open_file(path);
  require(hdf5::has_attribute(file, model_version_name), "it is not a ratesynth model");
  const auto version = hdf5::read_number<int64_t>(file, model_version_name);
  check_version(version);
  const int64_t file_bytes = size_of_file(path);
  std::string words;
  if (version > 1) read_value(file, "features", file_bytes, words);
  std::istringstream list(words);
  const Features needed(std::istream_iterator<std::string>(list), {});

  model::Model model = registry.blank_model(hdf5::read_number<int64_t>(file, "method"));
  if (model.method == nullptr) {
    check_none_lacking(needed);
    throw Error("it is damaged: its method is unknown");
  }
  Features unknown = needed;
  unknown.erase(std::string(model.method->name));
  for (const model::Field& field : model.fields()) unknown.erase(field.feature);
  check_none_lacking(unknown);

  for (const model::Field& field : model.fields()) {
    if (!field.feature.empty() && !needed.contains(field.feature)) continue;
    std::visit([&](auto* value) { read_field(file, field.path, file_bytes, *value); }, field.value);
  }
  require(hdf5::read_number<uint64_t>(file, "hash") == model_hash(model),
          "it is damaged: its contents do not match their checksum");
  model::validate(model);
  return model;
}

/// A phase has no list of features, so it stores its optional fields at any value.
std::vector<model::Field> all_in_use(std::span<const model::Field> fields) {
  std::vector<model::Field> used(fields.begin(), fields.end());
  for (model::Field& field : used) field.is_used = true;
  return used;
}

void write_values(hid_t file, std::span<const model::Field> fields) {
  std::map<std::filesystem::path, hdf5::Handle> groups;
  for (const model::Field& field : fields) {
    if (!field.is_used) continue;
    const std::filesystem::path place = field.path;
    std::filesystem::path group;
    for (const std::filesystem::path& step : place.parent_path()) {
      group /= step;
      if (!groups.contains(group)) groups.emplace(group, hdf5::create_group(file, group.c_str()));
    }
    std::visit(
        [&](auto* value) { write_value(groups.at(group), place.filename().c_str(), *value); },
        field.value);
  }
  for (auto& [name, group] : groups) group.close();
}

uint64_t hash_fields(Checksum checksum, std::span<const model::Field> fields) {
  for (const model::Field& field : fields) {
    if (!field.is_used) continue;
    if (!field.feature.empty()) checksum.add(field.path);
    std::visit([&](auto* value) { hash_value(*value, checksum); }, field.value);
  }
  return checksum.value();
}

void write_model_contents(const std::filesystem::path& path, const model::Model& model) {
  hdf5::Handle file = hdf5::create_file(path);
  hdf5::write_number(file, model_version_name, written_format_version);
  hdf5::write_number(file, "method", model.method->code);
  hdf5::write_number(file, "hash", model_hash(model));
  write_value(file, "features", fmt::to_string(fmt::join(features_of(model), " ")));
  write_values(file, model.fields());
  file.close();
}

bool holds(const std::filesystem::path& path, const model::Model& model) {
  try {
    const hdf5::Handle file = hdf5::open_file(path);
    const auto is_stored = [&](const model::Field& field) {
      const auto equals_stored = [&]<class T>(T* value) {
        T stored{};
        read_field(file, field.path, size_of_file(path), stored);
        return stored == *value;
      };
      return !field.is_used || std::visit(equals_stored, field.value);
    };
    return hdf5::read_number<uint64_t>(file, "hash") == model_hash(model) &&
           std::ranges::all_of(model.fields(), is_stored);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

int64_t model_format_version(const std::filesystem::path& path) {
  return hdf5::read_number<int64_t>(hdf5::open_file(path), model_version_name);
}

uint64_t model_hash(const model::Model& model) {
  Checksum checksum;
  checksum.add_number(model.method->code);
  return hash_fields(std::move(checksum), model.fields());
}

bool looks_like_a_model(const std::filesystem::path& path) {
  constexpr size_t root_header_bytes = 4096;
  std::string head(root_header_bytes, '\0');
  std::ifstream(path).read(head.data(), root_header_bytes);
  return head.starts_with("\x89HDF") && head.find(model_version_name) != std::string::npos;
}

void check_model_target(const std::filesystem::path& path, bool overwrite) {
  check_file_target(path, "the model", overwrite);
  require(overwrite || !file_exists(path) || looks_like_a_model(path),
          fmt::format("{} exists and is not a readable model; pass {} to replace it", path.string(),
                      option("overwrite")));
}

void write_model(const std::filesystem::path& path, const model::Model& model, bool overwrite) {
  if (overwrite || !file_exists(path)) {
    PendingFile pending(path, Access::confidential);
    naming_failures("write", path, [&] { write_model_contents(pending.path(), model); });
    if (overwrite) return pending.commit();
    if (pending.commit_if_absent()) return;
  }
  if (!holds(path, model)) {
    throw Error(fmt::format("{} holds a different model; pass {} to replace it", path.string(),
                            option("overwrite")));
  }
}

model::Model read_model(const std::filesystem::path& path, const model::Registry& registry) {
  return naming_failures("read the model", path,
                         [&] { return read_model_contents(path, registry); });
}

void write_fields(const std::filesystem::path& path, const std::string& key,
                  std::span<const model::Field> fields) {
  PendingFile pending(path, Access::confidential);
  naming_failures("write", path, [&] {
    hdf5::Handle file = hdf5::create_file(pending.path());
    hdf5::write_number(file, "key", checksum_of(key));
    hdf5::write_number(file, "hash", hash_fields({}, all_in_use(fields)));
    write_values(file, all_in_use(fields));
    file.close();
  });
  pending.commit();
}

bool read_fields(const std::filesystem::path& path, const std::string& key,
                 std::span<const model::Field> fields) {
  std::optional<hdf5::Handle> opened;
  try {
    const hdf5::Handle& file = opened.emplace(hdf5::open_file(path));
    if (hdf5::read_number<uint64_t>(file, "key") != checksum_of(key)) return false;
  } catch (const Error&) {
    return false;
  }
  naming_failures("resume from", path, [&] {
    const hdf5::Handle& file = opened.value();
    // Not in place, since a table may share its memory with another.
    const auto read_anew = [&]<class T>(const std::string& name, T& value) {
      read_field(file, name, INT64_MAX, value = T());
    };
    for (const model::Field& field : fields)
      std::visit([&](auto* value) { read_anew(field.path, *value); }, field.value);
    require(hdf5::read_number<uint64_t>(file, "hash") == hash_fields({}, all_in_use(fields)),
            "it is damaged; remove it");
  });
  return true;
}

uint64_t checksum_of_row(const Interactions& rows, int64_t user) {
  const auto bytes_of = [](auto values) {
    return std::string_view(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  };
  return checksum_of(bytes_of(rows.row(user))) + 3 * checksum_of(bytes_of(rows.row_values(user)));
}

}  // namespace ratesynth::store
