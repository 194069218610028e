#include "fetchers/formats/environments.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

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

// In order of test, then from the largest file.
std::vector<Listing> list_records(std::span<const FileReport> files) {
  std::vector<Listing> listings;
  for (uint32_t file = 0; file < files.size(); ++file) {
    const auto size = static_cast<uint32_t>(count_cases(files[file].report));
    for (const Target& target : files[file].report.targets) {
      const uint64_t parent = target_hash(target);
      for (const Case& record : target.cases) {
        listings.push_back({test_hash(parent, record), &record, file, size});
      }
    }
  }
  std::ranges::sort(listings, [](const Listing& a, const Listing& b) {
    return std::tie(a.test, b.file_size, a.file) < std::tie(b.test, a.file_size, b.file);
  });
  return listings;
}

bool is_beside_or_above(const FileReport& file, const FileReport& other) {
  return folder_of(other.path).starts_with(folder_of(file.path));
}

// For each file, whether it runs again what failed in another, or is a part of a larger one that sums up several.
std::vector<bool> find_later_tries(std::span<const FileReport> files) {
  constexpr size_t most_compared = 64;
  const std::vector<Listing> listings = list_records(files);
  std::vector<bool> is_called_rerun;
  std::ranges::transform(files, std::back_inserter(is_called_rerun),
                         [](const FileReport& file) { return follows_a_failure(file.path); });
  struct Counts {
    size_t rerun = 0;
    size_t copied = 0;
    bool has_time = false;  // times of 0 are the same by chance
  };
  std::vector<Counts> counts(files.size());
  for (auto first = listings.begin(); first != listings.end();) {
    const auto end = std::find_if(first, listings.end(), [&](const Listing& each) { return each.test != first->test; });
    const std::span<const Listing> others = std::span(first, end).first(std::min<size_t>(end - first, most_compared));
    for (const Listing& each : std::span(first, end)) {
      // An environment that lacks a few tests is nearly as large as the one in which they all failed.
      const auto is_first_try = [&](const Listing& other) {
        return other.file != each.file && other.record->status == Status::failed &&
               (is_called_rerun[each.file]
                    ? !is_called_rerun[other.file] || other.file < each.file
                    : other.file_size >= 2 * each.file_size && is_beside_or_above(files[other.file], files[each.file]));
      };
      const auto is_original = [&](const Listing& other) {
        return other.file_size > each.file_size && other.record->status == each.record->status &&
               other.record->seconds == each.record->seconds && is_beside_or_above(files[other.file], files[each.file]);
      };
      counts[each.file].rerun += std::ranges::any_of(others, is_first_try) ? 1 : 0;
      counts[each.file].copied += std::ranges::any_of(others, is_original) ? 1 : 0;
      counts[each.file].has_time = counts[each.file].has_time || each.record->seconds > 0;
    }
    first = end;
  }
  std::vector<bool> is_later;
  for (size_t file = 0; file < files.size(); ++file) {
    const size_t size = count_cases(files[file].report);
    is_later.push_back(size > 0 &&
                       (counts[file].rerun == size || (counts[file].copied == size && counts[file].has_time)));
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
std::vector<std::string> path_parts(const std::string& path, const std::string& device) {
  static const Pattern extension(R"(\.trx$)");
  std::vector<std::string> places;
  for (const std::string_view folder : split(folder_of(path), '/')) {
    if (!folder.empty() && folder != "." && folder != "..") {
      places.push_back(to_valid_utf8(folder));
    }
  }
  places.push_back(device.empty() ? name_from_location(extension.replace_all(path, "")) : device);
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
    each.target->is_variant_guessed = each.target->is_variant_guessed || !each.variant.empty();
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

std::vector<std::string> places_in(const std::string& path) {
  std::vector<std::string> places;
  for (const std::string& part : path_parts(path, "")) {
    std::ranges::move(possible_variants_of(part), std::back_inserter(places));
  }
  return places;
}

std::vector<Report> tell_environments_apart(std::vector<FileReport> files) {
  const std::vector<bool> is_later = files.size() > 1 ? find_later_tries(files) : std::vector<bool>(files.size());
  std::vector<PlacedTarget> targets;
  for (size_t i = 0; i < files.size(); ++i) {
    if (Report& report = files[i].report; report.format == "junit" && report.targets.empty() && files.size() > 1) {
      report.silent_files = {{places_in(files[i].path), printable(files[i].path) + ": holds no test results"}};
    }
    for (Target& target : is_result_page(files[i]) ? std::span<Target>() : files[i].report.targets) {
      if (!files[i].path.empty() || !target.device.empty()) {
        targets.push_back({&target, path_parts(files[i].path, target.device), is_later[i]});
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
