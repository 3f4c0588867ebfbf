#include <algorithm>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "ingest/formats/formats.hpp"
#include "ingest/formats/line_splitter.hpp"
#include "ingest/formats/reader_format.hpp"
#include "ingest/formats/text_columns.hpp"
#include "ingest/formats/text_run.hpp"

namespace freshet {
namespace {

static_assert(line_cells_max <= record_fields_max);

class delimited_reader {
public:
  delimited_reader(const delimited_spec& spec, const wanted_fields& wanted)
      : splitter_(spec.delimiter, spec.quotes),
        columns_(wanted, spec.list_delimiter, spec.parses_numbers),
        skip_rows_(spec.skip_rows),
        has_header_(spec.has_header),
        strict_cells_(spec.strict_cells) {
    if (!has_header_)
      columns_.name(spec.columns);
  }

  raw_rows read(const record_batch& batch, uint32_t first) {
    return read_text_run(batch, first, columns_.fields(), [this](std::string_view value, raw_rows& raw) {
      read_record(value, raw);
      return static_cast<uint32_t>(raw.parts.size());
    });
  }

  bool spent() const { return columns_.spent() || largest_record_ > text_kept_bytes_max; }

private:
  void read_record(std::string_view value, raw_rows& raw) {
    largest_record_ = std::max(largest_record_, value.size());
    columns_.start_record(value);
    std::string_view rest = value;
    for (int64_t skipped = 0; skipped < skip_rows_ && !rest.empty(); ++skipped)
      take_text_line(rest);
    splitter_.start(rest);
    if (const result<> named = has_header_ ? read_header() : result<>(); !named) {
      raw.malformed.push_back({raw.next_record - 1, "its header cannot be read: " + named.error().message});
      return;
    }
    const size_t head = value.size() - splitter_.rest().size();
    while (!splitter_.done()) {
      const split_line line = splitter_.next();
      if (line.text.empty())
        continue;
      const record_part part = part_within(value, line.bytes, head);
      if (is_sound(line)) [[likely]]
        add_row(line, part, raw);
      else
        raw.malformed.push_back({raw.next_record - 1, fault_of(line), part});
    }
  }

  bool is_sound(const split_line& line) const {
    return line.fault == split_fault::none && columns_.is_text(line.text);
  }

  std::string fault_of(const split_line& line) const {
    return columns_.is_text(line.text) ? describe(line.fault) : "it is not valid UTF-8";
  }

  bool passes_strictly(const split_line& line, record_part part, raw_rows& raw) const {
    size_t used = line.cells.size();
    while (used > 0 && trimmed(line.cells[used - 1]).empty())
      --used;
    if (used > columns_.size())
      raw.malformed.push_back(
          {raw.next_record - 1,
           fmt::format("it has {} cells for {} columns; a cell that holds the separator needs quotes", used,
                       columns_.size()),
           part});
    return used > 0 && used <= columns_.size();
  }

  void add_row(const split_line& line, record_part part, raw_rows& raw) {
    if (strict_cells_ && !passes_strictly(line, part, raw))
      return;
    const auto row = static_cast<uint32_t>(raw.parts.size());
    columns_.add_row(row, line.cells);
    raw.parts.push_back(part);
    const size_t cells = line.cells.size();
    if (has_header_ && cells > columns_.size()) [[unlikely]] {
      raw.flawed.push_back(
          {row, fmt::format("it has {} cells and the header has {}, so the last are left out; "
                            "a cell may hold a delimiter only within the quotes of csv",
                            cells, columns_.size())});
    } else if (line.has_inner_break && cells < columns_.size()) [[unlikely]] {
      raw.flawed.push_back(
          {row, fmt::format("it spans lines and has only {} of {} cells, so a stray quote may "
                            "have joined several rows",
                            cells, columns_.size())});
    }
  }

  /// Names the columns by the first line that is not blank, if there is one.
  result<> read_header() {
    split_line line;
    while (line.text.empty() && !splitter_.done())
      line = splitter_.next();
    if (!is_sound(line))
      return fail(errc::malformed, "{}", fault_of(line));
    if (line.text == header_)
      return {};
    std::vector<std::string> names;
    names.reserve(line.cells.size());
    for (const std::string_view cell : line.cells)
      names.push_back(cell.empty() ? numbered_column(names.size()) : std::string(cell));
    std::vector<std::string_view> sorted(names.begin(), names.end());
    std::ranges::sort(sorted);
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
      return fail(errc::malformed, "it names '{}' twice; list other names in columns, with skipHeaderRows",
                  excerpt(*twice));
    columns_.name(names);
    header_ = line.text;
    return {};
  }

  line_splitter splitter_;
  text_columns columns_;
  int64_t skip_rows_;
  bool has_header_;
  bool strict_cells_;
  std::string header_;  ///< The line that named the columns.
  size_t largest_record_ = 0;
};

}  // namespace

result<input_format_ptr> make_format(const delimited_spec& spec, wanted_fields wanted) {
  if (spec.columns.size() > line_cells_max)
    return fail(errc::over_limit, "the input format lists {} columns, and the limit is {}",
                spec.columns.size(), line_cells_max);
  return make_reader_format<delimited_reader>(spec, std::move(wanted));
}

}  // namespace freshet
