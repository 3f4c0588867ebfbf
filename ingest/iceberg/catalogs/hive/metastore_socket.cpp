#include "ingest/iceberg/catalogs/hive/metastore_socket.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

#include <poll.h>
#include <sys/socket.h>

#include "base/byte_buffer.hpp"
#include "ingest/iceberg/catalogs/catalog_web.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet::iceberg {
namespace {

constexpr int metastore_poll_ms = 50;

/// Passes if the call that set `errno` may just be made again.
result<> check_socket_errno() {
  if (errno == EAGAIN || errno == EINTR)
    return {};
  return fail(errc::unavailable, "the connection was lost: {}", std::generic_category().message(errno));
}

std::unexpected<error> metastore_answer_too_large() {
  return fail(errc::over_limit, "its answer has more than {} bytes", metastore_bytes_max);
}

}  // namespace

metastore_socket::metastore_socket(const input_settings& allowed, std::stop_token stop)
    : owner_(confined_connection(allowed)), stop_(std::move(stop)) {}

result<> metastore_socket::connect(const std::string& host_and_port) {
  TRY_SET(socket_, owner_.connect("http://" + host_and_port, stop_));
  return {};
}

void metastore_socket::allow(std::chrono::milliseconds patience) {
  patience_ = patience;
  deadline_ = std::chrono::steady_clock::now() + patience;
}

result<> metastore_socket::await(short event) const {
  pollfd wanted{.fd = socket_, .events = event, .revents = 0};
  while (!stop_.stop_requested()) {
    if (std::chrono::steady_clock::now() > deadline_)
      return fail(errc::timeout, "it did not answer in {} ms", patience_.count());
    if (poll(&wanted, 1, metastore_poll_ms) > 0)
      return {};
  }
  return reading_stopped();
}

result<> metastore_socket::send(std::string_view bytes) {
  while (!bytes.empty()) {
    TRY(await(POLLOUT));
    if (const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); sent >= 0)
      bytes.remove_prefix(sent);
    else
      TRY(check_socket_errno());
  }
  return {};
}

result<std::string> metastore_socket::receive_some(size_t count_max) {
  std::string bytes(count_max, '\0');
  ssize_t count = -1;
  while (count < 0) {
    TRY(await(POLLIN));
    count = recv(socket_, bytes.data(), bytes.size(), 0);
    if (count < 0)
      TRY(check_socket_errno());
  }
  if (count == 0 && received_ == 0)
    return fail(errc::unavailable,
                "it closed the connection without a word: check that it is up, and that "
                "hive.metastore.sasl.enabled is as it has it");
  if (count == 0)
    return fail(errc::unavailable, "it closed the connection before the end of its answer");
  received_ += count;
  if (received_ > metastore_bytes_max)
    return metastore_answer_too_large();
  bytes.resize(count);
  return bytes;
}

result<std::string> metastore_socket::receive(size_t count) {
  if (count > metastore_bytes_max)
    return metastore_answer_too_large();
  std::string bytes;
  while (bytes.size() < count) {
    TRY_SET(const std::string piece, receive_some(std::min<size_t>(count - bytes.size(), 65'536)));
    bytes += piece;
  }
  return bytes;
}

result<std::string> metastore_socket::receive_frame() {
  TRY_SET(const std::string length, receive(sizeof(uint32_t)));
  return receive(std::byteswap(load<uint32_t>(length.data())));
}

std::string framed(std::string_view bytes) {
  const uint32_t length = std::byteswap(static_cast<uint32_t>(bytes.size()));
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)).append(bytes);
}

}  // namespace freshet::iceberg
