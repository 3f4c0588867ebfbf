#include "ingest/sources/objects/azure_client.hpp"

#include <map>
#include <mutex>

#include <azure/core/base64.hpp>
#include <azure/core/http/curl_transport.hpp>
#include <azure/identity.hpp>
#include <azure/storage/blobs/blob_container_client.hpp>
#include <azure/storage/blobs/blob_service_client.hpp>
#include <azure/storage/blobs/block_blob_client.hpp>
#include <azure/storage/common/storage_exception.hpp>

#include "base/random_id.hpp"
#include "ingest/http_fetch.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/server_variables.hpp"

namespace freshet {
namespace {

namespace blobs = Azure::Storage::Blobs;

constexpr int azure_page_keys = 1'000;
constexpr std::chrono::seconds azure_connect_patience{15};

/// It leaves out the service's own message, which may repeat what was signed.
error azure_error(const Azure::Core::RequestFailedException& thrown) {
  const int status = static_cast<int>(thrown.StatusCode);
  if (status == 0)
    return {errc::unavailable, excerpt(thrown.what(), 400)};
  if (status == 404)
    return {errc::not_found,
            thrown.ErrorCode == "ContainerNotFound" ? "there is no such container" : "there is no such blob"};
  if (status == 412 || status == 416)
    return {errc::conflict, "it has changed since it was listed or first read"};
  const bool passing = is_passing_status(status);
  const bool refused = status == 401 || status == 403;
  return {passing ? errc::unavailable : errc::needs_user,
          fmt::format("Azure answered {} {}{}", status,
                      excerpt(thrown.ErrorCode.empty() ? thrown.ReasonPhrase : thrown.ErrorCode),
                      refused ? ": check the credentials for this account, in the source's properties or the "
                                "server's --azure flags"
                              : "")};
}

template <class Call>
auto calling_azure(const std::stop_token& stop, Call call) -> decltype(call(Azure::Core::Context())) {
  try {
    Azure::Core::Context context;
    const std::stop_callback cancel(stop, [&] { context.Cancel(); });
    return call(context);
  } catch (const Azure::Core::OperationCancelledException&) {
    return reading_stopped();
  } catch (const Azure::Core::RequestFailedException& thrown) {
    return std::unexpected(azure_error(thrown));
  } catch (const Azure::Core::Credentials::AuthenticationException& thrown) {
    return fail(errc::needs_user, "Azure gave no access token: {}", excerpt(thrown.what(), 600));
  } catch (const std::exception& thrown) {
    return fail(errc::io, "Azure's client failed: {}", excerpt(thrown.what(), 400));
  }
}

/// Null for nobody.
std::shared_ptr<const Azure::Core::Credentials::TokenCredential> azure_identity(
    const azure_credentials& who, const Azure::Core::Credentials::TokenCredentialOptions& options) {
  namespace identity = Azure::Identity;
  if (!who.client_secret.empty())
    return std::make_shared<identity::ClientSecretCredential>(who.tenant, who.client_id, who.client_secret,
                                                              options);
  switch (who.identity) {
    case azure_credentials::search::none:
      break;
    case azure_credentials::search::variables:
      return std::make_shared<identity::ChainedTokenCredential>(identity::ChainedTokenCredential::Sources{
          std::make_shared<identity::EnvironmentCredential>(options),
          std::make_shared<identity::WorkloadIdentityCredential>(options)});
    case azure_credentials::search::managed_identity:
      return std::make_shared<identity::ManagedIdentityCredential>(who.client_id, options);
    case azure_credentials::search::chain:
      return std::make_shared<identity::DefaultAzureCredential>(options);
  }
  return nullptr;
}

blobs::BlobServiceClient azure_service(const std::string& account, const std::string& url,
                                       const azure_credentials& who) {
  Azure::Core::Http::CurlTransportOptions transport;
  transport.ConnectionTimeout = azure_connect_patience;
  transport.CAInfo = server_variable({"SSL_CERT_FILE"});
  blobs::BlobClientOptions options;
  options.Retry.MaxRetries = 0;
  options.Transport.Transport = std::make_shared<Azure::Core::Http::CurlTransport>(transport);
  if (!who.key.empty())
    return blobs::BlobServiceClient(
        url, std::make_shared<Azure::Storage::StorageSharedKeyCredential>(account, who.key), options);
  if (!who.sas_token.empty())
    return blobs::BlobServiceClient(url + "?" + who.sas_token, options);
  Azure::Core::Credentials::TokenCredentialOptions token_options;
  token_options.Transport = options.Transport;
  if (const auto identity = azure_identity(who, token_options))
    return blobs::BlobServiceClient(url, identity, options);
  return blobs::BlobServiceClient(url, options);
}

class azure_client final : public object_writer {
public:
  explicit azure_client(azure_access access) : access_(std::move(access)) {}

  result<object_info> describe(const object_name& name, const std::stop_token& stop) const override {
    return calling_azure(stop, [&](const Azure::Core::Context& context) -> result<object_info> {
      TRY_SET(const blobs::BlobClient blob, blob_of(name));
      const blobs::Models::BlobProperties found = blob.GetProperties({}, context).Value;
      if (found.Metadata.contains("hdi_isfolder"))
        return fail(errc::invalid_input, "it is a folder: give it in prefixes");
      return object_info{.size = static_cast<uint64_t>(found.BlobSize),
                         .version = version_of(found.ETag),
                         .modified_millis = millis_of(found.LastModified)};
    });
  }

  result<object_page> list(const object_name& prefix, const std::string& page,
                           const std::stop_token& stop) const override {
    return calling_azure(stop, [&](const Azure::Core::Context& context) -> result<object_page> {
      const auto [container, path] = split(prefix);
      blobs::ListBlobsOptions options;
      options.PageSizeHint = azure_page_keys;
      if (!path.empty())
        options.Prefix = path;
      if (!page.empty())
        options.ContinuationToken = page;
      const auto listed = container_of(prefix).ListBlobs(options, context);
      object_page found{.next = listed.NextPageToken.ValueOr("")};
      for (const blobs::Models::BlobItem& item : listed.Blobs)
        found.objects.push_back({.key = (access_.buckets_are_accounts ? container + "/" : "") + item.Name,
                                 .size = static_cast<uint64_t>(item.BlobSize),
                                 .version = version_of(item.Details.ETag),
                                 .modified_millis = millis_of(item.Details.LastModified)});
      return found;
    });
  }

  result<object_info> read(const object_name& name, const std::string&, uint64_t offset, std::span<char> out,
                           const std::stop_token& stop) const override {
    return calling_azure(stop, [&](const Azure::Core::Context& context) -> result<object_info> {
      TRY_SET(const blobs::BlobClient blob, blob_of(name));
      blobs::DownloadBlobOptions options;
      options.Range = {.Offset = static_cast<int64_t>(offset), .Length = static_cast<int64_t>(out.size())};
      const blobs::Models::DownloadBlobResult answer = blob.Download(options, context).Value;
      if (std::cmp_not_equal(answer.ContentRange.Offset, offset))
        return fail(errc::io, "the store did not send the range that was asked for");
      if (std::cmp_less(answer.BlobSize, offset + out.size()))
        return fail(errc::conflict, "it has changed since it was listed or first read");
      const size_t count =
          answer.BodyStream->ReadToCount(reinterpret_cast<uint8_t*>(out.data()), out.size(), context);
      if (count != out.size())
        return fail(errc::unavailable, "the answer ended after {} of {} bytes", count, out.size());
      return object_info{.size = static_cast<uint64_t>(answer.BlobSize),
                         .version = version_of(answer.Details.ETag)};
    });
  }

  result<> put(const object_name& name, std::string_view bytes) const override {
    return change(name, [&](const blobs::BlockBlobClient& blob) {
      auto body = body_of(bytes);
      blob.Upload(body, checked<blobs::UploadBlockBlobOptions>(bytes));
    });
  }

  result<> remove(const object_name& name) const override {
    return change(name, [](const blobs::BlockBlobClient& blob) { blob.Delete(); });
  }

  result<std::string> begin(const object_name&) const override { return random_id(); }

  result<std::string> put_part(const object_upload& upload, std::string_view bytes) const override {
    // All of a blob's blocks must have ids of one length.
    const std::string id = fmt::format("{}{:06}", upload.id, upload.receipts.size());
    std::string block = Azure::Core::Convert::Base64Encode({id.begin(), id.end()});
    TRY(change(upload.name, [&](const blobs::BlockBlobClient& blob) {
      auto body = body_of(bytes);
      blob.StageBlock(block, body, checked<blobs::StageBlockOptions>(bytes));
    }));
    return block;
  }

  result<> finish(const object_upload& upload) const override {
    return change(upload.name,
                  [&](const blobs::BlockBlobClient& blob) { blob.CommitBlockList(upload.receipts); });
  }

private:
  static Azure::Core::IO::MemoryBodyStream body_of(std::string_view bytes) {
    return Azure::Core::IO::MemoryBodyStream(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }

  template <class Options>
  static Options checked(std::string_view bytes) {
    Options options;
    options.TransactionalContentHash =
        Azure::Storage::ContentHash{md5_of(bytes), Azure::Storage::HashAlgorithm::Md5};
    return options;
  }

  result<> change(const object_name& name,
                  const std::function<void(const blobs::BlockBlobClient&)>& call) const {
    return calling_azure({}, [&](const Azure::Core::Context&) {
      return blob_of(name).transform([&](const blobs::BlobClient& blob) { call(blob.AsBlockBlobClient()); });
    });
  }

  /// A header has it in quotes, and a listing has not.
  static std::string version_of(const Azure::ETag& tag) {
    std::string version = tag.HasValue() ? tag.ToString() : "";
    std::erase(version, '"');
    return version;
  }

  static int64_t millis_of(const Azure::DateTime& time) {
    return std::chrono::system_clock::time_point(time).time_since_epoch() / std::chrono::milliseconds(1);
  }

  /// The container, and the path in it.
  std::pair<std::string, std::string> split(const object_name& name) const {
    if (!access_.buckets_are_accounts)
      return {name.bucket, name.key};
    const size_t slash = name.key.find('/');
    return {name.key.substr(0, slash), slash == std::string::npos ? "" : name.key.substr(slash + 1)};
  }

  blobs::BlobContainerClient container_of(const object_name& name) const {
    const azure_accounts& accounts = access_.accounts;
    const std::string& account = access_.buckets_are_accounts ? name.bucket : accounts.own();
    const std::scoped_lock lock(mutex_);
    if (!services_.contains(account))
      services_.emplace(account,
                        azure_service(account, accounts.url_of(account),
                                      access_.credentials.value_or(accounts.credentials_for(account))));
    return services_.at(account).GetBlobContainerClient(split(name).first);
  }

  result<blobs::BlobClient> blob_of(const object_name& name) const {
    const std::string path = split(name).second;
    if (path.empty())
      return fail(errc::invalid_input, "it is a container: give it in prefixes");
    return container_of(name).GetBlobClient(path);
  }

  azure_access access_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, blobs::BlobServiceClient> services_;
};

}  // namespace

std::shared_ptr<const object_writer> make_azure_client(azure_access access) {
  return std::make_shared<azure_client>(std::move(access));
}

}  // namespace freshet
