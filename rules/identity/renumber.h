#pragma once

#include "rules/indexing.h"

namespace regressbot::rules {

// Gives the run the ids of the source's catalog, to which new names are added. A target takes the variant that its
// places are known as. Only the heirs that are new to the source and whose former test it has are left.
void renumber(IndexedRun& run, const Catalog& from, Catalog& to);

}  // namespace regressbot::rules
