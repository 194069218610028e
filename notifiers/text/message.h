#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regressbot::notifiers {

// A piece of one line. Its text is valid UTF-8 without control characters, and is never markup.
struct Span {
  enum class Type : uint8_t { words, name, link };

  Type type = Type::words;
  std::string text;
  std::string url;  // http or https, with nothing in it that could end a link
};

class Line {
 public:
  // Each takes any bytes, and cuts what is too long to read.
  Line& words(std::string_view text);
  Line& name(std::string_view text);

  // Adds nothing unless `url` is a web address of a sane length. Links in a row are set apart.
  Line& link(std::string_view label, std::string_view url);

  Line& add(const Line& other);

  Line without_links() const;

  // Cuts every span to at most that size, and drops links with longer addresses.
  void shorten_spans(size_t max_bytes);

  const std::vector<Span>& spans() const { return spans_; }
  bool empty() const { return spans_.empty(); }

 private:
  std::vector<Span> spans_;
};

enum class Tone : uint8_t { none, bad, warning, good, neutral };

// "🔴 " and its like; empty for none. The heading always says the same in words.
std::string_view symbol_of(Tone tone);

// What is said of one alert, in this order.
struct Section {
  Tone tone = Tone::none;
  Line heading;
  std::vector<Line> facts;
  std::vector<Line> items;  // a list
  std::string excerpt;      // lines to show as they are
  std::vector<Line> closing;
  std::optional<Span> link;  // the one of `closing` that `brief` keeps

  // Only the heading and the link.
  Section brief() const;

  bool is_brief() const { return facts.empty() && items.empty() && excerpt.empty() && closing.empty(); }
};

// The one message that every chat shows in its own markup.
struct Message {
  Line intro;  // may be empty
  std::vector<Section> sections;
  std::vector<std::string> mentions;  // from the config
  std::string dashboard;

  // One line of plain text for a notification.
  std::string headline() const;
};

// A service's limits, in the units of `measure`.
struct Room {
  size_t section = 0;  // at most half of `total`
  size_t total = 0;
  std::function<size_t(const Section&)> measure;
};

// The message as sections that fit. The last alerts lose their details first, then give way to a count.
std::vector<Section> fit_message(const Message& message, const Room& room);

}  // namespace regressbot::notifiers
