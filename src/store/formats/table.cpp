#include <array>

#include "ratesynth/parquet/plugin.hpp"
#include "store/formats/hdf5/format.hpp"
#include "store/formats/parquet/format.hpp"
#include "store/formats/text/format.hpp"

namespace ratesynth::store {

std::span<const Format* const> formats() {
  static constexpr std::array table{&hdf5_format,      &csv_format,       &recbole_format,
                                    &adjacency_format, &sequences_format, &parquet_format};
  return table;
}

bool Format::is_built() const { return !is_parquet || parquet::is_built(); }

void Format::load() const {
  if (is_parquet) parquet::plugin();
}

}  // namespace ratesynth::store
