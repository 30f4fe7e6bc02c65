#include "ratesynth/input/read_ratings.hpp"

#include <fmt/format.h>

#include "input/file_shares.hpp"
#include "input/reading_steps.hpp"
#include "ratesynth/core/errors.hpp"

namespace ratesynth::input {

ReadResult read_ratings(Collective& ranks, const std::vector<std::filesystem::path>& paths,
                        const ReadOptions& options, Log& log) {
  if (paths.empty()) throw UsageError("name the ratings file to read");
  check_options(options);
  const std::vector<InputFile> files = list_files(ranks, paths);
  ParsedShare share = parse_share(ranks, files, options, log);
  const std::string others =
      paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : std::string();
  ReadResult result = build_reference(ranks, share.rows, options, paths[0].string() + others);
  result.summary.first_file = share.first_file;
  if (files.size() > 1) {
    result.summary.first_file.form += fmt::format(" (first of {} files)", files.size());
  }
  return result;
}

}  // namespace ratesynth::input
