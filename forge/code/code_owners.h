#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace regressbot::forge {

// Where GitHub and GitLab look for the file. The first that exists counts.
inline constexpr std::array code_owners_paths{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS",
                                              ".gitlab/CODEOWNERS"};

// A CODEOWNERS file. The last rule that fits a path counts, in each of GitLab's sections. Lines that cannot be read
// are skipped, as those services do.
class CodeOwners {
 public:
  explicit CodeOwners(std::string_view text);

  // `path` is from the root of the repository. An empty one has the owners of everything.
  std::vector<std::string> owners_of(std::string_view path) const;

 private:
  struct Rule {
    std::vector<std::string> parts;  // a glob for each folder and the file; "**" is any number of folders
    std::vector<std::string> owners;
    bool excludes = false;
  };

  struct Section {
    std::string name;
    std::vector<Rule> rules;
  };

  static Rule read_rule(std::vector<std::string> words, const std::vector<std::string>& usual_owners);

  std::vector<Section> sections_;
};

}  // namespace regressbot::forge
