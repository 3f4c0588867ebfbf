#include "ingest/sources/unpacker.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/random_id.hpp"
#include "ingest/sources/compression.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/ranged_file.hpp"

namespace freshet {
namespace {

using read_function = std::move_only_function<result<size_t>(std::span<char>)>;

/// Ends with `errc::cancelled` after a stop.
class stoppable_stream final : public byte_stream {
public:
  stoppable_stream(read_function read, std::stop_token stop)
      : read_(std::move(read)), stop_(std::move(stop)) {}

  result<size_t> read(std::span<char> out) override {
    TRY(unless_reading_stopped(stop_));
    return read_(out);
  }

private:
  read_function read_;
  std::stop_token stop_;
};

class gauged_file final : public readable_file {
public:
  gauged_file(std::shared_ptr<const readable_file> bytes, std::shared_ptr<unpacker::gauge> gauge)
      : bytes_(std::move(bytes)), gauge_(std::move(gauge)) {}

  result<> read(uint64_t offset, std::span<char> out) const override {
    gauge_->read += out.size();
    return bytes_->read(offset, out);
  }

private:
  std::shared_ptr<const readable_file> bytes_;
  std::shared_ptr<unpacker::gauge> gauge_;
};

/// A file in the spill folder, which goes with its last reader.
class spilled_copy final : public readable_file {
public:
  explicit spilled_copy(const input_request& request)
      : files_(*request.files), path_(fmt::format("{}/input-{}", request.spill_folder, random_id())) {}
  spilled_copy(const spilled_copy&) = delete;
  spilled_copy& operator=(const spilled_copy&) = delete;
  ~spilled_copy() override { std::ignore = files_.remove(path_); }

  result<uint64_t> write(byte_stream& from) {
    TRY_SET(const auto out, files_.create(path_));
    std::vector<char> block(size_t{1} << 20);
    uint64_t size = 0;
    for (size_t count = block.size(); count == block.size(); size += count) {
      TRY_SET(count, from.fill(block));
      TRY(out->append({block.data(), count}));
    }
    TRY_SET(bytes_, files_.open(path_));
    return size;
  }

  result<> read(uint64_t offset, std::span<char> out) const override { return bytes_->read(offset, out); }

private:
  file_system& files_;
  std::string path_;
  std::shared_ptr<const readable_file> bytes_;
};

result<sized_file> spill_stream(result<byte_stream_ptr> from, const input_request& request) {
  TRY_SET(const byte_stream_ptr stream, std::move(from));
  if (request.files == nullptr)
    return fail(errc::unsupported, "it can be read only as a plain local file: download or unpack it first");
  TRY(request.files->make_folder(request.spill_folder));
  auto copy = std::make_shared<spilled_copy>(request);
  TRY_SET(const uint64_t size, copy->write(*stream));
  return sized_file{.bytes = std::move(copy), .size = size};
}

class unpacked_file final : public input_file {
public:
  struct access {
    std::function<result<byte_stream_ptr>()> stream;
    std::function<result<sized_file>()> in_place;  ///< It may be null.
  };

  unpacked_file(std::string name, packing how, access stored, const input_request& request)
      : name_(std::move(name)), how_(how), stored_(std::move(stored)), request_(request) {}

  const std::string& name() const override { return name_; }

  result<byte_stream_ptr> stream() override {
    TRY_SET(byte_stream_ptr bytes, stored_.stream());
    TRY_SET(bytes, decompressed(std::move(bytes), how_));
    // A few stored bytes may unpack for a long time.
    return std::make_unique<stoppable_stream>(
        [bytes = std::move(bytes)](std::span<char> out) { return bytes->read(out); }, request_.stop);
  }

  result<sized_file> random_access() override {
    return how_ == packing::none && stored_.in_place ? stored_.in_place() : spill_stream(stream(), request_);
  }

private:
  std::string name_;
  packing how_;
  access stored_;
  const input_request& request_;
};

}  // namespace

result<sized_file> random_access_to(const stored_file& file, const input_request& request) {
  if (file.open_in_place)
    return file.open_in_place();
  auto copy = [open = file.open, request] { return spill_stream(open(request.stop), request); };
  if (!file.remote)
    return copy();
  const auto ranges = std::make_shared<const ranged_file>(file, request.stop, std::move(copy));
  return sized_file{.bytes = ranges, .size = file.size.value_or(0), .remote = ranges};
}

unpacker::unpacker(stored_file file, input_request request)
    : stored_(std::move(file)), request_(std::move(request)) {
  gauge_->size = stored_.size;
}

unpacker::~unpacker() = default;

uint64_t unpacker::bytes_read() const {
  return std::min(gauge_->read + (ranges_ ? ranges_->bytes_asked() : 0), gauge_->size.value_or(UINT64_MAX));
}

result<byte_stream_ptr> unpacker::stream() {
  TRY_SET(byte_stream_ptr bytes, stored_.open(request_.stop));
  auto read = [bytes = std::move(bytes), seen = gauge_](std::span<char> out) {
    const result<size_t> count = bytes->read(out);
    seen->read += count.value_or(0);
    if (!seen->size)
      seen->size = bytes->size();
    return count;
  };
  return std::make_unique<stoppable_stream>(std::move(read), request_.stop);
}

result<sized_file> unpacker::in_place() {
  if (!stored_.open_in_place && !stored_.remote)
    return spill_stream(stream(), request_);
  TRY_SET(sized_file file, random_access_to(stored_, request_));
  ranges_ = file.remote;
  if (!ranges_)
    file.bytes = std::make_shared<gauged_file>(std::move(file.bytes), gauge_);
  return file;
}

result<std::unique_ptr<input_file>> unpacker::next() {
  TRY_SET(const packing how, packing_of(stored_.path));
  if (how == packing::zip)
    return next_in_zip();
  if (std::exchange(given_, true))
    return nullptr;
  return std::make_unique<unpacked_file>(
      stored_.name, how,
      unpacked_file::access{.stream = [this] { return stream(); }, .in_place = [this] { return in_place(); }},
      request_);
}

result<std::unique_ptr<input_file>> unpacker::next_in_zip() {
  if (!zip_) {
    // All of an archive is read, in small steps, so a remote one comes faster as a stream.
    TRY_SET(zip_,
            (stored_.remote ? spill_stream(stream(), request_) : in_place()).and_then(zip_reader::open));
  }
  TRY_SET(const std::optional<std::string> entry, zip_->next_entry());
  if (!entry)
    return nullptr;
  const packing how = packing_of(*entry).value_or(packing::zip);
  if (how == packing::zip)
    return fail(errc::unsupported, "its entry '{}' is an archive too: unpack it first", excerpt(*entry));
  const auto open = [this] -> result<byte_stream_ptr> {
    return std::make_unique<stoppable_stream>([this](std::span<char> out) { return zip_->read(out); },
                                              request_.stop);
  };
  return std::make_unique<unpacked_file>(fmt::format("{} ({})", stored_.name, excerpt(*entry)), how,
                                         unpacked_file::access{.stream = open}, request_);
}

}  // namespace freshet
