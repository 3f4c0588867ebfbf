#include "http/server/connection.hpp"

#include <tuple>

#include <boost/asio/dispatch.hpp>

#include "http/errors.hpp"
#include "http/server/tls_identity.hpp"

namespace freshet::http {
connection::connection(tcp_socket socket, std::weak_ptr<event_loop> loop,
                       std::shared_ptr<server_state> server, std::shared_ptr<const router> routes)
    : socket_(std::move(socket)),
      timer_(socket_.get_executor()),
      loop_(std::move(loop)),
      server_(std::move(server)),
      routes_(std::move(routes)),
      over_limit_(++server_->connections > server_->limits.connections_max),
      reader_(server_->limits) {}

connection::~connection() {
  boost::system::error_code ignored;
  // The socket's own destructor would undo `reset_on_close`.
  std::ignore = socket_.close(ignored);
  report_hang_up();
  hold(0);
  --server_->connections;
}

void connection::start() {
  boost::system::error_code ignored;  // A socket that is broken already fails its first read.
  std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
  const tcp::endpoint local = socket_.local_endpoint(ignored);
  local_ = {.host = local.address().to_string(), .port = local.port(), .tls = server_->guards.tls != nullptr};
  client_host_ = socket_.remote_endpoint(ignored).address().to_string();
  const server_limits& limits = server_->limits;
  phase_ = local_.tls ? phase::greeting : phase::receiving;
  allow(local_.tls ? std::min(limits.handshake_timeout, limits.idle_timeout) : limits.idle_timeout);
  watch_deadline();
  if (over_limit_ && !local_.tls)
    refuse_for_crowding();
  read();
}

void connection::read() {
  if (reading_ || input_ended_ || phase_ == phase::closed)
    return;
  if (answering() && reader_.unread_bytes() > small_request_bytes_max)
    return;
  reading_ = true;
  socket_.async_read_some(boost::asio::buffer(input_),
                          [self = shared_from_this()](const boost::system::error_code& problem,
                                                      size_t bytes) { self->on_read(problem, bytes); });
}

void connection::on_read(const boost::system::error_code& problem, size_t bytes) {
  reading_ = false;
  if (problem == boost::asio::error::eof)
    on_input_end();
  else if (problem)
    close();
  else if (phase_ == phase::greeting || tls_)
    decrypt({input_.data(), bytes});
  else
    receive({input_.data(), bytes});
  read();
}

void connection::receive(std::string_view bytes) {
  if (phase_ >= phase::lingering)
    return;
  reader_.feed(bytes);
  if (phase_ == phase::receiving)
    parse();
}

void connection::decrypt(std::string_view bytes) {
  if (phase_ >= phase::lingering)
    return;
  if (!tls_ && !tls_session::starts_with(bytes.front())) {
    refuse(error_response(400, "this port speaks TLS: write https:// in place of http://"));
    return;
  }
  if (!tls_)
    tls_ = server_->guards.tls->new_session();
  std::string plain;
  const tls_session::input state = tls_->decrypt(bytes, plain);
  if (phase_ == phase::greeting) {
    if (byte_buffer reply = tls_->take_output(); !reply.empty())
      queue_as_is({.body = std::move(reply)});
    if (tls_->established() && over_limit_) {
      refuse_for_crowding();
    } else if (tls_->established()) {
      phase_ = phase::receiving;
      allow(server_->limits.idle_timeout);
    }
  }
  if (state == tls_session::input::broken) {
    close();
    return;
  }
  receive(plain);
  if (state == tls_session::input::ended)
    on_input_end();
}

void connection::on_input_end() {
  if (!answering()) {
    close();
    return;
  }
  input_ended_ = true;  // The client may have closed only its own direction, so an answer is still sent.
  report_hang_up();
}

void connection::parse() {
  using enum request_reader::progress;
  auto reached = reader_.advance();
  terms_ = reader_.terms();
  if (!reached) {
    refuse(std::move(reached).error());
  } else if (!hold(reader_.body_bytes())) {
    refuse(error_response(503, fmt::format("large requests hold the limit of {} bytes: retry",
                                           server_->limits.held_bytes_max)));
  } else if (*reached == header_read) {
    admit();
  } else if (*reached == whole) {
    dispatch();
  } else if (input_ended_) {
    close();
  } else if (*reached == awaits_continue) {
    allow_body_time();
    queue({.after = "HTTP/1.1 100 Continue\r\n\r\n"});
  } else if (*reached == in_body) {
    allow_body_time();
  }
}

void connection::admit() {
  phase_ = phase::admitting;
  allow(server_->limits.idle_timeout);
  request& head = reader_.head();
  head.local = local_;
  head.client_host = client_host_;
  const result<> own = server_->guards.hosts.check(head).and_then([&] { return check_same_origin(head); });
  if (!own) {
    on_verdict(std::unexpected(error_response(403, own.error().message)));
    return;
  }
  server_->guards.door.admit(routes_, head, [loop = loop_, weak = weak_from_this()](gate::verdict verdict) {
    if (const auto running = loop.lock())
      boost::asio::dispatch(*running, [weak, verdict = std::move(verdict)]() mutable {
        if (const auto self = weak.lock(); self && self->phase_ == phase::admitting)
          self->on_verdict(std::move(verdict));
      });
  });
}

void connection::on_verdict(gate::verdict verdict) {
  if (!verdict && reader_.body_is_costly()) {
    refuse(std::move(verdict).error());
    return;
  }
  if (verdict)
    reader_.head().who = *std::move(verdict);
  else
    refusal_ = std::move(verdict).error();
  phase_ = phase::receiving;
  body_start_ = clock::now();
  parse();
  read();
}

/// A byte now and then is not enough to keep a connection and its memory.
void connection::allow_body_time() {
  const server_limits& limits = server_->limits;
  const std::chrono::milliseconds earned(reader_.body_bytes() * 1000 / limits.body_bytes_per_second_min);
  deadline_ = std::min<clock::time_point>(clock::now(), body_start_ + earned) + limits.idle_timeout;
}

/// Sets this connection's claim on the server's room for large requests, and says whether it fits.
bool connection::hold(size_t body_bytes) {
  const size_t claim = body_bytes > small_request_bytes_max ? body_bytes : 0;
  const size_t total = server_->held_bytes += claim - std::exchange(held_bytes_, claim);
  return claim == 0 || total <= server_->limits.held_bytes_max;
}

void connection::refuse(response refusal) {
  terms_.keep_alive = false;
  send(std::move(refusal));
}

void connection::refuse_for_crowding() {
  refuse(error_response(503, fmt::format("the server has reached its limit of {} connections: retry",
                                         server_->limits.connections_max)));
}

/// The timer is set again only when it fires, so moving the deadline later costs nothing.
void connection::watch_deadline() {
  timer_.expires_at(deadline_);
  timer_.async_wait([self = shared_from_this()](const boost::system::error_code& cancelled) {
    if (!cancelled && self->phase_ != phase::closed)
      self->on_deadline();
  });
}

void connection::on_deadline() {
  if ((phase_ == phase::handling || phase_ == phase::streaming) && output_.empty())
    allow(server_->limits.idle_timeout);  // It is the client that waits.
  if (clock::now() < deadline_)
    watch_deadline();
  else
    close();
}

void connection::reset_on_close(bool reset) {
  boost::system::error_code ignored;
  std::ignore = socket_.set_option(tcp_socket::linger(reset, 0), ignored);
}

void connection::report_hang_up() {
  if (callback gone = std::exchange(gone_, nullptr))
    gone();
}

void connection::close() {
  phase_ = phase::closed;
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
  timer_.cancel();
  report_hang_up();
}

}  // namespace freshet::http
