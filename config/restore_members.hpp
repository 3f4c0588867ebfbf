#pragma once

#include <string>

#include "base/json.hpp"

namespace freshet {

/// Calls `restore(key, value, path)` for each member of an object, to put back masked secrets. Like that, it
/// tells whether there were any. What is no object has none.
template <class Restore>
result<bool> restore_members(json::value& submitted, const std::string& path, const Restore& restore) {
  if (!submitted.is_object())
    return false;
  bool restored = false;
  for (auto& member : submitted.get_object()) {
    const std::string_view key = member.key();
    TRY_SET(const bool found, restore(key, member.value(), fmt::format("{}.{}", path, key)));
    restored = restored || found;
  }
  return restored;
}

}  // namespace freshet
