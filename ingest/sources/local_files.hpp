#pragma once

#include <filesystem>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/sources/input_rules.hpp"
#include "ingest/sources/stored_file.hpp"

/// The files of this machine, as a source and a store list and read them. Errors name the path.
namespace freshet {

using local_path = std::filesystem::path;

inline std::string shown_path(const local_path& path) {
  return excerpt(path.native(), 1024);
}

result<local_path> resolve_local(const path_rules& rules, const local_path& path);
/// `resolved` is what `resolve_local` gave for the path.
result<stored_file> local_file_at(const local_path& path, const local_path& resolved);

/// Gathers files that are not empty.
struct local_listing {
  /// A file that a folder gave already is left out.
  result<> add_file(const local_path& path, bool from_folder);
  /// Each folder is entered once, however many links lead to it. Only its entries that start so count.
  result<> add_folder(const local_path& path, std::string_view filter, std::string_view start = {});

  const path_rules& rules;
  std::stop_token stop;
  std::set<std::string> met;
  std::vector<stored_file> files;
};

}  // namespace freshet
