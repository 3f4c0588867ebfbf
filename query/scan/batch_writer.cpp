#include "query/scan/batch_writer.hpp"

namespace freshet {
namespace {

constexpr size_t scan_part_bytes = size_t{448} * 1024;

}  // namespace

byte_buffer batch_writer::next_part() {
  const batch_format& format = *position_.format;
  byte_buffer part;
  while (!done() && part.size() < scan_part_bytes) {
    const uint64_t in_batch = position_.rows_before % format.batch_rows;
    if (in_batch == 0)
      part.append(batch_opening());

    // Measuring first lets the rows be written with no check for room.
    const uint64_t end_max = std::min<uint64_t>(cells_.rows(), next_row_ + (format.batch_rows - in_batch));
    uint32_t end = next_row_;
    size_t bytes = 0;
    do {
      bytes += cells_.row_bytes(end++) + format.leads.bytes.size() + 2;
    } while (end < end_max && part.size() + bytes < scan_part_bytes);

    char* out = part.room(bytes);
    for (uint32_t row = next_row_; row < end; ++row) {
      if (in_batch > 0 || row > next_row_)
        *out++ = ',';
      out = write_row(out, row);
    }
    part.end_at(out);
    position_.rows_before += end - next_row_;
    next_row_ = end;
  }
  return part;
}

std::string batch_writer::batch_opening() const {
  const batch_format& format = *position_.format;
  return (position_.rows_before == 0 ? position_.opening : format.tail + ',') + format.head;
}

char* batch_writer::write_row(char* out, uint32_t row) const {
  const batch_format& format = *position_.format;
  const char* const text = cells_.text();
  const auto extents = cells_.extents();
  const size_t stride = cells_.stride();
  if (extents.empty())
    *out++ = *format.leads.bytes.data();
  if (format.compacted) {
    char lead = '[';
    for (size_t cell = row; cell < extents.size(); cell += stride) {
      const auto [start, size] = extents[cell];
      *out++ = std::exchange(lead, ',');
      out = copy_padded(out, text + start, size);
    }
    *out++ = ']';
    return out;
  }
  const char* const leads = format.leads.bytes.data();
  const uint32_t* lead = format.leads.starts.data();
  for (size_t cell = row; cell < extents.size(); cell += stride, ++lead) {
    const auto [start, size] = extents[cell];
    out = copy_padded(out, leads + lead[0], lead[1] - lead[0]);
    out = copy_padded(out, text + start, size);
  }
  *out++ = '}';
  return out;
}

}  // namespace freshet
