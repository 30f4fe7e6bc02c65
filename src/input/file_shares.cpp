#include "input/file_shares.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include <fstream>
#include "input/file_part.hpp"
#include "input/line_error.hpp"
#include "input/table_part.hpp"
#include "ratesynth/parquet/plugin.hpp"

namespace ratesynth::input {
namespace {

constexpr int64_t unset = -1;

std::vector<FilePart> parts_of(const Collective& ranks, const std::vector<int64_t>& sizes,
                               int64_t grain_bytes) {
  const std::vector<int64_t> starts = offsets_of(sizes);
  const int64_t readers = std::clamp<int64_t>(starts.back() / grain_bytes, 1, ranks.size());
  std::vector<FilePart> parts;
  if (ranks.rank() >= readers) return parts;
  const Range share = even_share(starts.back(), readers, ranks.rank());
  for (size_t file = 0; file < sizes.size(); ++file) {
    const Range bytes =
        overlap({share.begin - starts[file], share.end - starts[file]}, {0, sizes[file]});
    if (!bytes.empty()) parts.push_back({file, sizes[file], bytes, {}});
    if (sizes[file] == pipe_bytes && ranks.rank() == 0) parts.push_back({file, 1, {0, 1}, {}});
  }
  return parts;
}

bool is_parquet(const InputFile& file) {
  if (file.bytes == pipe_bytes) return false;
  std::string start(parquet_signature.size(), 0);
  std::ifstream(file.path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == parquet_signature;
}

/// What the other ranks need to know of one rank's attempt at its share.
struct Attempt {
  /// Of the part that began inside a plain file, if there is one.
  int64_t start = unset;
  /// Of the part that ended inside a file.
  int64_t stop = unset;
  int64_t stop_line = 0;
  /// Whether that is the same part, so that `stop_line` counts from `start`.
  int64_t is_middle = 0;

  int64_t failed_file = unset;
  /// `unset` for a fault of the whole file.
  int64_t failed_line = unset;
  int64_t fails_from_start = 0;

  /// A file whose columns were taken by position, and one whose header gives another order.
  int64_t positional_file = unset;
  int64_t reordered_file = unset;
  /// A file whose times give the order, and one without.
  int64_t timed_file = unset;
  int64_t untimed_file = unset;
};

struct ShareReader {
  ShareReader(const std::vector<InputFile>& all_files, const ReadOptions& read_options)
      : files(all_files), options(read_options), share{ParsedRows(options), {}} {}

  void read(const std::vector<FilePart>& parts, int rank_count, Log& log) {
    int64_t total = 0;
    for (const FilePart& part : parts) total += part.bytes.size();
    int64_t done = 0;
    for (const FilePart& part : parts) {
      PartOutcome outcome;
      try {
        read_file(part, outcome, [&](int64_t bytes) {
          log.progress((done + bytes) * rank_count, total * rank_count, "bytes");
        });
      } catch (const Error& error) {
        if (files[part.file_index].is_part && error.what() == empty_file) continue;
        const auto* at_line = dynamic_cast<const LineError*>(&error);
        attempt.failed_file = static_cast<int64_t>(part.file_index);
        attempt.failed_line = at_line != nullptr ? at_line->line : unset;
        attempt.fails_from_start = at_line != nullptr && outcome.start;
        cause = error.what();
      }
      if (outcome.start) attempt.start = *outcome.start;
      if (attempt.failed_file != unset) return;
      if (outcome.stop) note_success(part, outcome);
      done += part.bytes.size();
    }
  }

  void read_file(const FilePart& part, PartOutcome& outcome,
                 const std::function<void(int64_t)>& on_progress) {
    const InputFile& file = files[part.file_index];
    name = file.path.string();
    if (is_parquet(file)) {
      const auto table = parquet::plugin().open_column_table(file.path);
      return read_table_part(*table, part, options, share.rows, outcome, on_progress);
    }
    auto source = open_bytes(file.path, options.member);
    if (!source->member().empty()) name += fmt::format("({})", source->member());
    read_part(std::move(source), part, options, share.rows, outcome, on_progress);
  }

  void note_success(const FilePart& part, const PartOutcome& outcome) {
    if (part.bytes.end < part.file_bytes) {
      attempt.stop = outcome.stop.value_or(unset);
      attempt.stop_line = outcome.stop_line;
      attempt.is_middle = outcome.start.has_value();
    }
    const Dialect& dialect = outcome.dialect;
    if (share.first_file.form.empty()) {
      share.first_file = describe(dialect, options);
      share.first_file.form.insert(0, name + ": ");
    }
    const auto file = static_cast<int64_t>(part.file_index);
    int64_t& first = dialect.time_column == no_column ? attempt.untimed_file : attempt.timed_file;
    if (first == unset) first = file;
    if (options.layout == Layout::adjacency || !options.columns.empty()) return;
    const bool is_usual = options.layout == Layout::triples && dialect.user_column == 0 &&
                          dialect.item_column == 1 &&
                          (dialect.rating_column == 2 || dialect.rating_column == no_column);
    if (dialect.header.empty()) {
      if (attempt.positional_file == unset) attempt.positional_file = file;
    } else if (!is_usual && attempt.reordered_file == unset) {
      attempt.reordered_file = file;
    }
  }

  const std::vector<InputFile>& files;
  const ReadOptions& options;
  ParsedShare share;
  Attempt attempt;
  /// The file being read, as messages call it, and why that failed.
  std::string name;
  std::string cause;
};

/// Whether a rank began somewhere other than where the rank before it stopped.
bool began_wrongly(std::span<const Attempt> attempts, size_t rank) {
  return rank > 0 && attempts[rank].start != unset && attempts[rank - 1].stop != unset &&
         attempts[rank].start != attempts[rank - 1].stop;
}

/// Whether to read again: a wrong start comes before any fault, which it may have caused.
bool needs_another_attempt(std::span<const Attempt> attempts) {
  for (size_t rank = 0; rank < attempts.size(); ++rank) {
    if (began_wrongly(attempts, rank)) return true;
    // Rank 0 also reads pipes that come later than other ranks' files.
    if (attempts[rank].failed_file != unset && attempts[rank].stop == unset) return false;
  }
  return false;
}

/// Collective. Throws the fault that a single rank would have met first.
void throw_first_fault(Collective& ranks, std::span<const Attempt> attempts,
                       const ShareReader& reader) {
  std::optional<std::tuple<int64_t, int64_t, int>> first;
  // The line on which the rank before stopped; `unset` if it failed first.
  int64_t line_before = unset;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const Attempt& attempt = attempts[rank];
    if (began_wrongly(attempts, rank)) line_before = unset;
    if (attempt.failed_file != unset && (attempt.fails_from_start == 0 || line_before != unset)) {
      const int64_t line = attempt.failed_line + (attempt.fails_from_start != 0 ? line_before : 0);
      const std::tuple fault{attempt.failed_file, line, rank};
      if (!first || fault < *first) first = fault;
    }
    if (attempt.stop == unset) {
      line_before = unset;
    } else if (attempt.is_middle == 0) {
      line_before = attempt.stop_line;
    } else if (line_before != unset) {
      line_before += attempt.stop_line;
    }
  }
  if (!first) return;
  agree(ranks, [&] {
    const auto [file, line, rank] = *first;
    if (rank != ranks.rank()) return;
    throw Error(fmt::format("{}{}: {}", reader.name, line == unset ? "" : fmt::format(":{}", line),
                            reader.cause));
  });
}

/// The pieces that `split` makes of a file have its header in the first alone.
void check_columns_agree(std::span<const Attempt> attempts, const std::vector<InputFile>& files) {
  const auto first_file = [&](int64_t Attempt::*which) {
    const auto found =
        std::ranges::find_if(attempts, [&](const Attempt& one) { return one.*which != unset; });
    return found == attempts.end() ? unset : (*found).*which;
  };
  const int64_t timed = first_file(&Attempt::timed_file);
  const int64_t untimed = first_file(&Attempt::untimed_file);
  if (timed != unset && untimed != unset) {
    throw Error(fmt::format("{}: no times, though those of {} give the order; add them, or pass {}",
                            files[untimed].path.string(), files[timed].path.string(),
                            option("time_column", "none")));
  }
  const int64_t positional = first_file(&Attempt::positional_file);
  const int64_t reordered = first_file(&Attempt::reordered_file);
  if (positional == unset || reordered == unset) return;
  throw Error(fmt::format(
      "{}: no header, though the header of {} gives the columns another "
      "meaning; add one, or pass {} with positions",
      files[positional].path.string(), files[reordered].path.string(), option("columns")));
}

}  // namespace

void share_first_description(Collective& ranks, Description& description) {
  auto& [form, example, unused_times] = description;
  const int64_t first =
      reduce(ranks, form.empty() ? ranks.size() - 1 : ranks.rank(), Reduction::min);
  for (std::string* words : {&form, &example, &unused_times})
    share_from(ranks, *words, static_cast<int>(first));
}

ParsedShare parse_share(Collective& ranks, const std::vector<InputFile>& files,
                        const ReadOptions& options, Log& log) {
  std::vector<int64_t> sizes;
  std::ranges::transform(files, std::back_inserter(sizes), &InputFile::bytes);
  std::vector<FilePart> parts = parts_of(ranks, sizes, options.grain_bytes);

  std::optional<ShareReader> reader;
  for (bool must_read = true;;) {
    if (must_read) reader.emplace(files, options).read(parts, ranks.size(), log);
    const auto attempts = gather_all(ranks, std::vector{reader->attempt}).values;
    if (!needs_another_attempt(attempts)) {
      throw_first_fault(ranks, attempts, *reader);
      check_columns_agree(attempts, files);
      break;
    }
    must_read = began_wrongly(attempts, ranks.rank());
    if (must_read) parts.front().known_start = attempts[ranks.rank() - 1].stop;
  }
  share_first_description(ranks, reader->share.first_file);
  return std::move(reader->share);
}

}  // namespace ratesynth::input
