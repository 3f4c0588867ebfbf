#include "config/masked_address.hpp"

#include <string>

#include "base/text.hpp"
#include "config/consumer_properties.hpp"

namespace freshet {

std::string with_user_masked(std::string url) {
  const size_t scheme_end = url.find("://");
  if (const size_t at = url.rfind('@'); at != std::string::npos) {
    const size_t start = scheme_end < at ? scheme_end + 3 : 0;
    url.replace(start, at - start, secret_mask);
  }
  return url;
}

json::value masked_address(const json::value& uri) {
  if (!uri.is_string() || uri.get_string().starts_with("file:"))
    return uri;
  std::string text(uri.get_string());
  if (const size_t query = text.find('?'); query != std::string::npos)
    text.replace(query + 1, std::string::npos, secret_mask);
  return json::value(with_user_masked(std::move(text)));
}

json::value masked_connector(const json::value& connector) {
  json::value shown = with_secrets_masked(connector);
  json::value* const uri = shown.is_object() ? shown.get_object().if_contains("connectURI") : nullptr;
  if (uri == nullptr)
    return shown;
  if (const std::string text = ascii_lower(json_text(*uri)); text.contains("password") || text.contains('@'))
    *uri = masked_address(*uri);
  return shown;
}

}  // namespace freshet
