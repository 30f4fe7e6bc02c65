#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <variant>

#include "ratesynth/core/vocabulary.hpp"

namespace ratesynth::model {

/// A number or an array that a model file stores. An array that grows with the catalogue is a
/// `LookupTable`, which the ranks of a node share.
struct Field {
  /// "model/degrees/keys"
  std::string path;
  std::variant<
      int64_t*, uint64_t*, double*, std::optional<double>*, std::string*, std::vector<uint8_t>*,
      std::vector<int32_t>*, std::vector<uint32_t>*, std::vector<int64_t>*, std::vector<float>*,
      LookupTable<char>*, LookupTable<uint8_t>*, LookupTable<int32_t>*, LookupTable<uint32_t>*,
      LookupTable<int64_t>*, LookupTable<float>*, std::vector<double>*, LookupTable<double>*>
      value;
  /// What a reader must know to read it, or nothing.
  std::string feature = {};
  bool is_used = true;
};

/// Collects the fields of a struct that has `void list(Fields& add)`. Their names and order are
/// part of the file format, so a released struct grows only by `optional`.
class Fields {
 public:
  template <class T>
  void operator()(const std::string& name, T& value) {
    const std::string outer = std::exchange(next_.path, next_.path + "/" + name);
    if constexpr (std::is_same_v<T, Vocabulary>) {
      (*this)("bytes", value.bytes);
      (*this)("offsets", value.offsets);
    } else if constexpr (requires { value.list(*this); }) {
      value.list(*this);
    } else {
      all.push_back(next_);
      all.back().value = &value;
    }
    next_.path = outer;
  }

  /// While it equals `T{}` it is neither stored nor hashed, and earlier releases read the file.
  /// Otherwise the file needs the feature `name`.
  template <class T>
  void optional(const std::string& name, T& value) {
    const Field outer = std::exchange(next_, {next_.path, {}, name, value != T{}});
    (*this)(name, value);
    next_ = outer;
  }

  /// Puts what `list` adds into a group.
  void within(const std::string& group, const std::function<void()>& list) {
    const std::string outer = std::exchange(next_.path, next_.path + "/" + group);
    list();
    next_.path = outer;
  }

  std::vector<Field> all;

 private:
  Field next_{"model", {}};
};

}  // namespace ratesynth::model
