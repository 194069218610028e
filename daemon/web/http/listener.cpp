#include "daemon/web/http/listener.h"

#include <array>
#include <optional>
#include <system_error>

#include <arpa/inet.h>
#include <microhttpd.h>
#include <poll.h>
#include <unistd.h>

#include "core/text.h"
#include "daemon/web/http/deadlines.h"

namespace regressbot::web {
namespace {

constexpr unsigned most_connections = 256;
constexpr size_t connection_memory = size_t{128} << 10;  // bounds a request's headers, and sets the size of a read

// Opened here because libmicrohttpd would not say why it failed. Puts the port that it got in `address`.
int open_listening_socket(Address& address) {
  sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(address.port)};
  sockaddr_in6 ipv6{.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
  const bool is_ipv6 = address.is_ipv6();
  auto* const name = is_ipv6 ? reinterpret_cast<sockaddr*>(&ipv6) : reinterpret_cast<sockaddr*>(&ipv4);
  socklen_t size = is_ipv6 ? sizeof ipv6 : sizeof ipv4;
  inet_pton(name->sa_family, address.host.c_str(), is_ipv6 ? static_cast<void*>(&ipv6.sin6_addr) : &ipv4.sin_addr);
  const int listening = socket(name->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int on = 1;
  if (listening < 0 || setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listening, name, size) != 0 || listen(listening, SOMAXCONN) != 0 ||
      getsockname(listening, name, &size) != 0) {
    const int cause = errno;
    close(listening);
    throw std::system_error(cause, std::generic_category());
  }
  address.port = ntohs(is_ipv6 ? ipv6.sin6_port : ipv4.sin_port);
  return listening;
}

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

HttpHeaders values_of(MHD_Connection* connection, MHD_ValueKind kind) {
  HttpHeaders values;
  const auto add = [](void* list, MHD_ValueKind, const char* name, const char* value) {
    static_cast<HttpHeaders*>(list)->emplace_back(name, value == nullptr ? "" : value);
    return MHD_YES;
  };
  MHD_get_connection_values(connection, kind, add, &values);
  return values;
}

// Closing a socket with unread bytes resets it, and a client that is still sending would never see our answer.
void discard_until_closed(int socket) {
  shutdown(socket, SHUT_WR);
  std::array<char, size_t{64} << 10> ignored{};
  pollfd wanted{.fd = socket, .events = POLLIN};
  while (poll(&wanted, 1, -1) > 0 && recv(socket, ignored.data(), ignored.size(), 0) > 0) {
  }
}

// One request on its way in.
struct Arrival {
  Request request;
  BodyLimit limit;
  std::optional<Response> refusal;  // found while the body arrives, when nothing can be sent yet
  bool body_is_unread = false;
};

}  // namespace

class Listener::Daemon {
 public:
  Daemon(int listening, const Router& router, const Clock& clock) : router_(router), deadlines_(clock) {
    daemon_ = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, nullptr, nullptr, on_progress,
        this, MHD_OPTION_LISTEN_SOCKET, listening, MHD_OPTION_CONNECTION_LIMIT, most_connections,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_memory, MHD_OPTION_NOTIFY_CONNECTION, on_connection, this,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, this, MHD_OPTION_NOTIFY_COMPLETED, on_end, this, MHD_OPTION_END);
    if (daemon_ == nullptr) {
      throw std::system_error(errno, std::generic_category());
    }
  }
  ~Daemon() { MHD_stop_daemon(daemon_); }
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

 private:
  static void on_connection(void* self, MHD_Connection* connection, void** /*state*/,
                            MHD_ConnectionNotificationCode code) {
    Deadlines& deadlines = static_cast<Daemon*>(self)->deadlines_;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
      deadlines.start(socket_of(connection));
    } else {
      deadlines.cancel(socket_of(connection));
    }
  }

  // Only here is the path still as it was sent, so that an encoded slash in a source's name is not a separator.
  static void* on_request_line(void* /*self*/, const char* target, MHD_Connection* /*connection*/) {
    auto arrival = std::make_unique<Arrival>();
    const std::string_view text = target == nullptr ? "" : target;
    const size_t mark = text.find('?');
    arrival->request.path = text.substr(0, mark);
    arrival->request.raw_query = mark == std::string_view::npos ? "" : text.substr(mark + 1);
    arrival->request.query = Fields(arrival->request.raw_query);
    return arrival.release();
  }

  // Called when the headers are in, then for each piece of the body, then once with none.
  static MHD_Result on_progress(void* self, MHD_Connection* connection, const char* /*path*/, const char* method,
                                const char* /*version*/, const char* piece, size_t* piece_size, void** state) {
    Daemon& daemon = *static_cast<Daemon*>(self);
    Arrival& arrival = *static_cast<Arrival*>(*state);
    if (arrival.request.method.empty()) {
      arrival.request.method = method;
      arrival.request.headers = values_of(connection, MHD_HEADER_KIND);
      arrival.request.cookies = values_of(connection, MHD_COOKIE_KIND);
      return daemon.take_head(connection, arrival);
    }
    if (*piece_size > 0) {
      daemon.take_piece(connection, arrival, {piece, std::exchange(*piece_size, 0)});
      return MHD_YES;
    }
    daemon.deadlines_.cancel(socket_of(connection));
    return daemon.send(connection, arrival.refusal ? *arrival.refusal : daemon.router_.answer(arrival.request));
  }

  static void on_end(void* self, MHD_Connection* connection, void** state, MHD_RequestTerminationCode code) {
    const std::unique_ptr<Arrival> arrival(static_cast<Arrival*>(std::exchange(*state, nullptr)));
    if (code == MHD_REQUEST_TERMINATED_COMPLETED_OK) {
      static_cast<Daemon*>(self)->deadlines_.start(socket_of(connection));
      if (arrival && arrival->body_is_unread) {
        discard_until_closed(socket_of(connection));
      }
    }
  }

  MHD_Result take_head(MHD_Connection* connection, Arrival& arrival) {
    Request& request = arrival.request;
    deadlines_.start(socket_of(connection));
    const std::string length = request.header("Content-Length");
    if ((length.empty() || length == "0") && request.header("Transfer-Encoding").empty()) {
      return MHD_YES;
    }
    try {
      arrival.limit = router_.admit(request);
      arrival.limit.check(length.empty() ? 0 : static_cast<size_t>(parse_integer(length).value_or(INT64_MAX)));
      return MHD_YES;
    } catch (const std::exception& error) {
      arrival.body_is_unread = true;
      return send(connection, router_.explain(request, error));
    }
  }

  // After a refusal the rest is dropped, and earns the client no more time.
  void take_piece(MHD_Connection* connection, Arrival& arrival, std::string_view piece) {
    if (arrival.refusal) {
      return;
    }
    try {
      arrival.limit.check(arrival.request.body.size() + piece.size());
      arrival.request.body.append(piece);
      deadlines_.extend(socket_of(connection), piece.size());
    } catch (const std::exception& error) {
      arrival.refusal = router_.explain(arrival.request, error);
    }
  }

  MHD_Result send(MHD_Connection* connection, Response response) {
    deadlines_.start(socket_of(connection), response.body.size());
    const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> reply(
        MHD_create_response_from_buffer(response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY),
        MHD_destroy_response);
    if (!reply) {
      return MHD_NO;
    }
    for (const auto& [name, value] : response.headers) {
      MHD_add_response_header(reply.get(), name.c_str(), value.c_str());
    }
    if (!response.content_type.empty()) {
      MHD_add_response_header(reply.get(), "Content-Type", response.content_type.c_str());
    }
    return MHD_queue_response(connection, response.status, reply.get());
  }

  const Router& router_;
  Deadlines deadlines_;
  MHD_Daemon* daemon_ = nullptr;
};

Listener::Listener(const Address& address, const Router& router, const Clock& clock)
    : address_(address), daemon_(std::make_unique<Daemon>(open_listening_socket(address_), router, clock)) {}

Listener::~Listener() = default;

}  // namespace regressbot::web
