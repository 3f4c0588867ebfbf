#include "ingest/sources/sql/sql_connection.hpp"

#include <array>
#include <utility>

#include <fmt/ranges.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "ingest/http_fetch.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/detached_call.hpp"
#include "ingest/sources/sql/sql_clients.hpp"

namespace freshet {
namespace {

/// How often a wait looks for a stop.
constexpr std::chrono::milliseconds sql_wait_step{50};

using sql_endpoints = result<std::vector<sql_endpoint>>;

sql_endpoints look_up_sql_host(const jdbc_host& host, bool link_local) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int problem = getaddrinfo(host.name.c_str(), nullptr, &hints, &first); problem != 0)
    return fail(errc::unavailable, "its name cannot be looked up: {}", gai_strerror(problem));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(first, freeaddrinfo);
  std::vector<sql_endpoint> found;
  for (const addrinfo* one = first; one != nullptr; one = one->ai_next) {
    if (!link_local && is_link_local(*one->ai_addr))
      return fail(errc::invalid_input,
                  "its address is link-local, which needs the server's --input-link-local");
    std::array<char, NI_MAXHOST> text{};
    if (getnameinfo(one->ai_addr, one->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0)
      found.push_back({.host = host, .address = text.data()});
  }
  return found;
}

sql_endpoints endpoints_of(const jdbc_host& host, const sql_connector& connector,
                           const std::stop_token& stop) {
  const sql_waiter waiter(stop, connector.connect_patience);
  TRY_SET(auto found, naming("its name cannot be looked up",
                             call_detached<sql_endpoints>(
                                 connector.connect_patience, stop,
                                 std::bind_front(look_up_sql_host, host, connector.link_local))));
  if (found)
    return *std::move(found);
  return std::unexpected(waiter.check().error());  // It was stopped, or its earlier deadline has passed too.
}

bool may_connect_later(const error& failure) {
  return failure.code == errc::unavailable || failure.code == errc::timeout;
}

result<sql_connection_ptr> connect_to_sql_host(const jdbc_host& host, const sql_connector& connector,
                                               const std::stop_token& stop) {
  TRY_SET(const auto endpoints, endpoints_of(host, connector, stop));
  const auto connect = connector.driver == jdbc_driver::postgresql ? connect_to_postgres : connect_to_mysql;
  result<sql_connection_ptr> made = fail(errc::unavailable, "it has no address");
  for (const sql_endpoint& endpoint : endpoints)
    if (made = connect(connector, endpoint, stop); made || !may_connect_later(made.error()))
      break;
  return made;
}

}  // namespace

void sql_waiter::allow(std::chrono::milliseconds patience) {
  patience_ = patience;
  deadline_ = std::chrono::steady_clock::now() + patience;
}

result<> sql_waiter::check() const {
  TRY(unless_reading_stopped(stop_));
  if (std::chrono::steady_clock::now() > deadline_)
    return fail(errc::timeout, "no answer came in {} ms: see connectTimeout and socketTimeout",
                patience_.count());
  return {};
}

result<> sql_waiter::await(int socket, bool reading) const {
  pollfd watched{.fd = socket, .events = static_cast<short>(reading ? POLLIN : POLLOUT)};
  do
    TRY(check());
  while (poll(&watched, 1, static_cast<int>(sql_wait_step.count())) <= 0);
  return {};
}

void keep_sql_socket_alive(int socket) {
  const auto set = [socket](int level, int name, int value) {
    setsockopt(socket, level, name, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
}

std::unexpected<error> refuse_rowless_statement() {
  return fail(errc::invalid_input, "the statement gives no set of rows: give a query, such as a SELECT");
}

result<sql_connection_ptr> connect_to_database(const sql_connector& connector, const std::stop_token& stop) {
  std::vector<std::string> reasons;
  errc code = errc::unavailable;
  for (const jdbc_host& host : connector.hosts) {
    result<sql_connection_ptr> made = connect_to_sql_host(host, connector, stop);
    if (made || made.error().code == errc::cancelled)
      return made;
    reasons.push_back(fmt::format("{}:{}: {}", host.bracketed(), host.port, made.error().message));
    code = may_connect_later(made.error()) ? code : made.error().code;
  }
  return fail(code, "cannot connect to {}", fmt::join(reasons, "; nor to "));
}

result<> each_sql_row(sql_connection& database, const std::string& sql, size_t columns,
                      const std::function<result<>(result_row)>& visit) {
  TRY_SET(const auto given, database.query(sql));
  if (given.size() != columns)
    return fail(errc::invalid_input, "{} gives {} columns, not {}", excerpt(sql), given.size(), columns);
  while (true) {
    TRY_SET(const auto row, database.next());
    if (!row)
      return {};
    TRY(visit(*row));
  }
}

}  // namespace freshet
