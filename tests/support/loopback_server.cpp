#include "tests/support/loopback_server.h"

#include <array>
#include <future>
#include <optional>
#include <stdexcept>

#include <fmt/core.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/text.h"
#include "core/url.h"

namespace regressbot::testing {
namespace {

bool wait_until_ready(int socket, short events, const std::stop_token& stop) {
  pollfd watched{.fd = socket, .events = events};
  while (!stop.stop_requested()) {
    if (poll(&watched, 1, 10) > 0) {
      return true;
    }
  }
  return false;
}

bool receive_more(int socket, std::string& bytes, const std::stop_token& stop) {
  std::array<char, 65536> buffer{};
  const ssize_t size = wait_until_ready(socket, POLLIN, stop) ? recv(socket, buffer.data(), buffer.size(), 0) : 0;
  bytes.append(buffer.data(), std::max<ssize_t>(size, 0));
  return size > 0;
}

bool send_all(int socket, std::string_view bytes, const std::stop_token& stop) {
  while (!bytes.empty() && wait_until_ready(socket, POLLOUT, stop)) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent <= 0) {
      return false;
    }
    bytes.remove_prefix(sent);
  }
  return bytes.empty();
}

std::optional<Received> receive_request(int socket, const std::stop_token& stop) {
  std::string bytes;
  while (!contains(bytes, "\r\n\r\n")) {
    if (!receive_more(socket, bytes, stop)) {
      return std::nullopt;
    }
  }
  const size_t head_size = bytes.find("\r\n\r\n");
  const std::vector<std::string_view> lines = split(std::string_view(bytes).substr(0, head_size), '\n');
  const std::vector<std::string_view> words = split(lines.front(), ' ');
  const std::string target(words.at(1));
  const size_t mark = target.find('?');
  Received request{.method = std::string(words[0]),
                   .path = target.substr(0, mark),
                   .query = mark == std::string::npos ? "" : target.substr(mark + 1),
                   .body = bytes.substr(head_size + 4)};
  for (const std::string_view line : std::span(lines).subspan(1)) {
    request.headers.emplace_back(line.substr(0, line.find(':')), trim(line.substr(line.find(':') + 1)));
  }
  const auto size = static_cast<size_t>(parse_integer(request.header("Content-Length")).value_or(0));
  while (request.body.size() < size) {
    if (!receive_more(socket, request.body, stop)) {
      return std::nullopt;
    }
  }
  return request;
}

void send_answer(int socket, const Answer& answer, const std::stop_token& stop) {
  std::string head = fmt::format("HTTP/1.1 {} Status\r\nConnection: close\r\n", answer.status);
  for (const auto& [name, value] : answer.headers) {
    head += fmt::format("{}: {}\r\n", name, value);
  }
  if (answer.fault == Fault::hang) {
    std::string ignored;
    receive_more(socket, ignored, stop);
  } else if (answer.fault == Fault::reset) {
    const linger at_once{.l_onoff = 1, .l_linger = 0};
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  } else if (answer.fault == Fault::drip || answer.fault == Fault::endless) {
    const std::string piece(answer.fault == Fault::drip ? 1 : 65536, ' ');
    for (bool open = send_all(socket, head + "\r\n" + answer.body, stop); open; open = send_all(socket, piece, stop)) {
      SystemClock().sleep_for(Duration(answer.fault == Fault::drip ? 50 : 0), stop);
    }
  } else {
    const size_t sent = answer.fault == Fault::cut_off ? answer.body.size() / 2 : answer.body.size();
    send_all(socket,
             fmt::format("{}Content-Length: {}\r\n\r\n{}", head, answer.body.size(), answer.body.substr(0, sent)),
             stop);
  }
}

}  // namespace

std::string Received::parameter(std::string_view name) const {
  for (const std::string_view pair : split(query, '&')) {
    const size_t equals = pair.find('=');
    if (equals != std::string_view::npos && pair.substr(0, equals) == name) {
      return percent_decode(replace_all(pair.substr(equals + 1), "+", " "));
    }
  }
  return "";
}

LoopbackServer::LoopbackServer(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, 512) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::jthread([this](const std::stop_token& stop) { accept_connections(stop); });
}

LoopbackServer::~LoopbackServer() {
  acceptor_ = {};
  close(listener_);
}

std::string LoopbackServer::url(std::string_view path) const {
  return fmt::format("http://127.0.0.1:{}{}", port_, path);
}

std::vector<Received> LoopbackServer::requests() const {
  const auto paused = pause();
  return requests_;
}

void LoopbackServer::accept_connections(const std::stop_token& stop) {
  std::list<std::future<void>> serving;
  while (wait_until_ready(listener_, POLLIN, stop)) {
    const int connection = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    serving.remove_if([](const std::future<void>& f) { return f.wait_for(Duration(0)) == std::future_status::ready; });
    serving.push_back(std::async(std::launch::async, [this, connection, stop] { serve(connection, stop); }));
  }
}

void LoopbackServer::serve(int connection, const std::stop_token& stop) {
  if (const std::optional<Received> request = receive_request(connection, stop)) {
    Answer answer;
    try {
      const auto paused = pause();
      requests_.push_back(*request);
      answer = handler_(*request);
    } catch (const std::exception& error) {
      answer = {.status = 500, .body = fmt::format("the stand-in threw: {}", error.what())};
    }
    send_answer(connection, answer, stop);
  }
  close(connection);
}

}  // namespace regressbot::testing
