#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ingest/propose/file_load.hpp"
#include "ingest/propose/load_input.hpp"

/// The first bytes of the files that a load names, from which it is proposed.
namespace freshet::propose {

/// A file of up to this size is read whole, and can be sent.
inline constexpr size_t whole_file_bytes_max = size_t{16} << 20;

struct input_start {
  std::string name;
  std::string bytes;  ///< Up to one past the limit.
};

struct input_starts {
  std::vector<input_start> files;
  size_t bytes = 0;
  bool has_all_files = true;
  /// If the first is not text. It is then the only one.
  std::optional<container_spec::kind> container;
};

/// Of a large folder, only the first files are read.
result<input_starts> starts_of(const load_input& input, const files_to_load& load);

/// Puts the name before a message that does not have it.
error naming_input(const std::string& name, const error& problem);

}  // namespace freshet::propose
