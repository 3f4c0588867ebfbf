#pragma once

#include <string>

#include "base/json.hpp"

/// What an echoed spec shows of addresses, which may hold secrets.
namespace freshet {

/// With `secret_mask` for any user and password.
std::string with_user_masked(std::string url);
/// A URL's user and password are secrets, and its query may be a signature.
json::value masked_address(const json::value& uri);

/// A database's `connectorConfig`. Its URL stays as it is unless it may hold a password.
json::value masked_connector(const json::value& connector);

}  // namespace freshet
