#include "fetchers/formats/collection.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/copies.h"
#include "fetchers/formats/document.h"
#include "fetchers/formats/environments.h"
#include "fetchers/formats/limit_errors.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/page/join.h"
#include "fetchers/formats/scan/byte_stream.h"
#include "fetchers/formats/testlogs.h"

namespace regressbot::formats {
namespace {

// Enough for a zip of tar.gz files that hold gzipped reports, twice over.
constexpr int most_layers = 8;

// Programs and documents that happen to be zips. Reports in them are somebody's test data.
bool is_packaged_software(std::string_view path) {
  static const Pattern extension(R"((?i)\.(jar|war|ear|aar|apk|ipa|whl|egg|nupkg|vsix|docx|xlsx|pptx|od[tsp])$)");
  return extension.found_in(path);
}

// What a test printed may be TAP or Go events, but its test.xml has the same results.
bool is_bazel_test_output(std::string_view path) {
  static const Pattern output(R"((^|/)(test\.log$|test_attempts/attempt_\d+\.(log$|outputs/)|test\.outputs/))");
  return output.found_in(path);
}

ByteStream within_size_limit(ByteStream bytes, const ReadOptions& options) {
  return watched(std::move(bytes), [&options, size = size_t{0}](std::string_view more) mutable {
    size += more.size();
    if (size > options.limits.report_size) {
      refuse_over(Limit::report_size, options.limits, options.name);
    }
  });
}

}  // namespace

Collection::Collection(ReadOptions options) : options_(std::move(options)) { check_format_name(options_.format); }

ReadOptions Collection::options_for(const std::string& path) const {
  ReadOptions options{
      .name = options_.name, .format = options_.format, .target = options_.target, .limits = options_.limits};
  if (path.empty()) {
    options.take_target = options_.take_target;
  } else {
    options.name = fmt::format("{}{}{}", options.name, options.name.ends_with('/') ? "" : "/", printable(path));
    // In a folder or archive, the file's name keeps a nameless target apart from those of the other files.
    options.target = options.target.empty() ? stable_name(name_from_location(path)) : options.target;
  }
  return options;
}

void Collection::read(Entry file, int layers) {
  const ReadOptions options = options_for(file.path);
  std::string head;
  fill(head, packing_mark_bytes, file.bytes);
  const Packing packing = packing_of(head);
  ByteStream bytes = rejoin(std::move(head), std::move(file.bytes));
  if (layers == 0) {
    bytes = within_size_limit(std::move(bytes), options);
  }
  if (packing == Packing::none) {
    Document document = read_document(std::move(bytes), file.size, options, tally_);
    found_.push_back({std::move(file.path), file.modified, std::move(document)});
    return;
  }
  if (file.size > options.limits.report_size) {
    refuse_over(Limit::report_size, options.limits, options.name);
  }
  if (layers == most_layers) {
    throw OverLimit(fmt::format("{}: archives are nested deeper than the limit of {}", options.name, most_layers));
  }
  visit_archive(bytes, packing, options, tally_, [&](Entry inner) {
    if (packing == Packing::compressed) {
      read({.path = file.path, .modified = file.modified, .bytes = std::move(inner.bytes)}, layers + 1);
    } else {
      inner.path = file.path.empty() ? inner.path : fmt::format("{}/{}", file.path, inner.path);
      read_or_note(std::move(inner), layers + 1);
    }
  });
}

void Collection::read_or_note(Entry file, int layers) {
  constexpr std::string_view test_log = "test.log";
  if (base_name(file.path) == test_log) {
    folders_with_test_log_.insert(file.path.substr(0, file.path.rfind(test_log)));
  }
  if (is_packaged_software(file.path) || is_bazel_test_output(file.path)) {
    return;
  }
  const std::string path = file.path;
  try {
    read(std::move(file), layers);
  } catch (const NotAReport&) {
    return;
  } catch (const OverLimit&) {
    throw;
  } catch (const InputError& error) {
    add_fault(error.what());
    silent_files_.push_back({places_in(path), error.what()});
  }
}

void Collection::read_whole(Entry file) {
  if (file.size > options_.limits.report_size) {
    refuse_over(Limit::report_size, options_.limits, options_.name);
  }
  read(std::move(file), 0);
}

void Collection::add(Entry file) {
  if (++tally_.files > options_.limits.archive_entries) {
    refuse_over(Limit::archive_entries, options_.limits, options_.name);
  }
  read_or_note(std::move(file), 0);
}

void Collection::add_fault(const std::string& message) { faults_.push_back(message); }

std::optional<Report> Collection::read_test_xml(const TestXmlOpener& open, const std::string& uri) {
  try {
    std::optional<Entry> file = open && uri.ends_with(".xml") ? open(uri) : std::nullopt;
    if (!file) {
      return std::nullopt;
    }
    const ReadOptions options{.name = printable(file->path), .format = "junit", .limits = options_.limits};
    return read_document(within_size_limit(std::move(file->bytes), options), file->size, options, tally_).report;
  } catch (const NotAReport&) {
    // Its error quotes the file, and an event file must not be a way to read whatever it names.
    return std::nullopt;
  } catch (const OverLimit&) {
    throw;
  } catch (const InputError& error) {
    add_fault(error.what());
    return std::nullopt;
  }
}

Report Collection::finish(const TestXmlOpener& open_test_xml) && {
  if (found_.empty() && faults_.empty()) {
    throw NotAReport(fmt::format("{}: no test report among its {}", options_.name, count_of(tally_.files, "file")));
  }
  if (found_.empty()) {
    throw InputError(faults_.front());
  }
  std::ranges::stable_sort(found_, natural_less, &FoundReport::path);
  join_bazel_files(found_,
                   {.root = options_.name,
                    .folders_with_test_log = folders_with_test_log_,
                    .read_elsewhere = [&](const std::string& uri) { return read_test_xml(open_test_xml, uri); }});
  std::vector<FileReport> files;
  for (FoundReport& found : found_) {
    const std::string variant = options_.variant_of && !found.path.empty() ? options_.variant_of(found.path) : "";
    for (Target& target : found.document.report.targets) {
      target.variant = join_variants(variant, target.variant);
      if (target.former_variant) {
        target.former_variant = join_variants(variant, *target.former_variant);
      }
    }
    files.push_back({std::move(found.path), std::move(found.document.report)});
  }
  Report report = join_without_copies(tell_environments_apart(std::move(files)));
  join_pages(report);
  report.complete = report.complete && faults_.empty();
  report.unread = faults_.empty() ? "" : faults_.front();
  std::ranges::move(silent_files_, std::back_inserter(report.silent_files));
  report.warnings.insert(report.warnings.begin(), faults_.begin(), faults_.end());
  return report;
}

}  // namespace regressbot::formats
