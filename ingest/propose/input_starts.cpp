#include "ingest/propose/input_starts.hpp"

#include <algorithm>
#include <deque>
#include <iostream>
#include <memory>

#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/remote_file.hpp"
#include "ingest/sources/unpacker.hpp"

namespace freshet::propose {
namespace {

// No further file of a folder is sampled after so many.
constexpr size_t folder_sample_files_max = 100;
constexpr size_t folder_sample_bytes_max = size_t{64} << 20;
/// Most often enough to tell a container from text.
constexpr size_t container_start_bytes = size_t{64} << 10;

/// Text may start with the same letters, but has no zero byte.
std::optional<container_spec::kind> container_in(std::string_view start) {
  return start.contains('\0') ? container_kind_of(start) : std::nullopt;
}

/// Of the file, or of each in its archive.
result<> add_starts(const stored_file& stored, const files_to_load& load, std::span<char> room,
                    input_starts& starts) {
  unpacker files(stored, load.reading);
  while (!starts.container) {
    TRY_SET(const auto file, files.next());
    if (!file)
      break;
    TRY(unless_reading_stopped(load.reading.stop));
    if (starts.bytes > load.archive_bytes_max)
      return fail(errc::over_limit, "its files are too many to sample: unpack it, and name them");
    TRY_SET(const auto stream, file->stream());
    TRY_SET(const size_t first, stream->fill(room.first(container_start_bytes)));
    const bool is_first = starts.files.empty();
    const bool goes_on = first == container_start_bytes && !(is_first && container_in({room.data(), first}));
    TRY_SET(const size_t more, goes_on ? stream->fill(room.subspan(first)) : 0);
    if (is_first)
      starts.container = container_in({room.data(), first + more});
    starts.files.push_back({stored.name, std::string(room.data(), first + more)});
    starts.bytes += first + more;
  }
  return {};
}

}  // namespace

error naming_input(const std::string& name, const error& problem) {
  return problem.message.contains(name) ? problem
                                        : error{problem.code, fmt::format("{}: {}", name, problem.message)};
}

result<input_starts> starts_of(const load_input& input, const files_to_load& load) {
  const auto memory = std::make_unique_for_overwrite<char[]>(whole_file_bytes_max + 1);
  const std::span room(memory.get(), whole_file_bytes_max + 1);
  input_starts starts;
  if (input.is_piped()) {
    std::string piped(room.data(),
                      static_cast<size_t>(std::cin.read(room.data(), std::ssize(room)).gcount()));
    starts.container = container_in(piped);
    starts.files.push_back({input.name, std::move(piped)});
    return starts;
  }
  std::deque<stored_file> ahead;
  for (size_t done = 0; done < input.files.size() && !starts.container; ++done, ahead.pop_front()) {
    if (starts.bytes > folder_sample_bytes_max || (done == folder_sample_files_max && !load.send)) {
      starts.has_all_files = false;
      break;
    }
    while (ahead.size() < std::min({done + 1, files_ahead_max, input.files.size() - done}))
      read_ahead(ahead.emplace_back(input.files[done + ahead.size()]), first_read::start, load.reading.stop);
    if (const result<> added = add_starts(ahead.front(), load, room, starts); !added)
      return std::unexpected(naming_input(ahead.front().name, added.error()));
  }
  return starts;
}

}  // namespace freshet::propose
