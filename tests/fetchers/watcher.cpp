#include "tests/fetchers/watcher.h"

#include <archive.h>
#include <archive_entry.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include "core/errors.h"
#include "tests/support/process.h"

namespace regressbot::testing {

std::unique_ptr<fetchers::Fetcher> Watcher::fetcher() {
  const config::Config config =
      config::parse_config("[[source]]\nname = 'ci'\n" + settings_, folder / "regressbot.toml");
  return fetchers::make_fetcher(config.sources.front(), {http_, clock, limits, wait_for_room});
}

std::string Watcher::told_by_program() const {
  folder.write("regressbot.toml", "[[source]]\nname = 'ci'\n" + settings_);
  const Ended ended = run_process({.arguments = {BUILT_PROGRAM, "run", "--once"}, .folder = folder.path()});
  CHECK_MESSAGE(ended.status == 0, ended.err);
  return ended.out;
}

std::string Watcher::poll() { return poll_with(*fetcher()); }

std::string Watcher::poll_with(fetchers::Fetcher& fetcher, const std::stop_token& stop) {
  runs.clear();
  error.clear();
  retry_after.reset();
  try {
    fetcher.poll(std::string(cursor), *this, stop);
  } catch (const UnavailableError& failure) {
    error = failure.what();
    retry_after = failure.retry_after();
  } catch (const InputError& failure) {
    error = failure.what();
  }
  std::vector<std::string> words;
  words.reserve(runs.size());
  for (const Run& run : runs) {
    words.push_back(fmt::format("{}{}{}{}{}", run.id.empty() ? "#" : run.id, run.historic ? "h" : "",
                                run.amends ? "a" : "", run.part.empty() ? "" : "+", run.breakage.empty() ? "" : "!"));
  }
  return join(words, " ");
}

std::string Watcher::last_results() const {
  std::vector<std::string> words;
  for (const Target& target : runs.at(runs.size() - 1).report.targets) {
    for (const Case& record : target.cases) {
      words.push_back(fmt::format("{}{}{}={}", target.variant, target.variant.empty() ? "" : ":", record.name,
                                  to_string(record.status)));
    }
  }
  return join(words, " ");
}

void Watcher::take(Run run, const std::string& new_cursor) {
  CHECK((!run.report.targets.empty() || !run.breakage.empty()));
  runs.push_back(std::move(run));
  cursor = new_cursor;
}

std::string junit_of(std::string_view letters, std::string_view suite) {
  std::string xml = fmt::format("<testsuite name='{}'>", suite);
  for (size_t i = 0; i < letters.size(); ++i) {
    xml += fmt::format("<testcase name='t{}'>{}</testcase>", i + 1, letters[i] == 'F' ? "<failure message='no'/>" : "");
  }
  return xml + "</testsuite>";
}

std::string page_of(std::string_view letters, int minute, std::string_view label) {
  std::string page = "Status\tTest\tStart time\tRun time\n";
  for (size_t i = 0; i < letters.size(); ++i) {
    page +=
        fmt::format("{}\tt{}\tJan 6, 11:{:02} AM\t1.400s\n", letters[i] == 'F' ? "Failed" : "Passed", i + 1, minute);
  }
  return label.empty()
             ? page
             : fmt::format("{}\n{} Target status: {}", page, label, contains(letters, "F") ? "Failed" : "Passed");
}

std::string zip_of(const std::map<std::string, std::string>& files) {
  std::string zip(size_t{1} << 16, '\0');
  size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_zip(writer);
  archive_write_open_memory(writer, zip.data(), zip.size(), &size);
  for (const auto& [name, bytes] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_write_header(writer, entry);
    archive_write_data(writer, bytes.data(), bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return zip.substr(0, size);
}

std::string service_account_of(const std::string& token_url) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_RSA_gen(2048), EVP_PKEY_free);
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_PrivateKey(pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  char* text = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(pem.get(), &text));
  return fmt::format(R"({{"client_email": "bot@acme.example", "private_key": "{}", "token_uri": "{}"}})",
                     replace_all({text, size}, "\n", "\\n"), token_url);
}

}  // namespace regressbot::testing
