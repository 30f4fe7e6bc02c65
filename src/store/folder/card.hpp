#pragma once

#include "ratesynth/store/manifest.hpp"

// A dataset's README.md. Its last line is a checksum of the others, which tells a card that may be
// replaced from a file that someone wrote or edited.
namespace ratesynth::store {

/// Whether the card's name is taken by something else, which is then never touched.
bool has_foreign_readme(const std::filesystem::path& folder);

void remove_card(const std::filesystem::path& folder);

/// Does nothing if the folder has a foreign file of that name.
void write_card(const std::filesystem::path& folder, const Manifest& manifest,
                const std::filesystem::path& scratch);

}  // namespace ratesynth::store
