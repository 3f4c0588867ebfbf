#include "ingest/sources/objects/aws_call.hpp"

#include <algorithm>
#include <ranges>

#include <aws/core/Aws.h>
#include <aws/core/client/AWSError.h>
#include <aws/core/client/ClientConfiguration.h>
#include <aws/core/client/CoreErrors.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>
#include <aws/core/utils/StringUtils.h>
#include <boost/url/parse.hpp>
#include <netdb.h>
#include <sys/socket.h>

#include "base/text.hpp"
#include "ingest/http_fetch.hpp"
#include "ingest/sources/objects/object_store.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/server_variables.hpp"

namespace freshet {
namespace {

constexpr long aws_connect_ms_max = 10'000;
constexpr long aws_silence_ms_max = 60'000;
constexpr unsigned aws_connections_max = 128;
constexpr size_t aws_message_bytes_max = 400;

thread_local aws_call* current_aws_call = nullptr;

/// The connection that a proxy makes cannot be checked, but an endpoint that is an address can.
bool has_forbidden_endpoint(const aws_route& route) {
  const auto url = boost::urls::parse_uri(route.endpoint);
  const addrinfo hints{.ai_flags = AI_NUMERICHOST};
  addrinfo* found = nullptr;
  if (!url || getaddrinfo(url->host_address().c_str(), nullptr, &hints, &found) != 0)
    return false;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
  return route.forbidden(*found->ai_addr);
}

}  // namespace

class governed_http_client final : public Aws::Http::CurlHttpClient {
public:
  using CurlHttpClient::CurlHttpClient;

protected:
  void OverrideOptionsOnConnectionHandle(CURL* handle) const override {
    // It is set here, for the clients that the SDK makes by itself to find credentials.
    if (const std::string trusted = server_variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"}); !trusted.empty())
      curl_easy_setopt(handle, CURLOPT_CAINFO, trusted.c_str());
    aws_call* const call = current_aws_call;
    if (call == nullptr)
      return;
    static_assert(sizeof(call->cause_) >= CURL_ERROR_SIZE);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, call->cause_.data());
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);  // A key may have `..` in it.
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, must_end);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, call);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, call);
    curl_easy_setopt(handle, CURLOPT_PROXY, call->route_.proxy.c_str());
    curl_easy_setopt(handle, CURLOPT_PROXYPORT, call->route_.proxy.starts_with("https:") ? 443L : 80L);
    curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
  }

private:
  /// libcurl asks as bytes come, and each second while none do.
  static int must_end(void* target, curl_off_t /*total*/, curl_off_t received, curl_off_t /*to_send*/,
                      curl_off_t /*sent*/) {
    auto& call = *static_cast<aws_call*>(target);
    call.too_large_ = std::cmp_greater(received, call.bytes_max_);
    return call.too_large_ || call.stop_.stop_requested() ? 1 : 0;
  }

  static curl_socket_t open_socket(void* target, curlsocktype /*purpose*/, curl_sockaddr* address) {
    auto& call = *static_cast<aws_call*>(target);
    const aws_route& route = call.route_;
    if (route.forbidden == nullptr || (!route.forbidden(address->addr) && !has_forbidden_endpoint(route)))
      return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    call.forbidden_ = true;
    return CURL_SOCKET_BAD;
  }
};

class governed_http_factory final : public Aws::Http::HttpClientFactory {
public:
  std::shared_ptr<Aws::Http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& client) const override {
    return std::make_shared<governed_http_client>(client);
  }

  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(const Aws::String& uri,
                                                            Aws::Http::HttpMethod method,
                                                            const Aws::IOStreamFactory& body) const override {
    return CreateHttpRequest(Aws::Http::URI(uri), method, body);
  }

  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(const Aws::Http::URI& uri,
                                                            Aws::Http::HttpMethod method,
                                                            const Aws::IOStreamFactory& body) const override {
    auto request = std::make_shared<Aws::Http::Standard::StandardHttpRequest>(with_whole_key(uri), method);
    request->SetResponseStreamFactory(body);
    return request;
  }

private:
  static Aws::Http::URI with_whole_key(Aws::Http::URI uri) {
    if (current_aws_call == nullptr || current_aws_call->key_.empty())
      return uri;
    const auto pieces =
        current_aws_call->key_ | std::views::split('/') | std::ranges::to<std::vector<std::string>>();
    const size_t kept = pieces.size() - std::ranges::count(pieces, "");
    std::vector<std::string> segments = Aws::Utils::StringUtils::Split(uri.GetPath(), '/');
    if (kept == pieces.size() || kept > segments.size())
      return uri;
    segments.resize(segments.size() - kept);
    segments.insert(segments.end(), pieces.begin(), pieces.end());
    uri.SetPath("");
    for (const std::string& segment : segments)
      uri.AddPathSegment(segment);
    return uri;
  }
};

namespace {

class started_aws_sdk {
public:
  started_aws_sdk() {
    options_.httpOptions.httpClientFactory_create_fn = [] {
      return std::make_shared<governed_http_factory>();
    };
    // Other parts of the program use these two.
    options_.httpOptions.initAndCleanupCurl = false;
    options_.cryptoOptions.initAndCleanupOpenSSL = false;
    Aws::InitAPI(options_);
  }
  started_aws_sdk(const started_aws_sdk&) = delete;
  started_aws_sdk& operator=(const started_aws_sdk&) = delete;
  ~started_aws_sdk() { Aws::ShutdownAPI(options_); }

private:
  Aws::SDKOptions options_;
};

errc code_of_aws_status(int status, bool retryable) {
  if (status == 404)
    return errc::not_found;
  if (status == 412 || status == 416)
    return errc::conflict;
  return retryable || is_passing_status(status) ? errc::unavailable : errc::needs_user;
}

}  // namespace

std::shared_ptr<const void> hold_aws_sdk() {
  static const auto sdk = std::make_shared<const started_aws_sdk>();
  return sdk;
}

void configure_aws_client(Aws::Client::ClientConfiguration& client, const aws_route& route,
                          const std::string& region) {
  client.region = region;
  client.endpointOverride = route.endpoint;
  client.connectTimeoutMs = aws_connect_ms_max;
  client.requestTimeoutMs = aws_silence_ms_max;
  client.disableExpectHeader = true;
  client.maxConnections = aws_connections_max;
  client.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
  client.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  // The checksum of a whole object says nothing of a range.
  client.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
}

aws_call::aws_call(const aws_route& route, std::stop_token stop, uint64_t bytes_max)
    : route_(route), stop_(std::move(stop)), bytes_max_(bytes_max) {
  ENSURE(current_aws_call == nullptr);
  current_aws_call = this;
}

aws_call::~aws_call() {
  current_aws_call = nullptr;
}

error aws_call::explain(const Aws::Client::AWSError<Aws::Client::CoreErrors>& problem,
                        const aws_credentials& signer) const {
  if (stop_.stop_requested())
    return reading_stopped().error();
  if (forbidden_)
    return {errc::invalid_input, "it leads to a link-local address, which needs --input-link-local"};
  if (too_large_)
    return {errc::over_limit, fmt::format("the store answered with more than {} bytes", bytes_max_)};
  const std::string& message = problem.GetMessage();
  if (cause_[0] != '\0' && problem.GetErrorType() == Aws::Client::CoreErrors::NETWORK_CONNECTION) {
    const bool untrusted = message.starts_with(fmt::format("curlCode: {},", +CURLE_PEER_FAILED_VERIFICATION));
    return {untrusted ? errc::needs_user : errc::unavailable, cause_.data()};
  }
  const auto status = static_cast<int>(problem.GetResponseCode());
  const std::string& name = problem.GetExceptionName();
  const std::string words = without_secrets(name.empty() ? message : fmt::format("{}: {}", name, message),
                                            {signer.secret_key, signer.session_token, signer.access_key});
  const bool anonymous = status == 403 && signer.access_key.empty();
  return {code_of_aws_status(status, problem.ShouldRetry()),
          fmt::format("{}{}{}", status > 0 ? fmt::format("HTTP {}, ", status) : "",
                      valid_utf8(excerpt(words, aws_message_bytes_max)),
                      anonymous ? " (neither the spec nor the server has credentials)" : "")};
}

}  // namespace freshet
