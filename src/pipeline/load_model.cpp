#include "ratesynth/pipeline/load_model.hpp"

#include "pipeline/disclosure.hpp"
#include "ratesynth/pipeline/fit.hpp"
#include "ratesynth/store/dataset_plan.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::pipeline {

model::Model load_model(Collective& ranks, const std::filesystem::path& path, Log& log) {
  log.phase("load");
  const NodeTables node(ranks);
  model::Model model;
  std::string hash;
  agree(ranks, [&] {
    if (!node.leads()) return;
    model = store::read_model(path, registry());
    if (ranks.node().size() < ranks.size()) hash = store::hash_text(store::model_hash(model));
  });
  std::string first_hash = hash;
  share_from(ranks, first_hash);
  agree(ranks, [&] {
    require(!node.leads() || hash == first_hash,
            fmt::format("{} is another model than the one that rank 0 read: its hash is {}, not "
                        "{}. Give every node the same file",
                        path.string(), hash, first_hash));
  });
  model::share_on_node(model, registry(), node);
  report_protection(model, log);
  return model;
}

}  // namespace ratesynth::pipeline
