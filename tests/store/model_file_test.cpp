#include "ratesynth/store/model_file.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "ratesynth/methods/table.hpp"
#include "ratesynth/store/files.hpp"
#include "support/models.hpp"

namespace ratesynth::store {
namespace {

using testing::HasSubstr;

class ModelFile : public testing::Test {
 protected:
  ModelFile() { start_hdf5(); }

  test::ScratchFolder scratch;
  std::filesystem::path path = scratch / "model.h5";
  model::Model model = test::fitted(test::planted_rows({.users = 30, .with_ratings = true}),
                                    {.clusters = 3, .keep_ratings = true});
};

TEST_F(ModelFile, ReadsBackWhatWasWritten) {
  model.threshold = -0.5;
  write_model(path, model, false);
  EXPECT_TRUE(read_model(path, {methods::all()}) == model);
}

TEST_F(ModelFile, ReplacesADifferentModelOnlyWhenAsked) {
  write_model(path, model, false);
  write_model(path, model, false);
  model::Model other = model;
  other.seed = 7;
  EXPECT_THAT(test::error_of([&] { write_model(path, other, false); }), HasSubstr("--overwrite"));
  EXPECT_TRUE(read_model(path, {methods::all()}) == model);
  write_model(path, other, true);
  EXPECT_TRUE(read_model(path, {methods::all()}) == other);
  EXPECT_THAT(names_in(scratch / ""), testing::ElementsAre("model.h5"));
}

TEST_F(ModelFile, NeverGivesAnotherModelForDamagedBytes) {
  write_model(path, model, false);
  const std::string sound = read_file(path);
  int refused = 0;
  for (size_t place = 0; place < sound.size(); place += 29) {
    std::string bytes = sound;
    bytes[place] ^= 0x10;
    // A new name each time, since HDF5 can keep a file that failed to open.
    const auto damaged = scratch / std::to_string(place);
    std::ofstream(damaged, std::ios::binary) << bytes;
    const std::string error =
        test::error_of([&] { EXPECT_TRUE(read_model(damaged, {methods::all()}) == model); });
    refused += error.starts_with("cannot read the model") ? 1 : 0;
  }
  EXPECT_GT(refused, 100);
}

TEST_F(ModelFile, ValidatesAModelWhoseChecksumIsRight) {
  model.degrees.keys.back() = 1000;
  write_model(path, model, false);
  EXPECT_THAT(test::error_of([&] { read_model(path, {methods::all()}); }),
              HasSubstr("degree histograms"));
}

/// The paper's histograms, as a later release might have them.
struct GrownItemModel final : model::ItemModel {
  methods::paper::ClusterHistograms released;
  std::vector<float> colours;

  void list(model::Fields& add) override {
    released.list(add);
    add.optional("colours", colours);
  }
  void validate(const model::Model& model) const override { released.validate(model); }
  std::vector<int64_t> item_users(const model::Model&) const override { return {}; }
  std::unique_ptr<model::ItemSampler> make_sampler(const model::Model& model, uint64_t seed,
                                                   const NodeTables& node) const override {
    return released.make_sampler(model, seed, node);
  }
};

TEST_F(ModelFile, GainsAFieldThatCostsNothingUntilItIsUsed) {
  model::Method later = *model.method;
  later.blank = []() -> std::shared_ptr<model::ItemModel> {
    return std::make_shared<GrownItemModel>();
  };
  const std::array<const model::Method*, 1> later_table{&later};
  write_model(path, model, false);
  const model::Model grown = read_model(path, {later_table});
  EXPECT_EQ(model_hash(grown), model_hash(model));
  write_model(scratch / "unused.h5", grown, false);
  EXPECT_EQ(read_file(scratch / "unused.h5"), read_file(path));

  dynamic_cast<GrownItemModel&>(*grown.item_model).colours = {1, 2};
  EXPECT_NE(model_hash(grown), model_hash(model));
  write_model(path, grown, true);
  EXPECT_TRUE(read_model(path, {later_table}) == grown);
  EXPECT_THAT(test::error_of([&] { read_model(path, {methods::all()}); }),
              HasSubstr("lacks \"colours\""));
}

TEST_F(ModelFile, NamesAMethodThatItLacks) {
  model::Method later = *model.method;
  later.name = "oracle";
  later.code = 99;
  model.method = &later;
  write_model(path, model, false);
  EXPECT_THAT(test::error_of([&] { read_model(path, {methods::all()}); }),
              HasSubstr("lacks \"oracle\""));
}

}  // namespace
}  // namespace ratesynth::store
