#include "ingest/sources/web_transfer.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include <curl/curl.h>
#include <sys/socket.h>

#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/server_variables.hpp"

namespace freshet {
namespace {

constexpr long web_connect_ms_max = 10'000;
constexpr long web_buffer_bytes = 256L << 10;
constexpr std::chrono::seconds web_silence_max{60};
constexpr int web_poll_ms = 1'000;

/// libcurl works only while the reader waits, so no more is held than one turn of it gives.
class curl_transfer final : public web_transfer {
public:
  curl_transfer(const web_access& access, std::stop_token stop) : access_(access), stop_(std::move(stop)) {
    ENSURE(multi_ && easy_);
  }
  curl_transfer(const curl_transfer&) = delete;
  curl_transfer& operator=(const curl_transfer&) = delete;
  ~curl_transfer() override { curl_multi_remove_handle(multi_.get(), easy_.get()); }

  result<> begin(const std::string& url, bool trusted, std::vector<std::string> lines) {
    CURL* const handle = easy_.get();
    if (trusted)
      lines.insert(lines.end(), access_.header_lines.begin(), access_.header_lines.end());
    if (trusted && !access_.user_and_password.empty())
      curl_easy_setopt(handle, CURLOPT_USERPWD, access_.user_and_password.c_str());
    for (const std::string& line : lines)
      headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    if (access_.proxy)
      curl_easy_setopt(handle, CURLOPT_PROXY, access_.proxy->c_str());
    if (const std::string authorities = server_variable({"SSL_CERT_FILE"}); !authorities.empty())
      curl_easy_setopt(handle, CURLOPT_CAINFO, authorities.c_str());
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "Freshet");
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, web_connect_ms_max);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, web_buffer_bytes);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, cause_.data());
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, this);
    curl_multi_add_handle(multi_.get(), handle);
    return await_bytes();
  }

  /// Before `begin`.
  void set_body(const char* method, std::string_view body) {
    curl_easy_setopt(easy_.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    curl_easy_setopt(easy_.get(), CURLOPT_POSTFIELDS, body.empty() ? "" : body.begin());
    curl_easy_setopt(easy_.get(), CURLOPT_CUSTOMREQUEST, method);
  }

  long status() const override {
    long code = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  std::string header(const char* name) const override {
    curl_header* found = nullptr;
    return curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
  }

  std::string redirect() const override {
    std::string location = header("Location");
    const char* asked = nullptr;
    curl_easy_getinfo(easy_.get(), CURLINFO_EFFECTIVE_URL, &asked);
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    char* joined = nullptr;
    if (location.empty() || curl_url_set(url.get(), CURLUPART_URL, asked, 0) != CURLUE_OK ||
        curl_url_set(url.get(), CURLUPART_URL, location.c_str(), CURLU_ALLOW_SPACE | CURLU_URLENCODE) !=
            CURLUE_OK ||
        curl_url_get(url.get(), CURLUPART_URL, &joined, 0) != CURLUE_OK)
      return location;
    return std::unique_ptr<char, decltype(&curl_free)>(joined, curl_free).get();
  }

  std::optional<uint64_t> size() const override {
    curl_off_t length = -1;
    curl_easy_getinfo(easy_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    return length < 0 ? std::nullopt : std::optional<uint64_t>(length);
  }

  result<size_t> read(std::span<char> out) override {
    TRY(await_bytes());
    const size_t count = body_.copy(out.data(), out.size(), given_);
    given_ += count;
    return count;
  }

private:
  /// What came before a failure is given before it.
  result<> await_bytes() {
    if (given_ < body_.size())
      return {};
    body_.clear();
    given_ = 0;
    const std::stop_callback wake(stop_, [this] { curl_multi_wakeup(multi_.get()); });
    auto deadline = std::chrono::steady_clock::now() + web_silence_max;
    curl_off_t sent = 0;
    for (take_turn(); body_.empty() && !outcome_; take_turn()) {
      const curl_off_t sent_before = sent;
      curl_easy_getinfo(easy_.get(), CURLINFO_SIZE_UPLOAD_T, &sent);
      if (sent > sent_before)
        deadline = std::chrono::steady_clock::now() + web_silence_max;
      TRY(unless_reading_stopped(stop_));
      if (std::chrono::steady_clock::now() > deadline)
        return fail(errc::unavailable, "the server sent nothing for {} s", web_silence_max.count());
      curl_multi_poll(multi_.get(), nullptr, 0, web_poll_ms, nullptr);
    }
    if (!body_.empty() || outcome_ == CURLE_OK)
      return {};
    if (forbidden_)
      return fail(errc::invalid_input, "it leads to a link-local address, which needs --input-link-local");
    return fail(outcome_ == CURLE_PEER_FAILED_VERIFICATION ? errc::needs_user : errc::unavailable, "{}",
                cause_[0] != '\0' ? cause_.data() : curl_easy_strerror(outcome_.value_or(CURLE_OK)));
  }

  void take_turn() {
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    if (const CURLMsg* const ended = curl_multi_info_read(multi_.get(), &count))
      outcome_ = ended->data.result;
  }

  static size_t receive(char* bytes, size_t /*one*/, size_t count, void* target) {
    static_cast<curl_transfer*>(target)->body_.append(bytes, count);
    return count;
  }

  static curl_socket_t open_socket(void* target, curlsocktype /*purpose*/, curl_sockaddr* address) {
    auto& self = *static_cast<curl_transfer*>(target);
    if (self.access_.allowed.link_local || !self.access_.forbidden(address->addr))
      return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    self.forbidden_ = true;
    return CURL_SOCKET_BAD;
  }

  const web_access& access_;
  std::stop_token stop_;
  std::string body_;
  size_t given_ = 0;
  std::optional<CURLcode> outcome_;
  bool forbidden_ = false;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

result<std::unique_ptr<web_transfer>> web_transfer::start(const std::string& url, const web_access& access,
                                                          bool trusted, std::vector<std::string> header_lines,
                                                          const std::stop_token& stop) {
  auto made = std::make_unique<curl_transfer>(access, stop);
  TRY(made->begin(url, trusted, std::move(header_lines)));
  return made;
}

result<std::unique_ptr<web_transfer>> web_transfer::send(const char* method, const std::string& url,
                                                         const web_access& access,
                                                         std::vector<std::string> header_lines,
                                                         std::string_view body) {
  auto made = std::make_unique<curl_transfer>(access, std::stop_token());
  made->set_body(method, body);
  header_lines.emplace_back("Expect:");
  TRY(made->begin(url, true, std::move(header_lines)));
  return made;
}

result<std::string> web_transfer::rest(size_t bytes_max) {
  std::string body;
  std::string piece(size_t{16} << 10, '\0');
  while (body.size() <= bytes_max) {
    TRY_SET(const size_t count, read(piece));
    if (count == 0)
      return body;
    body.append(piece, 0, count);
  }
  return fail(errc::over_limit, "an answer has more than {} bytes", bytes_max);
}

}  // namespace freshet
