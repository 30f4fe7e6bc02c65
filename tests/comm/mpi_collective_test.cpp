// Runs under mpirun, with a message limit so low that every collective is split.
#include <gmock/gmock.h>

#include <iostream>
#include <numeric>
#include <sstream>

#include "ratesynth/comm/session.hpp"
#include "ratesynth/methods/table.hpp"
#include "ratesynth/pipeline/generate.hpp"
#include "ratesynth/pipeline/load_model.hpp"
#include "ratesynth/pipeline/verify.hpp"
#include "ratesynth/store/model_file.hpp"
#include "support/models.hpp"

namespace ratesynth {
namespace {

Collective* world = nullptr;

std::vector<int32_t> counting_from(int32_t first, int32_t count) {
  std::vector<int32_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::vector<int32_t> as_vector(std::span<const int32_t> values) {
  return {values.begin(), values.end()};
}

TEST(MpiCollective, ReducesEveryElement) {
  const int64_t size = world->size();
  for (const auto& [reduction, factor] :
       {std::pair(Reduction::sum, size * (size + 1) / 2), std::pair(Reduction::min, int64_t{1}),
        std::pair(Reduction::max, size)}) {
    std::vector<int64_t> values(50);
    for (int64_t i = 0; i < 50; ++i) values[i] = (i << 33) * (world->rank() + 1);
    world->allreduce(values, reduction);
    for (int64_t i = 0; i < 50; ++i) EXPECT_EQ(values[i], (i << 33) * factor);
  }
}

TEST(MpiCollective, BroadcastsFromAnyRank) {
  std::vector<int32_t> values = counting_from(world->rank(), 100 + world->rank());
  share_from(*world, values, world->size() - 1);
  EXPECT_EQ(values, counting_from(world->size() - 1, 99 + world->size()));
}

TEST(MpiCollective, GathersUnequalAndEmptyParts) {
  const auto part_of = [](int rank) {
    return counting_from(1000 * rank, rank == 1 ? 0 : 37 + rank);
  };
  const ByRank<int32_t> all = gather_all(*world, part_of(world->rank()));
  for (int rank = 0; rank < world->size(); ++rank)
    EXPECT_EQ(as_vector(all.from(rank)), part_of(rank));
}

TEST(MpiCollective, ExchangesUnequalAndEmptyParts) {
  const auto part = [](int from, int to) {
    return counting_from(1000 * from + 100 * to, (from + 2 * to + 1) % 3 * 31);
  };
  std::vector<int32_t> sent;
  std::vector<int64_t> counts;
  for (int to = 0; to < world->size(); ++to) {
    const std::vector<int32_t> values = part(world->rank(), to);
    sent.insert(sent.end(), values.begin(), values.end());
    counts.push_back(std::ssize(values));
  }
  const ByRank<int32_t> received = exchange(*world, sent, counts);
  for (int from = 0; from < world->size(); ++from) {
    EXPECT_EQ(as_vector(received.from(from)), part(from, world->rank()));
  }
}

TEST(MpiCollective, SharesMemoryOnANodeAndSumsItAcrossNodes) {
  const size_t count = 20 * static_cast<size_t>(world->size());
  const std::shared_ptr<uint32_t> shared = world->allocate_on_node(static_cast<int64_t>(count));
  for (size_t i = world->rank(); i < count; i += world->size()) shared.get()[i] = i + 1;
  world->sum_across_nodes({reinterpret_cast<uint64_t*>(shared.get()), count / 2});
  for (size_t i = 0; i < count; ++i) EXPECT_EQ(shared.get()[i], i + 1);
}

TEST(MpiCollective, FitsTheModelThatOneRankFits) {
  const Interactions rows = test::planted_rows({.with_ratings = true});
  const model::FitOptions options{.clusters = 20, .keep_ratings = true};
  SingleRank alone;
  Log silent;
  EXPECT_TRUE(
      fit_items(*world, test::share_of(*world, rows), *methods::all().front(), options, silent)
          .model ==
      fit_items(alone, test::share_of(alone, rows), *methods::all().front(), options, silent)
          .model);
}

// A node is two ranks here, and each rank has a scratch folder of its own.
TEST(Nodes, MustSeeOneModelAndOneDataset) {
  const test::ScratchFolder scratch;
  SingleRank alone;
  Log silent;
  model::Model model = test::fitted(test::planted_rows({}), {.clusters = 2});
  const auto load = [&] { pipeline::load_model(*world, scratch / "model.h5", silent); };
  store::write_model(scratch / "model.h5", model, false);
  EXPECT_EQ(test::error_of(load), "no error");
  if (world->size() <= 2) return;

  if (world->rank() >= 2) ++model.seed;
  store::write_model(scratch / "model.h5", model, true);
  EXPECT_THAT(test::error_of(load), testing::HasSubstr("another model than the one that rank 0"));

  const pipeline::DatasetRequest request{{scratch / "dataset", {.users = 9}, {}}, {}};
  pipeline::write_dataset(alone, model, pipeline::plan_dataset(request, model, silent), {}, silent);
  EXPECT_THAT(test::error_of([&] { pipeline::verify(*world, {scratch / "dataset"}, silent); }),
              testing::HasSubstr("not the folder that rank 0 read"));
}

/// Brings every rank's failures to rank 0, which alone prints.
class GatheringPrinter final : public testing::EmptyTestEventListener {
 public:
  void OnTestEnd(const testing::TestInfo& test) override {
    std::ostringstream mine;
    for (int part = 0; part < test.result()->total_part_count(); ++part) {
      mine << "rank " << world->rank() << ": " << test.result()->GetTestPartResult(part);
    }
    const Buffer<char> all = gather_all(*world, mine.str()).values;
    if (world->rank() != 0) return;
    std::cout << (all.empty() ? "passed " : "FAILED ") << test.name() << '\n'
              << std::string(all.begin(), all.end());
  }
};

}  // namespace
}  // namespace ratesynth

int main(int argc, char** argv) {
  using namespace ratesynth;
  comm::Session session({.max_message_bytes = 50, .ranks_sharing_memory = 2});
  world = &session.ranks();
  testing::InitGoogleTest(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new GatheringPrinter);
  // Ranks that took themselves for the whole job would pass every test.
  if (argc != 2 || std::to_string(world->size()) != argv[1]) return 2;
  return static_cast<int>(reduce(*world, RUN_ALL_TESTS(), Reduction::max));
}
