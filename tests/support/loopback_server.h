#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/http.h"

namespace regressbot::testing {

struct Received {
  std::string method;
  std::string path;   // as sent, without the query
  std::string query;  // as sent
  HttpHeaders headers;
  std::string body;

  std::string header(std::string_view name) const { return header_value(headers, name); }
  std::string parameter(std::string_view name) const;  // decoded; "" if absent
};

enum class Fault {
  none,
  hang,     // says nothing
  drip,     // sends a body of one byte every 50 ms, without end
  reset,    // drops the connection without a reply
  cut_off,  // promises the whole body and sends half
  endless,  // sends a body as fast as it can, without end
};

struct Answer {
  int status = 200;
  std::string body;
  HttpHeaders headers;
  Fault fault = Fault::none;
};

// A real HTTP server on a free port of 127.0.0.1. It is written on plain sockets so that it can misbehave.
class LoopbackServer {
 public:
  using Handler = std::function<Answer(const Received&)>;

  // `handler` runs on the server's threads, one call at a time.
  explicit LoopbackServer(Handler handler);
  ~LoopbackServer();

  std::string url(std::string_view path = {}) const;
  int port() const { return port_; }
  std::vector<Received> requests() const;

  // Holds the handler off while a test reads or changes what it uses.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> pause() const { return std::unique_lock(mutex_); }

 private:
  void accept_connections(const std::stop_token& stop);
  void serve(int connection, const std::stop_token& stop);

  Handler handler_;
  mutable std::recursive_mutex mutex_;
  std::vector<Received> requests_;
  int listener_ = -1;
  int port_ = 0;
  std::jthread acceptor_;
};

}  // namespace regressbot::testing
