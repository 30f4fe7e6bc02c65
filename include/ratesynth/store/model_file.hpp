#pragma once

#include <filesystem>

#include "ratesynth/model/column_model.hpp"

namespace ratesynth::store {

/// Of a file that `read_model` accepts.
int64_t model_format_version(const std::filesystem::path& path);

/// Of the contents, not of the file.
uint64_t model_hash(const model::Model& model);

/// By its first bytes, so that HDF5 never sees a file that may be damaged.
bool looks_like_a_model(const std::filesystem::path& path);

/// Checks, before the work of fitting, that `path` can be written and holds nothing but a model.
/// Removes what killed fits left of it.
void check_model_target(const std::filesystem::path& path, bool overwrite);

/// Leaves an equal model as it is, and replaces anything else only with `overwrite`. The file is
/// confidential from its first byte.
void write_model(const std::filesystem::path& path, const model::Model& model, bool overwrite);

/// The model is checked against its hash and validated.
model::Model read_model(const std::filesystem::path& path, const model::Registry& registry);

/// Saves the state of a fit under a `key` that says what it is of.
void write_fields(const std::filesystem::path& path, const std::string& key,
                  std::span<const model::Field> fields);
/// False, with the fields as they were, unless the file exists and has this key.
bool read_fields(const std::filesystem::path& path, const std::string& key,
                 std::span<const model::Field> fields);
/// Of a user's items and ratings.
uint64_t checksum_of_row(const Interactions& rows, int64_t user);

}  // namespace ratesynth::store
