#include "pipeline/saved_phases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <chrono>

#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::pipeline {
namespace {

std::filesystem::path folder_of_phases(const std::filesystem::path& model_path) {
  return model_path.parent_path() / ("." + model_path.filename().string() + ".phases");
}

/// A fit that has run for less saves nothing.
std::chrono::seconds time_before_saving() {
  const char* seconds = std::getenv("RATESYNTH_SAVE_AFTER");
  return std::chrono::seconds(seconds != nullptr ? std::strtoll(seconds, nullptr, 10) : 60);
}

/// Collective. All that the phases' results depend on.
std::string describe_fit(Collective& ranks, const Reference& reference, const model::Method& method,
                         const model::FitOptions& options) {
  const Interactions& rows = reference.rows;
  std::array<int64_t, 4> digest{};
  for (int64_t user = 0; user < rows.users(); ++user) {
    const RandomKey key = random_key(store::checksum_of_row(rows, user), Purpose("saved phases"),
                                     reference.first_user + user);
    for (size_t word = 0; word < digest.size(); ++word) digest[word] += key[word];
  }
  ranks.allreduce(digest, Reduction::sum);
  return fmt::format(
      "{} {} {} {}", RATESYNTH_VERSION, method.name, fmt::join(digest, " "),
      fmt::join(
          std::vector<int64_t>{rows.item_count, options.clusters.value_or(0),
                               options.min_cluster_size.value_or(0), options.link_support(),
                               options.keep_ratings ? 1 : 0, static_cast<int64_t>(options.seed),
                               options.floor.min_users, options.floor.rare_items},
          " "));
}

bool is_of_users(const model::Field& field) { return field.path.starts_with("model/users/"); }

/// Collective. Sends the first `counts(size)[0]` of each of the users' arrays to rank 0, and so on.
void exchange_users(Collective& ranks, std::span<const model::Field> fields,
                    const std::function<std::vector<int64_t>(int64_t values)>& counts) {
  const auto send = [&]<class T>(T* value) {
    if constexpr (std::ranges::range<T>) {
      const auto received = exchange(ranks, *value, counts(std::ssize(*value))).values;
      *value = T(received.begin(), received.end());
    }
  };
  for (const model::Field& field : fields) {
    if (is_of_users(field)) std::visit(send, field.value);
  }
}

/// Collective.
template <class T>
void take_from_root(Collective& ranks, T& value) {
  if constexpr (!std::ranges::range<T>) {
    ranks.broadcast(std::as_writable_bytes(std::span(&value, 1)), 0);
  } else if constexpr (std::is_same_v<T, LookupTable<typename T::value_type>>) {
    value = gather_on_node(ranks, std::span(value).first(ranks.rank() == 0 ? value.size() : 0));
  } else {
    share_from(ranks, value);
  }
}

/// Rank 0 alone reads and writes, so a fit may resume on any number of ranks.
struct SavedPhases {
  Collective& ranks;
  Log& log;
  std::filesystem::path folder;
  std::string fit;
  std::vector<int64_t> first_users;
  std::chrono::steady_clock::time_point first_save;

  void operator()(const std::string& phase, const std::function<void(model::Fields&)>& results,
                  const std::function<void()>& work) const {
    model::Fields fields;
    results(fields);
    if (load(phase, fields.all))
      return log.note(fmt::format("resumed '{}' from {}", phase, folder.string()));
    work();
    if (reduce(ranks, std::chrono::steady_clock::now() >= first_save ? 1 : 0) > 0)
      save(phase, fields.all);
  }

  bool load(const std::string& phase, std::span<const model::Field> fields) const {
    bool is_saved = false;
    barrier(ranks);
    on_root(ranks, [&] { is_saved = store::read_fields(folder / phase, fit, fields); });
    if (reduce(ranks, is_saved ? 1 : 0) == 0) return false;
    for (const model::Field& field : fields) {
      if (!is_of_users(field))
        std::visit([&](auto* value) { take_from_root(ranks, *value); }, field.value);
    }
    deal_users(fields);
    return true;
  }

  void save(const std::string& phase, std::span<const model::Field> fields) const {
    exchange_users(ranks, fields, [&](int64_t values) {
      std::vector<int64_t> counts(ranks.size());
      counts[0] = values;
      return counts;
    });
    try {
      on_root(ranks, [&] {
        if (mkdir(folder.c_str(), S_IRWXU) != 0 && chmod(folder.c_str(), S_IRWXU) != 0)
          store::throw_file_error("make", folder);
        store::write_fields(folder / phase, fit, fields);
      });
      log.note(fmt::format("saved '{}' in {}, which holds real users' data until the fit ends",
                           phase, folder.string()));
    } catch (const Error& error) {
      log.warn(fmt::format("{}; the fit goes on, but could not resume here", error.what()));
    }
    deal_users(fields);
  }

  /// From rank 0, which has them all.
  void deal_users(std::span<const model::Field> fields) const {
    exchange_users(ranks, fields, [&](int64_t values) {
      std::vector<int64_t> counts(ranks.size());
      for (int rank = 0; rank < ranks.size(); ++rank)
        counts[rank] = values / first_users.back() * (first_users[rank + 1] - first_users[rank]);
      return counts;
    });
  }
};

}  // namespace

model::Resumable saving_phases(Collective& ranks, const Reference& reference,
                               const model::Method& method, const model::FitOptions& options,
                               const std::filesystem::path& model_path, Log& log) {
  return SavedPhases{ranks,
                     log,
                     folder_of_phases(model_path),
                     describe_fit(ranks, reference, method, options),
                     gather_offsets(ranks, reference.rows.users()),
                     std::chrono::steady_clock::now() + time_before_saving()};
}

void remove_saved_phases(const std::filesystem::path& model_path, Log& log) {
  const std::filesystem::path folder = folder_of_phases(model_path);
  std::error_code failure;
  remove_all(folder, failure);
  if (failure)
    log.warn(fmt::format("cannot remove {}, which holds real users' data: {}", folder.string(),
                         failure.message()));
}

}  // namespace ratesynth::pipeline
