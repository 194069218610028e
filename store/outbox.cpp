#include "store/outbox.h"

#include <algorithm>
#include <array>

#include "core/bytes.h"
#include "store/sql.h"

namespace regressbot::store {
namespace {

constexpr std::array<std::string_view, 3> event_type_names{"changes", "summary", "notice"};

std::string encode_changes(const std::vector<AlertChange>& changes) {
  ByteWriter writer;
  for (const AlertChange& change : changes) {
    writer.number(static_cast<uint64_t>(change.alert));
    writer.text(to_string(change.change));
  }
  return writer.take();
}

Event read_event(const Query& row) {
  Event event{
      .id = row.integer(0),
      .destination = row.text(1),
      .type = static_cast<Event::Type>(std::ranges::find(event_type_names, row.blob(2)) - event_type_names.begin()),
      .source = row.text(3),
      .run_id = row.text(4),
      .text = row.text(6),
      .created_at = row.time(7),
      .parked_reason = row.is_null(8) ? std::nullopt : std::optional(row.text(8))};
  for (ByteReader reader(row.blob(5)); !reader.at_end();) {
    event.changes.push_back({.alert = static_cast<AlertId>(reader.number()),
                             .change = parse_change(reader.text()).value_or(Change::updated)});
  }
  return event;
}

}  // namespace

void Outbox::add(const Event& event) {
  connection_.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)", event.destination,
                      event_type_names.at(static_cast<size_t>(event.type)), event.source, event.run_id,
                      Blob{encode_changes(event.changes)}, event.text, event.created_at);
}

std::vector<Event> Outbox::waiting(const std::string& destination) const {
  std::vector<Event> events;
  Query row = connection_.query("SELECT * FROM outbox WHERE destination = ? AND parked_reason IS NULL ORDER BY id",
                                destination);
  while (row.next()) {
    events.push_back(read_event(row));
  }
  return events;
}

void Outbox::remove(int64_t id) { connection_.execute("DELETE FROM outbox WHERE id = ?", id); }

}  // namespace regressbot::store
