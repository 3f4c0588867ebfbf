#pragma once

#include <compare>
#include <string>

#include "base/byte_buffer.hpp"

/// Versions as Maven orders them. They must be in lower case.
namespace freshet {

std::weak_ordering compare_versions(const std::string& left, const std::string& right);
void append_version_key(byte_buffer& key, const std::string& text);

}  // namespace freshet
