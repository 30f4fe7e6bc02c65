// Shares the files among the ranks, so that they read what a single rank would and meet its fault.

#include <fstream>

#include "input/sources/sources.hpp"
#include "ratesynth/parquet/plugin.hpp"

namespace ratesynth::input {
namespace {

constexpr int64_t no_file = std::numeric_limits<int64_t>::max();

std::vector<FilePart> parts_of(const Collective& ranks, const std::vector<InputFile>& files,
                               int64_t grain_bytes) {
  const int64_t all_bytes = bytes_of(files);
  const int64_t readers = std::clamp<int64_t>(all_bytes / grain_bytes, 1, ranks.size());
  std::vector<FilePart> parts;
  if (ranks.rank() >= readers) return parts;
  Range share = even_share(all_bytes, readers, ranks.rank());
  for (uint32_t index = 0; index < files.size(); ++index) {
    const int64_t size = files[index].bytes;
    if (const Range bytes = overlap(share, {0, size}); !bytes.empty())
      parts.push_back({index, size, bytes});
    if (size == pipe_bytes && ranks.rank() == 0) parts.push_back({index});
    share = {share.begin - size, share.end - size};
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
  bool is_middle = false;
  /// The file, the offset that lines count from, and the line. The least is the first.
  std::array<int64_t, 3> fault{no_file, unset, unset};
};

/// Files of one kind, and of the next, do not make one table.
enum FileKind { untimed, timed, headerless, reordered, file_kinds };

struct ShareReader {
  void read(const std::vector<FilePart>& parts, int rank_count, Log& log) {
    int64_t total = 0;
    for (const FilePart& part : parts) total += part.bytes.size();
    int64_t done = 0;
    for (FilePart part : parts) {
      part.on_progress = [&](int64_t bytes) {
        log.progress((done + bytes) * rank_count, total * rank_count, "bytes");
      };
      try {
        read_file(files[part.file_index], part);
      } catch (const LineError& error) {
        attempt.fault = {part.file_index, part.start, error.line};
        cause = error.what();
      } catch (const Error& error) {
        if (files[part.file_index].folder_length > 0 && error.what() == empty_file) continue;
        attempt.fault = {part.file_index, unset, unset};
        cause = error.what();
      }
      if (part.start != unset) attempt.start = part.start;
      if (attempt.fault[0] != no_file) return;
      if (part.stop != unset) note_success(part);
      done += part.bytes.size();
    }
  }

  void read_file(const InputFile& file, FilePart& part) {
    name = file.path;
    part.dialect.constants = partitions_of(file);
    if (is_parquet(file))
      return read_table_part(*parquet::plugin().open_column_table(file.path), part, options, rows);
    auto source = open_bytes(file.path, options.member);
    if (!source->member().empty()) name += fmt::format("({})", source->member());
    read_text_part(std::move(source), part, options, rows);
  }

  void note_success(const FilePart& part) {
    if (part.bytes.end < part.file_bytes)
      attempt = {attempt.start, part.stop, part.stop_line, part.start != unset};
    const Dialect& dialect = part.dialect;
    if (rows.summary.first_file.form.empty())
      rows.summary.first_file = describe(name, dialect, options.layout);
    const auto note = [&](FileKind kind) {
      first_of_kind[kind] = std::min<int64_t>(first_of_kind[kind], part.file_index);
    };
    note(dialect.time_column == no_column ? untimed : timed);
    // The pieces that `split` makes of a file have its header in the first alone.
    if (options.layout == Layout::adjacency || !options.columns.empty()) return;
    const bool is_usual =
        options.layout == Layout::triples && dialect.user_column == 0 && dialect.item_column == 1 &&
        (dialect.rating_column == 2 || dialect.rating_column >= dialect.most_fields);
    if (dialect.header.empty() || !is_usual) note(dialect.header.empty() ? headerless : reordered);
  }

  /// Collective.
  void check_kinds_agree(Collective& ranks) {
    ranks.allreduce(first_of_kind, Reduction::min);
    const auto has = [&](FileKind kind) { return first_of_kind[kind] != no_file; };
    const auto path = [&](FileKind kind) { return files[first_of_kind[kind]].path; };
    if (has(untimed) && has(timed)) {
      fail("{}: no times, though those of {} give the order; add them, or pass {}", path(untimed),
           path(timed), option("time_column", "none"));
    }
    if (has(headerless) && has(reordered)) {
      fail(
          "{}: no header, though the header of {} gives the columns another meaning; add one, or "
          "pass {} with positions",
          path(headerless), path(reordered), option("columns"));
    }
  }

  const std::vector<InputFile>& files;
  const ReadOptions& options;
  ParsedRows rows{options};
  Attempt attempt = {};
  std::array<int64_t, file_kinds> first_of_kind{no_file, no_file, no_file, no_file};
  /// The file being read, as messages call it, and why that failed.
  std::string name = {};
  std::string cause = {};
};

/// Whether a rank began somewhere other than where the rank before it stopped.
bool began_wrongly(std::span<const Attempt> attempts, int rank) {
  return rank > 0 && attempts[rank].start != unset && attempts[rank - 1].stop != unset &&
         attempts[rank].start != attempts[rank - 1].stop;
}

/// Throws if this rank's fault is the first.
void throw_first_fault(std::span<const Attempt> attempts, int rank, const ShareReader& reader) {
  auto [file, start, line] = attempts[rank].fault;
  if (file == no_file ||
      &*std::ranges::min_element(attempts, {}, &Attempt::fault) != &attempts[rank])
    return;
  if (line == unset) fail("{}: {}", reader.name, reader.cause);
  for (bool counts_from_start = start != unset; counts_from_start;) {
    line += attempts[--rank].stop_line;
    counts_from_start = attempts[rank].is_middle;
  }
  fail("{}:{}: {}", reader.name, line, reader.cause);
}

}  // namespace

ParsedRows read_share(Collective& ranks, const std::vector<InputFile>& files,
                      const ReadOptions& options, Log& log) {
  std::vector<FilePart> parts = parts_of(ranks, files, options.grain_bytes);
  std::optional<ShareReader> reader;
  Buffer<Attempt> attempts;
  // A wrong start comes before any fault, which it may have caused.
  for (bool must_read = true; reduce(ranks, must_read ? 1 : 0) > 0;) {
    if (must_read) reader.emplace(ShareReader{files, options}).read(parts, ranks.size(), log);
    attempts = gather_all(ranks, std::vector{reader->attempt}).values;
    must_read = began_wrongly(attempts, ranks.rank());
    if (must_read) parts.front().start = attempts[ranks.rank() - 1].stop;
  }
  agree(ranks, [&] { throw_first_fault(attempts, ranks.rank(), *reader); });
  reader->check_kinds_agree(ranks);
  return std::move(reader->rows);
}

}  // namespace ratesynth::input
