#include "store/folder/items_file.hpp"

#include "ratesynth/core/errors.hpp"
#include "store/checksum.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {
namespace {

/// HDF5 wants C strings, so ids pass through in batches rather than all being copied.
constexpr int64_t ids_in_a_batch = 1 << 14;

}  // namespace

uint64_t items_checksum(const Vocabulary& ids) {
  Checksum checksum;
  checksum.add(ids.offsets);
  checksum.add(ids.bytes);
  return checksum.value();
}

void write_items(const std::filesystem::path& path, const DatasetPlan& plan,
                 const Vocabulary& ids) {
  hdf5::Handle file = hdf5::create_file(path);
  hdf5::write_number(file, "format_version", plan.format_version);
  hdf5::write_number<int64_t>(file, "catalog_scale", plan.catalog_scale);
  const hdf5::Handle type = hdf5::text_type();
  hdf5::Handle array = hdf5::create_array(file, "ids", type, ids.size(), hdf5::array_properties());
  for (int64_t first = 0; first < ids.size(); first += ids_in_a_batch) {
    const Range batch = overlap({first, first + ids_in_a_batch}, {0, ids.size()});
    std::vector<std::string> copies(batch.size());
    std::vector<const char*> texts(batch.size());
    for (int64_t i = 0; i < batch.size(); ++i) texts[i] = (copies[i] = ids[first + i]).c_str();
    hdf5::write_part(array, type, batch, texts.data());
  }
  array.close();
  file.close();
}

Vocabulary read_items(const std::filesystem::path& path, const DatasetPlan& plan) {
  const hdf5::Handle file = hdf5::open_file(path);
  const hdf5::Handle type = hdf5::text_type();
  const hdf5::Handle array = hdf5::open_object(file, "ids");
  const int64_t count = hdf5::length_of(array);
  require(plan.grown_items > 0 ? count < plan.items : count * plan.catalog_scale == plan.items,
          "it holds the wrong number of ids");

  Vocabulary ids;
  for (int64_t first = 0; first < count; first += ids_in_a_batch) {
    const Range batch = overlap({first, first + ids_in_a_batch}, {0, count});
    std::vector<char*> texts(batch.size());
    hdf5::read_part(array, type, batch, texts.data());
    for (char* text : texts) {
      ids.push_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
  }
  if (items_checksum(ids) != plan.items_checksum) throw Error("its ids do not match the checksum");
  return ids;
}

}  // namespace ratesynth::store
