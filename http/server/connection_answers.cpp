// The half of a connection that sends: from a whole request to the last byte of its answer.

#include <tuple>

#include <boost/asio/post.hpp>

#include "http/server/connection.hpp"

namespace freshet::http {
namespace {

constexpr std::chrono::seconds linger_time{2};

}  // namespace

/// Carries a handler's calls to the connection's thread. It owns neither, so it may outlive the server.
class connection::remote final : public responder {
public:
  explicit remote(connection& to) : loop_(to.loop_), connection_(to.weak_from_this()), answer_(to.answers_) {}
  ~remote() override {
    if (!ended_)
      cut();
  }

  void send(response whole) override {
    ended_ = true;
    post([whole = std::move(whole)](connection& to) mutable { to.send(std::move(whole)); });
  }
  void begin(response start, callback written) override {
    post([start = std::move(start), written = std::move(written)](connection& to) mutable {
      to.begin(std::move(start), std::move(written));
    });
  }
  void write(byte_buffer part, callback written) override {
    post([part = std::move(part), written = std::move(written)](connection& to) mutable {
      to.write({}, std::move(part), false, std::move(written));
    });
  }
  void end(byte_buffer last) override {
    ended_ = true;
    post([last = std::move(last)](connection& to) mutable { to.write({}, std::move(last), true, {}); });
  }
  void cut() override {
    ended_ = true;
    post([](connection& to) { to.close(); });
  }
  void on_hang_up(callback gone) override {
    if (const auto loop = loop_.lock())
      boost::asio::post(*loop, [weak = connection_, answer = answer_, gone = std::move(gone)]() mutable {
        const auto to = weak.lock();
        if (!to || to->phase_ == phase::closed)
          gone();
        else if (to->answers_ == answer)
          to->on_hang_up(std::move(gone));
      });
  }

private:
  void post(std::move_only_function<void(connection&)> step) const {
    if (const auto loop = loop_.lock())
      boost::asio::post(*loop, [weak = connection_, answer = answer_, step = std::move(step)]() mutable {
        const auto to = weak.lock();
        if (to && to->answers_ == answer && (to->phase_ == phase::handling || to->phase_ == phase::streaming))
          step(*to);
      });
  }

  std::weak_ptr<event_loop> loop_;
  std::weak_ptr<connection> connection_;
  uint64_t answer_;
  std::atomic<bool> ended_ = false;
};

void connection::dispatch() {
  phase_ = phase::handling;
  request asked = reader_.take();
  if (refusal_)
    send(*std::exchange(refusal_, std::nullopt));
  else
    server_->handlers.dispatch(routes_, std::move(asked), std::make_shared<remote>(*this));
}

void connection::send(response whole) {
  if (phase_ == phase::streaming) {  // A handler failed after it began.
    close();
    return;
  }
  phase_ = phase::flushing;
  std::string head = head_text(whole, framing::length, terms_.keep_alive);
  queue({.before = std::move(head), .body = terms_.head_only ? byte_buffer() : std::move(whole.body)});
}

void connection::begin(response start, callback written) {
  phase_ = phase::streaming;
  if (!terms_.takes_chunks) {
    // Closing is what ends this answer, so a cut must be a reset, even if the process is killed.
    terms_.keep_alive = false;
    reset_on_close(true);
  }
  std::string head =
      head_text(start, terms_.takes_chunks ? framing::chunks : framing::until_close, terms_.keep_alive);
  write(std::move(head), std::move(start.body), false, std::move(written));
}

void connection::write(std::string head, byte_buffer part, bool last, callback written) {
  ENSURE(phase_ == phase::streaming);
  outgoing bytes{.before = std::move(head), .body = std::move(part), .written = std::move(written)};
  if (terms_.head_only) {
    bytes.body.clear();
  } else if (terms_.takes_chunks && bytes.body.empty()) {
    bytes.after = last ? "0\r\n\r\n" : "";  // An empty chunk would end the answer.
  } else if (terms_.takes_chunks) {
    bytes.before += fmt::format("{:x}\r\n", bytes.body.size());
    bytes.after = last ? "\r\n0\r\n\r\n" : "\r\n";
  }
  if (last)
    phase_ = phase::flushing;
  queue(std::move(bytes));
}

void connection::on_hang_up(callback gone) {
  gone_ = std::move(gone);
  if (input_ended_)
    report_hang_up();
}

void connection::queue(outgoing bytes) {
  if (!tls_) {
    queue_as_is(std::move(bytes));
    return;
  }
  const bool last = phase_ == phase::flushing && !terms_.keep_alive;
  if (auto records = tls_->encrypt({bytes.before, bytes.body.view(), bytes.after}, last))
    queue_as_is({.body = *std::move(records), .written = std::move(bytes.written)});
  else
    close();
}

void connection::queue_as_is(outgoing bytes) {
  output_.push_back(std::move(bytes));
  if (output_.size() == 1)
    flush();
}

void connection::flush() {
  const outgoing& next = output_.front();
  std::array<boost::asio::const_buffer, 3> buffers{{{next.before.data(), next.before.size()},
                                                    {next.body.data(), next.body.size()},
                                                    {next.after.data(), next.after.size()}}};
  size_t sent = next.sent;
  for (auto& buffer : buffers) {
    const size_t skipped = std::min(sent, buffer.size());
    buffer += skipped;
    sent -= skipped;
  }
  if (answering())
    allow(server_->limits.idle_timeout);
  // Not `async_write`, which would cut the part into writes of 64 KiB and hide the progress.
  socket_.async_write_some(
      buffers, [self = shared_from_this()](const boost::system::error_code& problem, size_t bytes) {
        self->on_written(problem, bytes);
      });
}

void connection::on_written(const boost::system::error_code& problem, size_t bytes) {
  if (problem || phase_ == phase::closed) {
    close();
    return;
  }
  outgoing& front = output_.front();
  front.sent += bytes;
  if (front.sent == front.size()) {
    if (front.written)
      front.written();
    output_.pop_front();
  }
  if (!output_.empty())
    flush();
  else if (phase_ == phase::flushing)
    finish_answer();
}

void connection::finish_answer() {
  ++answers_;
  gone_ = nullptr;
  hold(0);
  if (terms_.keep_alive) {
    phase_ = phase::receiving;
    allow(server_->limits.idle_timeout);
    parse();
  } else {
    phase_ = phase::lingering;
    if (!terms_.takes_chunks)
      reset_on_close(false);
    boost::system::error_code ignored;
    std::ignore = socket_.shutdown(tcp_socket::shutdown_send, ignored);
    allow(input_ended_ ? clock::duration() : linger_time);
    watch_deadline();
  }
  read();
}

}  // namespace freshet::http
