#pragma once

#include "rules/indexing.h"

namespace regressbot::rules {

enum class Purpose : uint8_t { store, compare };

// Gives the run the ids of the source's catalog, to which new names are added, and settles its variants by what the
// source has had:
// - A target takes the variant that its places are known as.
// - A guessed variant counts only from the second time, or from the source's first run. Until then the target keeps its
//   former variant. So does one that is only to be compared and has a history under no other.
// - Its heirs are the ids that are new to the source and whose former test the source has.
void renumber(IndexedRun& run, const Catalog& from, Catalog& to, Purpose purpose = Purpose::store);

}  // namespace regressbot::rules
