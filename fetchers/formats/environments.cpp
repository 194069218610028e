#include "fetchers/formats/environments.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "core/crypto.h"
#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/job_variants.h"

namespace regressbot::formats {
namespace {

// The pages of one target overlap when they are saved twice, and are joined in their own way.
bool is_result_page(const FileReport& file) { return file.report.format == "page" || file.report.format == "table"; }

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

struct Listing {
  uint64_t test = 0;
  const Case* record = nullptr;
  uint32_t file = 0;
  uint32_t file_size = 0;
};

// In order of test, then of result, then from the largest file.
std::vector<Listing> list_records(std::span<const FileReport> files) {
  std::vector<Listing> listings;
  for (uint32_t file = 0; file < files.size(); ++file) {
    const auto size = static_cast<uint32_t>(count_cases(files[file].report));
    for (const Target& target : files[file].report.targets) {
      const uint64_t parent = stable_hash(target.name) ^ (3 * stable_hash(target.variant));
      for (const Case& record : target.cases) {
        listings.push_back({5 * parent + stable_hash(record.name), &record, file, size});
      }
    }
  }
  std::ranges::sort(listings, [](const Listing& a, const Listing& b) {
    return a.test != b.test ? a.test < b.test
                            : std::tie(a.record->status, a.record->seconds, b.file_size, a.file) <
                                  std::tie(b.record->status, b.record->seconds, a.file_size, b.file);
  });
  return listings;
}

// For each file, whether all its tests failed in a larger one, or all its records are in one beside or above it.
std::vector<bool> find_later_tries(std::span<const FileReport> files) {
  const std::vector<Listing> listings = list_records(files);
  std::vector<size_t> rerun(files.size());
  std::vector<size_t> copied(files.size());
  for (auto first = listings.begin(); first != listings.end();) {
    const auto end = std::find_if(first, listings.end(), [&](const Listing& each) { return each.test != first->test; });
    uint32_t largest_that_failed = 0;
    for (const Listing& each : std::span(first, end)) {
      largest_that_failed = std::max(largest_that_failed, each.record->status == Status::failed ? each.file_size : 0);
    }
    for (auto each = first; each != end; ++each) {
      const auto is_its_original = [&](const Listing& other) {
        return other.file != each->file && other.record->status == each->record->status &&
               other.record->seconds == each->record->seconds && other.file_size >= each->file_size &&
               folder_of(files[each->file].path).starts_with(folder_of(files[other.file].path));
      };
      constexpr ptrdiff_t most_compared = 64;
      rerun[each->file] += each->file_size < largest_that_failed ? 1 : 0;
      copied[each->file] += std::any_of(each - std::min(each - first, most_compared), each, is_its_original) ? 1 : 0;
    }
    first = end;
  }
  std::vector<bool> is_later;
  for (size_t file = 0; file < files.size(); ++file) {
    const size_t size = count_cases(files[file].report);
    is_later.push_back(size > 0 && std::max(rerun[file], copied[file]) == size);
  }
  return is_later;
}

struct PlacedTarget {
  Target* target = nullptr;
  std::vector<std::string> places;  // outermost first
  bool is_later_try = false;
  std::string variant;
};

// A device stands in for the file, which is named after it and after much else.
std::vector<std::string> places_of(const std::string& path, const Target& target) {
  std::vector<std::string> places;
  for (const std::string_view folder : split(folder_of(path), '/')) {
    if (!folder.empty() && folder != "." && folder != "..") {
      places.push_back(to_valid_utf8(folder));
    }
  }
  places.push_back(!target.device.empty() ? target.device : name_from_location(path));
  return places;
}

// "linux-1841" and "windows-1841" end in the number of the run, which would make new variants each time.
void drop_run_number(std::span<JobTarget> jobs) {
  static const Pattern number(R"([-_ #.]\d{3,}$)");
  const std::optional<std::string> ending = jobs.empty() ? std::nullopt : number.capture(jobs.front().job);
  if (ending && std::ranges::all_of(jobs, [&](const JobTarget& each) { return each.job.ends_with(*ending); })) {
    for (JobTarget& each : jobs) {
      each.job.resize(each.job.size() - ending->size());
    }
  }
}

// `targets` have the same places up to `depth`.
void split_by_place(const std::vector<PlacedTarget*>& targets, size_t depth) {
  std::map<std::string_view, std::vector<PlacedTarget*>> by_place;
  for (PlacedTarget* each : targets) {
    if (depth < each->places.size()) {
      by_place[each->places[depth]].push_back(each);
    }
  }
  std::vector<JobTarget> jobs;
  std::vector<std::string_view> place_of_job;
  for (const auto& [place, members] : by_place) {
    for (const PlacedTarget* each : members) {
      if (!each->is_later_try && by_place.size() > 1) {
        jobs.push_back({.target = each->target, .job = std::string(place)});
        place_of_job.push_back(place);
      }
    }
  }
  drop_run_number(jobs);
  const std::vector<std::string> variants = find_job_variants(jobs, {});
  std::map<std::string_view, std::string> variant_of_place;
  for (size_t i = 0; i < jobs.size(); ++i) {
    variant_of_place[place_of_job[i]] = variants[i];
  }
  for (const auto& [place, members] : by_place) {
    for (PlacedTarget* each : members) {
      each->variant = join_variants(each->variant, variant_of_place[place]);
    }
    split_by_place(members, depth + 1);
  }
}

void set_variants(std::vector<PlacedTarget>& targets) {
  std::vector<PlacedTarget*> all;
  std::ranges::transform(targets, std::back_inserter(all), [](PlacedTarget& each) { return &each; });
  split_by_place(all, 0);
  std::map<std::string, std::vector<std::string>> possible_variants;
  for (PlacedTarget& each : targets) {
    add_job_variant(*each.target, each.variant);
    each.target->device.clear();
    for (const std::string& place : each.places) {
      const auto [known, is_new] = possible_variants.try_emplace(place);
      if (is_new) {
        known->second = possible_variants_of(place);
      }
      std::ranges::copy(known->second, std::back_inserter(each.target->places));
    }
  }
}

}  // namespace

std::vector<Report> tell_environments_apart(std::vector<FileReport> files) {
  const std::vector<bool> is_later = files.size() > 1 ? find_later_tries(files) : std::vector<bool>(files.size());
  std::vector<PlacedTarget> targets;
  for (size_t i = 0; i < files.size(); ++i) {
    for (Target& target : is_result_page(files[i]) ? std::span<Target>() : files[i].report.targets) {
      if (!files[i].path.empty() || !target.device.empty()) {
        targets.push_back({&target, places_of(files[i].path, target), is_later[i]});
      }
      for (Case& record : is_later[i] ? target.cases : std::span<Case>()) {
        record.retry = true;
      }
    }
  }
  set_variants(targets);
  std::vector<Report> reports;
  for (const bool later : {false, true}) {
    for (size_t i = 0; i < files.size(); ++i) {
      if (is_later[i] == later) {
        reports.push_back(std::move(files[i].report));
      }
    }
  }
  return reports;
}

}  // namespace regressbot::formats
