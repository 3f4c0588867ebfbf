#include "ingest/sources/objects/aws_access.hpp"

#include <chrono>
#include <mutex>

#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/platform/Environment.h>
#include <aws/sts/STSClient.h>
#include <aws/sts/model/AssumeRoleRequest.h>
#include <re2/re2.h>

#include "ingest/sources/objects/aws_call.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet {
namespace {

/// The chain renews its own minutes ahead, but may search for seconds each time if it finds none.
constexpr std::chrono::seconds aws_chain_kept{30};
/// A role's session lasts an hour.
constexpr std::chrono::minutes aws_role_kept{45};

constexpr Aws::Client::ClientConfigurationInitValues without_metadata_service{.shouldDisableIMDS = true};

std::string aws_endpoint_of(std::string url, const char* variable) {
  for (const char* const name : {variable, "AWS_ENDPOINT_URL"})
    if (url.empty())
      url = Aws::Environment::GetEnv(name);
  while (url.ends_with('/'))
    url.pop_back();
  return url.empty() || url.contains("://") ? url : "https://" + url;
}

/// Stores other than Amazon's assume roles at their own endpoints.
aws_route sts_route_of(const aws_choices& choices, const s3_settings& server) {
  const auto has_roles = [](const std::string& url) { return !url.empty() && !is_amazon_s3(url); };
  const aws_route chosen = choices.keys.access_key.empty() ? aws_route() : choices.route;
  aws_route route{.endpoint = server_sts_endpoint(server), .proxy = server.proxy};
  if (route.endpoint.empty() && has_roles(chosen.endpoint))
    route = {.endpoint = chosen.endpoint, .proxy = server.proxy, .forbidden = chosen.forbidden};
  if (route.endpoint.empty() && has_roles(server_s3_endpoint(server)))
    route.endpoint = server_s3_endpoint(server);
  if (!chosen.proxy.empty())
    route = {.endpoint = route.endpoint, .proxy = chosen.proxy, .forbidden = chosen.forbidden};
  return route;
}

class sdk_aws_access final : public aws_access {
public:
  sdk_aws_access(aws_choices choices, aws_route sts) : choices_(std::move(choices)), sts_(std::move(sts)) {}

  result<aws_credentials> credentials(const std::stop_token& stop) const override {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (kept_ && now < kept_until_)
      return *kept_;
    TRY_SET(aws_credentials found, choices_.keys.access_key.empty() ? search(stop) : choices_.keys);
    if (!choices_.role_arn.empty()) {
      TRY_SET(found, assume_role(found, stop));
    }
    kept_ = found;
    kept_until_ = now + (choices_.role_arn.empty() ? aws_chain_kept : aws_role_kept);
    return found;
  }

  std::string region() const override {
    if (!choices_.region.empty())
      return choices_.region;
    std::call_once(region_found_, [this] {
      const auto sdk = hold_aws_sdk();
      usual_region_ = Aws::Client::ClientConfiguration(without_metadata_service).region;
    });
    return usual_region_;
  }

private:
  result<aws_credentials> search(const std::stop_token& stop) const {
    sdk_ = hold_aws_sdk();
    const aws_route direct;
    const aws_call call(direct, stop);
    if (!chain_)
      chain_ = std::make_unique<Aws::Auth::DefaultAWSCredentialsProviderChain>();
    const Aws::Auth::AWSCredentials found = chain_->GetAWSCredentials();
    TRY(unless_reading_stopped(stop));
    return aws_credentials{found.GetAWSAccessKeyId(), found.GetAWSSecretKey(), found.GetSessionToken()};
  }

  result<aws_credentials> assume_role(const aws_credentials& signer, const std::stop_token& stop) const {
    const std::string failed = fmt::format("the role {} cannot be assumed", excerpt(choices_.role_arn));
    if (signer.access_key.empty())
      return fail(errc::needs_user, "{}: neither the spec nor the server has credentials", failed);
    sdk_ = hold_aws_sdk();
    Aws::STS::STSClientConfiguration client(without_metadata_service);
    configure_aws_client(client, sts_, region());
    Aws::STS::Model::AssumeRoleRequest request;
    request.WithRoleArn(choices_.role_arn).WithRoleSessionName("freshet").WithDurationSeconds(3'600);
    if (!choices_.external_id.empty())
      request.SetExternalId(choices_.external_id);
    const aws_call call(sts_, stop);
    const Aws::Auth::AWSCredentials keys(signer.access_key, signer.secret_key, signer.session_token);
    const auto outcome = Aws::STS::STSClient(keys, nullptr, client).AssumeRole(request);
    if (!outcome.IsSuccess()) {
      const error why = call.explain(outcome.GetError(), signer);
      const bool passing = why.code == errc::unavailable || why.code == errc::cancelled;
      return fail(passing ? why.code : errc::needs_user, "{}: {}", failed, why.message);
    }
    const auto& granted = outcome.GetResult().GetCredentials();
    if (granted.GetAccessKeyId().empty())
      return fail(errc::needs_user, "{}: the answer has no keys. Check --s3-sts-endpoint", failed);
    return aws_credentials{granted.GetAccessKeyId(), granted.GetSecretAccessKey(), granted.GetSessionToken()};
  }

  aws_choices choices_;
  aws_route sts_;
  mutable std::once_flag region_found_;
  mutable std::string usual_region_;

  mutable std::mutex mutex_;
  mutable std::shared_ptr<const void> sdk_;
  mutable std::unique_ptr<Aws::Auth::AWSCredentialsProvider> chain_;
  mutable std::optional<aws_credentials> kept_;
  mutable std::chrono::steady_clock::time_point kept_until_;
};

}  // namespace

bool is_region_name(std::string_view text) {
  static const RE2 label("[A-Za-z0-9_-]{1,63}");
  return RE2::FullMatch(text, label);
}

bool is_amazon_s3(std::string_view endpoint) {
  // Anyone can rent other names under amazonaws.com.
  static const RE2 url(R"(https?://([a-z0-9.-]+\.)?s3(-fips|-accelerate|-external-1)?(\.dualstack)?)"
                       R"(([.-][a-z]{2}(-[a-z]+)+-\d+)?(\.vpce)?\.amazonaws\.com(\.cn)?)");
  return RE2::FullMatch(endpoint, url);
}

std::string server_s3_endpoint(const s3_settings& server) {
  return aws_endpoint_of(server.endpoint, "AWS_ENDPOINT_URL_S3");
}

std::string server_sts_endpoint(const s3_settings& server) {
  return aws_endpoint_of(server.sts_endpoint, "AWS_ENDPOINT_URL_STS");
}

result<std::shared_ptr<const aws_access>> make_aws_access(aws_choices choices, const settings& config) {
  const s3_settings& server = config.s3;
  aws_route sts = sts_route_of(choices, server);
  if (choices.keys.access_key.empty())
    choices.keys = {.access_key = server.access_key, .secret_key = server.secret_key};
  if (choices.keys.access_key.empty() != choices.keys.secret_key.empty())
    return fail(errc::invalid_input,
                "an access key and a secret key go together, in a spec or as the server's "
                "--s3-access-key and --s3-secret-key");
  for (const std::string& region : {server.region, Aws::Environment::GetEnv("AWS_REGION")})
    if (choices.region.empty())
      choices.region = region;
  if (!choices.region.empty() && !is_region_name(choices.region))
    return fail(errc::invalid_input, "the region is {}: give a name such as us-east-1",
                excerpt(choices.region));
  return std::make_shared<const sdk_aws_access>(std::move(choices), std::move(sts));
}

}  // namespace freshet
