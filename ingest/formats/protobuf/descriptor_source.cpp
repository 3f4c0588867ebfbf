#include "ingest/formats/protobuf/descriptor_source.hpp"

#include <filesystem>
#include <fstream>
#include <string>

#include <absl/strings/escaping.h>
#include <boost/url/parse.hpp>

#include "base/text.hpp"
#include "ingest/http_fetch.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet {
namespace {

result<std::string> read_descriptor_file(const std::string& path) {
  std::error_code problem;
  const uintmax_t size = std::filesystem::file_size(path, problem);  // It refuses pipes and devices.
  if (problem)
    return fail(errc::invalid_input, "it is not a file on the server: {}", problem.message());
  if (size > proto_schema_bytes_max)
    return fail(errc::over_limit, "it has over {} bytes", proto_schema_bytes_max);
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size)))
    return fail(errc::invalid_input, "the server cannot read it");
  return bytes;
}

result<std::string> descriptor_bytes(const protobuf_spec& spec) {
  if (spec.location && is_web_location(*spec.location))
    return http_fetch(*spec.location);
  if (spec.location)
    return descriptor_path(*spec.location).and_then(read_descriptor_file);
  std::string bytes;
  if (!absl::Base64Unescape(spec.inline_base64.value_or(""), &bytes))
    return fail(errc::invalid_input, "it is not base64");
  if (bytes.size() > proto_schema_bytes_max)
    return fail(errc::over_limit, "it has over {} bytes", proto_schema_bytes_max);
  return bytes;
}

}  // namespace

bool is_web_location(std::string_view location) {
  const std::string lower = ascii_lower(location);
  return lower.starts_with("http://") || lower.starts_with("https://");
}

result<std::string> descriptor_path(const std::string& location) {
  if (location.starts_with("file:")) {
    const auto url = boost::urls::parse_uri(location);
    if (url && (url->host().empty() || url->host() == "localhost"))
      return url->path();
  } else if (!location.contains("://")) {
    return location;
  }
  return fail(errc::invalid_input, "give a path, or a URL that starts with file:///, http:// or https://");
}

result<proto_plan_ptr> load_proto_plan(const protobuf_spec& spec) {
  const std::string source =
      spec.location ? fmt::format("{}.descriptor is '{}'", spec.path, excerpt(shown_location(spec)))
                    : spec.path + ".descriptorString";
  TRY_SET(const std::string bytes, naming(source, descriptor_bytes(spec)));
  result<proto_plan_ptr> plan = plan_of_descriptor_set(bytes, spec.message_type);
  if (plan)
    return plan;
  const bool local = spec.location && !is_web_location(*spec.location);
  const std::string detail = local ? "" : fmt::format(" ({})", plan.error().message);
  if (plan.error().code == errc::not_found)
    return fail(errc::invalid_input,
                "{}.protoMessageType is {}: give the full name of a message in the set{}", spec.path,
                spec.message_type ? fmt::format("'{}'", excerpt(*spec.message_type)) : "missing", detail);
  return fail(plan.error().code,
              "{}: it is not a whole descriptor set{}; make one with "
              "protoc --include_imports --descriptor_set_out",
              source, detail);
}

}  // namespace freshet
