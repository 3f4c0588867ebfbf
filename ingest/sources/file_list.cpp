#include <algorithm>
#include <utility>

#include "config/input_format.hpp"
#include "ingest/sources/compression.hpp"
#include "ingest/sources/labelled_slice.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/remote_file.hpp"
#include "ingest/sources/stored_file.hpp"
#include "ingest/sources/unpacker.hpp"

namespace freshet {
namespace {

class file_list_input final : public batch_input {
public:
  file_list_input(std::vector<stored_file> files, std::vector<std::string> system_fields,
                  input_request request, std::unique_ptr<const file_cutter> cutter)
      : files_(std::move(files)),
        system_fields_(std::move(system_fields)),
        request_(std::move(request)),
        cutter_(std::move(cutter)) {
    for (const stored_file& file : files_) {
      bytes_ahead_ += file.size.value_or(0);
      unsized_ahead_ += file.size ? 0 : 1;
    }
  }

  result<input_slice_ptr> next() override {
    while (unpacker_ || start_file()) {
      TRY(unless_reading_stopped(request_.stop));
      result<input_slice_ptr> slice = step();
      if (!slice)
        return std::unexpected(
            in_file(entry_ ? entry_->name() : unpacker_->stored().name, std::move(slice).error()));
      if (*slice)
        return with_labels(*std::move(slice), entry_->name(), values_);
    }
    return nullptr;
  }

  uint64_t bytes_read() const override { return bytes_behind_ + (unpacker_ ? unpacker_->bytes_read() : 0); }

  std::optional<uint64_t> bytes_total() const override {
    const std::optional<uint64_t> current = unpacker_ ? unpacker_->size() : 0;
    if (unsized_ahead_ > 0 || !current)
      return std::nullopt;
    return bytes_behind_ + *current + bytes_ahead_;
  }

  std::vector<stored_file> take_files() && { return std::move(files_); }

private:
  bool start_file() {
    if (started_ == files_.size())
      return false;
    begin_files_ahead();
    stored_file& file = files_[started_++];
    bytes_ahead_ -= file.size.value_or(0);
    unsized_ahead_ -= file.size ? 0 : 1;
    values_ = system_values_of(file, system_fields_);
    unpacker_.emplace(std::move(file), request_);
    return true;
  }

  /// The more files have been read, the more are begun, so that a sample costs little.
  void begin_files_ahead() {
    const auto* const container = std::get_if<container_spec>(&request_.format->kind);
    const bool has_footer = container != nullptr && container->of != container_spec::kind::avro;
    const size_t count = std::min({4 * (started_ + 1), files_ahead_max, files_.size() - started_});
    for (stored_file& file : std::span(files_).subspan(started_, count))
      if (file.remote && !file.begun)
        read_ahead(
            file,
            has_footer && packing_of(file.path) == packing::none ? first_read::footer : first_read::start,
            request_.stop);
  }

  /// Gives a slice, or moves on and gives null.
  result<input_slice_ptr> step() {
    if (feed_) {
      TRY_SET(input_slice_ptr slice, feed_());
      if (slice)
        return slice;
      feed_ = nullptr;
      entry_.reset();
    }
    TRY_SET(entry_, unpacker_->next());
    if (entry_) {
      TRY_SET(feed_, cutter_->open(*entry_));
    } else {
      bytes_behind_ += unpacker_->size().value_or(unpacker_->bytes_read());
      unpacker_.reset();
    }
    return nullptr;
  }

  std::vector<stored_file> files_;
  std::vector<std::string> system_fields_;
  input_request request_;
  std::unique_ptr<const file_cutter> cutter_;
  size_t started_ = 0;
  uint64_t bytes_behind_ = 0;
  uint64_t bytes_ahead_ = 0;
  size_t unsized_ahead_ = 0;

  system_values values_;
  std::optional<unpacker> unpacker_;
  std::unique_ptr<input_file> entry_;
  file_cutter::slice_feed feed_;
};

}  // namespace

result<std::vector<std::string>> parse_system_fields(const json_node& source) {
  TRY_SET(const std::vector<json_node> nodes, source["systemFields"].elements());
  std::vector<std::string> names;
  for (const json_node& node : nodes) {
    TRY_SET(std::string name, node.text());
    if (name != "__file_uri" && name != "__file_bucket" && name != "__file_path")
      return node.refuse("give __file_uri, __file_bucket or __file_path");
    if (!std::ranges::contains(names, name))
      names.push_back(std::move(name));
  }
  return names;
}

result<batch_input_ptr> read_files(std::vector<stored_file> files, std::vector<std::string> system_fields,
                                   const input_request& request) {
  TRY_SET(auto cutter, make_file_cutter(request));
  std::erase_if(system_fields, [&](const std::string& name) { return !request.wanted.values(name); });
  return std::make_unique<file_list_input>(std::move(files), std::move(system_fields), request,
                                           std::move(cutter));
}

result<std::vector<stored_file>> list_source_files(const input_source& source, const std::stop_token& stop) {
  const json::value any_format{{"type", "json"}};
  input_request request{.wanted = {.values = [](std::string_view) { return true; }}, .stop = stop};
  TRY_SET(request.format, parse_input_format(json_node(any_format)));
  TRY_SET(const batch_input_ptr input, source.open(request));
  auto* const list = dynamic_cast<file_list_input*>(input.get());
  if (list == nullptr)
    return fail(errc::unsupported, "the source is not a list of files");
  return std::move(*list).take_files();
}

}  // namespace freshet
