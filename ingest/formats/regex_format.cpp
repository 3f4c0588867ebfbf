#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ingest/formats/formats.hpp"
#include "ingest/formats/line_splitter.hpp"
#include "ingest/formats/reader_format.hpp"
#include "ingest/formats/text_columns.hpp"
#include "ingest/formats/text_run.hpp"
#include "query/text/java_regex.hpp"

namespace freshet {
namespace {

class regex_line_reader {
public:
  regex_line_reader(java_regex pattern, const regex_spec& spec, const wanted_fields& wanted)
      : pattern_(std::move(pattern)), columns_(wanted, spec.list_delimiter, false) {
    columns_.name(spec.columns);
  }

  raw_rows read(const record_batch& batch, uint32_t first) {
    return read_text_run(batch, first, columns_.fields(), [this](std::string_view value, raw_rows& raw) {
      columns_.start_record(value);
      for (std::string_view rest = value; !rest.empty();)
        if (const text_line line = take_text_line(rest); !line.text.empty())
          read_line(line.text, part_within(value, line.bytes), raw);
      return static_cast<uint32_t>(raw.parts.size());
    });
  }

  bool spent() const { return columns_.spent(); }

private:
  void read_line(std::string_view text, record_part part, raw_rows& raw) {
    if (!columns_.is_text(text)) {
      raw.malformed.push_back({raw.next_record - 1, "it is not valid UTF-8", part});
    } else if (!pattern_.matches_whole(text, groups_)) {
      raw.malformed.push_back({raw.next_record - 1, "the pattern does not match the whole line", part});
    } else {
      columns_.add_row(static_cast<uint32_t>(raw.parts.size()), std::span(groups_).subspan(1));
      raw.parts.push_back(part);
    }
  }

  java_regex pattern_;
  text_columns columns_;
  std::vector<std::string_view> groups_;
};

}  // namespace

result<input_format_ptr> make_format(const regex_spec& spec, wanted_fields wanted) {
  const json::value given(spec.pattern);
  const json_node place(given, spec.place);
  TRY_SET(java_regex pattern, place.blame(java_regex::compile(spec.pattern)));
  if (spec.columns.size() > line_cells_max)
    return place.refuse(fmt::format("list at most {} columns for it", line_cells_max), errc::over_limit);
  regex_spec named = spec;
  while (spec.columns.empty() && std::cmp_less(named.columns.size(), pattern.groups()))
    named.columns.push_back(numbered_column(named.columns.size()));
  return make_reader_format<regex_line_reader>(std::move(pattern), std::move(named), std::move(wanted));
}

}  // namespace freshet
