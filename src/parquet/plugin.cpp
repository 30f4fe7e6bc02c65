#include "ratesynth/parquet/plugin.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <string_view>

#include "ratesynth/core/errors.hpp"

namespace ratesynth::parquet {
namespace {

// A bare name is looked up in the run path of the program or library that holds this code.
// Nothing closes the module, since Arrow keeps state until the process ends.
const Plugin& open_plugin() {
  require(is_built(),
          "this build has no Parquet, because CMake did not find Apache Arrow; docs/install.md "
          "says how to build with it, which needs no root");
  void* const library = dlopen(RATESYNTH_PLUGIN_FILE, RTLD_NOW | RTLD_LOCAL);
  const void* const table = library != nullptr ? dlsym(library, "ratesynth_parquet") : nullptr;
  if (table == nullptr) throw Error(fmt::format("cannot load the Parquet module: {}", dlerror()));
  return *static_cast<const Plugin*>(table);
}

}  // namespace

bool is_built() { return !std::string_view(RATESYNTH_PLUGIN_FILE).empty(); }

const Plugin& plugin() {
  static const Plugin& opened = open_plugin();
  return opened;
}

}  // namespace ratesynth::parquet
