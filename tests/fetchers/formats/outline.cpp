#include "tests/fetchers/formats/outline.h"

#include <memory>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

namespace regressbot::testing {
namespace {

std::string message_part(const std::string& message) {
  return message.empty() ? "\n" : fmt::format(": {}\n", first_line(message));
}

std::string packed(const NamedFiles& files, int format, int filter) {
  std::string bytes;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  archive_write_set_format(writer.get(), format);
  archive_write_add_filter(writer.get(), filter);
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  const auto append = [](archive*, void* text, const void* block, size_t size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  REQUIRE(archive_write_open(writer.get(), &bytes, nullptr, append, nullptr) == ARCHIVE_OK);
  for (const auto& [name, content] : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
    REQUIRE(archive_write_header(writer.get(), entry.get()) == ARCHIVE_OK);
    archive_write_data(writer.get(), content.data(), content.size());
  }
  archive_write_close(writer.get());
  return bytes;
}

}  // namespace

std::string outline(const Report& report) {
  std::string text;
  for (const Target& target : report.targets) {
    text +=
        fmt::format("{}{} {}{}{}", target.name, target.variant.empty() ? "" : " [" + target.variant + "]",
                    to_string(status_of(target)), target.complete ? "" : " (incomplete)", message_part(target.message));
    for (const Case& record : target.cases) {
      text += fmt::format(" {} {}{}{}{}{}{}", record.name, to_string(record.status),
                          record.seconds ? fmt::format(" {:g}s", *record.seconds) : "",
                          record.shard ? fmt::format(" #{}", *record.shard) : "", record.cached ? " cached" : "",
                          record.retry ? " retry" : "", message_part(record.message));
    }
  }
  return text;
}

std::string untimed_outline(Report report) {
  for (Target& target : report.targets) {
    for (Case& record : target.cases) {
      record.seconds.reset();
    }
  }
  return outline(report);
}

std::string fixture(std::string_view name) { return contents_of(project_file("tests/fixtures") / name); }

std::string as_utf16(const std::string& text, bool big_endian) {
  std::string wide;
  for (const char16_t unit : std::filesystem::path(text).u16string()) {
    const std::string bytes{static_cast<char>(unit & 0xFF), static_cast<char>(unit >> 8)};
    wide.append(big_endian ? std::string(bytes.rbegin(), bytes.rend()) : bytes);
  }
  return wide;
}

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) {
    all += text;
  }
  return all;
}

std::string zip_of(const NamedFiles& files) { return packed(files, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE); }
std::string tar_of(const NamedFiles& files) { return packed(files, ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE); }
std::string gzip_of(const std::string& bytes) {
  return packed({{"data", bytes}}, ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP);
}

}  // namespace regressbot::testing
