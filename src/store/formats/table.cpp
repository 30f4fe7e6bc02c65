#include <array>

#include "store/formats/hdf5/format.hpp"
#include "store/formats/text/format.hpp"

namespace ratesynth::store {

std::span<const Format* const> formats() {
  static constexpr std::array table{&hdf5_format, &csv_format, &recbole_format, &adjacency_format,
                                    &sequences_format};
  return table;
}

}  // namespace ratesynth::store
