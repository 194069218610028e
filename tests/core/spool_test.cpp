#include "core/system/spool.h"

#include <cstdlib>
#include <filesystem>
#include <string>

#include "core/crypto.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {
namespace {

class ScopedTmpdir {
 public:
  explicit ScopedTmpdir(const std::filesystem::path& folder) { setenv("TMPDIR", folder.c_str(), 1); }
  ~ScopedTmpdir() { setenv("TMPDIR", before_.c_str(), 1); }

 private:
  std::filesystem::path before_ = std::filesystem::temp_directory_path();
};

TEST_CASE("a spool gives back what it was given and leaves no file, also where it can make none") {
  const Scratch folder;
  const std::string bytes = random_bytes(3 * Spool::bytes_in_memory);
  for (const char* temporary : {".", "absent"}) {
    const ScopedTmpdir tmpdir(folder / temporary);
    for (const size_t first : {size_t{0}, size_t{5}, Spool::bytes_in_memory, Spool::bytes_in_memory + 1}) {
      Spool spool;
      spool.append(bytes.substr(0, first));
      spool.append(bytes.substr(first));
      CHECK(std::filesystem::is_empty(folder.path()));
      const std::string start = spool.read_up_to(7);
      CHECK((start + spool.read_all() == bytes));
      CHECK(spool.read_all().empty());
    }
  }
}

}  // namespace
}  // namespace regressbot::testing
