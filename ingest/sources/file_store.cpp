#include "ingest/sources/file_store.hpp"

#include <vector>

#include "ingest/sources/reading_errors.hpp"

namespace freshet {
namespace {

result<std::string> read_stored_bytes(const stored_file& file, size_t bytes_max,
                                      const std::stop_token& stop) {
  constexpr size_t block_bytes = size_t{64} << 10;
  const auto too_large = [&] { return fail(errc::over_limit, "it has more than {} bytes", bytes_max); };
  if (file.size.value_or(0) > bytes_max)
    return too_large();
  TRY_SET(const byte_stream_ptr stream, file.open(stop));
  std::string bytes;
  bytes.reserve(file.size.value_or(0));
  std::vector<char> block(block_bytes);
  for (size_t count = block.size(); count == block.size(); bytes.append(block.data(), count)) {
    TRY(unless_reading_stopped(stop));
    TRY_SET(count, stream->fill(block));
    if (count > bytes_max - bytes.size())
      return too_large();
  }
  return bytes;
}

}  // namespace

result<file_store_ptr> parse_file_store(const json_node& node, const settings& config) {
  // No error shows the node, which may hold secrets.
  if (!node.value().is_object())
    return fail(errc::invalid_input, R"({} must be an object such as {{"type":"s3"}})", node.path());
  TRY_SET(const std::string type, node["type"].text(""));
  if (type == "local")
    return parse_local_store(node, config);
  if (type == "s3")
    return parse_s3_store(node, config);
  if (type == "google")
    return parse_google_store(node, config);
  if (type == "azure" || type == "azureStorage")
    return parse_azure_store(node, config);
  if (type == "hdfs")
    return parse_hdfs_store(node, config);
  return node["type"].refuse("give local, s3, google, azureStorage, azure or hdfs");
}

result<std::string> read_whole(const stored_file& file, size_t bytes_max, const std::stop_token& stop) {
  return naming(file.name, read_stored_bytes(file, bytes_max, stop));
}

}  // namespace freshet
