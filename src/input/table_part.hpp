#pragma once

#include <cstdint>
#include <functional>

#include "input/file_part.hpp"
#include "ratesynth/core/column_table.hpp"

namespace ratesynth::input {

/// Like `read_part`, for a typed table. Its parts are spread over the file's bytes by their rows,
/// and those that start within `part.bytes` are read. A `LineError` counts rows.
void read_table_part(ColumnTable& table, const FilePart& part, const ReadOptions& options,
                     ParsedRows& rows, PartOutcome& outcome,
                     const std::function<void(int64_t)>& on_progress);

}  // namespace ratesynth::input
