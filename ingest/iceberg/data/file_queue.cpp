#include "ingest/iceberg/data/file_queue.hpp"

#include <algorithm>

#include "ingest/iceberg/data/avro_batches.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/remote_file.hpp"
#include "ingest/sources/unpacker.hpp"

namespace freshet::iceberg {

result<std::unique_ptr<arrow_batches>> open_table_file::next(size_t about_bytes) {
  TRY_SET(auto part, batches->next(about_bytes));
  rows_given += part ? part->rows : 0;
  if (part ? rows_given > rows_listed : rows_given < rows_listed)
    return fail(errc::invalid_input,
                "it has {}{} rows where its manifest lists {}, so it is damaged or replaced",
                part ? "at least " : "", rows_given, rows_listed);
  return part;
}

result<stored_file> file_queue::find(const table_file& file) const {
  return warehouse_.file(file.location, file.bytes > 0 ? std::optional(file.bytes) : std::nullopt,
                         request_.stop);
}

result<sized_file> file_queue::open_bytes(const table_file& file) const {
  TRY_SET(const stored_file stored, find(file));
  return random_access_to(stored, request_);
}

result<std::unique_ptr<arrow_batch_file>> file_queue::open_batches(const stored_file& stored,
                                                                   file_format format) const {
  if (format == file_format::puffin)
    return fail(errc::invalid_input, "its manifest gives it the format Puffin, which holds no rows");
  if (format == file_format::avro)
    return stored.open(request_.stop).and_then(open_avro_batches);
  TRY_SET(sized_file whole, random_access_to(stored, request_));
  return arrow_batch_file::open(std::move(whole), format == file_format::orc ? container_spec::kind::orc
                                                                             : container_spec::kind::parquet);
}

result<open_table_file> file_queue::open_next() {
  ENSURE(!waiting_.empty());
  TRY(unless_reading_stopped(request_.stop));
  while (begun_.size() < std::min(waiting_.size(), files_ahead_max)) {
    const table_file& later = *waiting_[begun_.size()];
    if (result<stored_file>& found = begun_.emplace_back(find(later)))
      read_ahead(*found, later.format == file_format::avro ? first_read::start : first_read::footer,
                 request_.stop);
  }
  const table_file& file = *waiting_.front();
  result<stored_file> found = std::move(begun_.front());
  waiting_.pop_front();
  begun_.pop_front();
  open_table_file opened{.rows_listed = file.rows};
  TRY_SET(opened.stored, blame_file(file, std::move(found)));
  TRY_SET(opened.batches, blame_file(file, open_batches(opened.stored, file.format)));
  return opened;
}

}  // namespace freshet::iceberg
