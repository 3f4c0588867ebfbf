#include "cli/query_output.hpp"

#include <algorithm>

#include <unistd.h>

#include "base/time/iso.hpp"

namespace freshet::cli {
namespace {

/// A table is laid out a page at a time.
constexpr size_t page_rows_max = 1000;
constexpr size_t page_bytes_max = size_t{4} << 20;
/// A longer value is printed whole, and pushes the rest of its own line to the right.
constexpr size_t column_width_max = 60;

class json_lines final : public row_printer {
public:
  result<> add(const json::object& row) override {
    line_.clear();
    line_.push_back('{');
    for (const auto& [name, value] : row) {
      if (line_.size() > 1)
        line_.push_back(',');
      append_json_string(line_, name);
      line_.push_back(':');
      append_json(line_, value);
    }
    line_.append("}\n");
    return print_bytes(line_.view());
  }
  result<> finish() override { return {}; }

private:
  byte_buffer line_;
};

class aligned_table final : public row_printer {
public:
  result<> add(const json::object& row) override {
    const size_t known = columns_.size();
    std::vector<std::string> cells(known);
    for (const auto& [name, value] : row) {
      const size_t place = place_of(name);
      cells.resize(columns_.size());
      const bool time = name == "__time" && value.is_int64();
      cells[place] =
          time ? iso_text(value.get_int64())
               : terminal_text(value.is_string() ? std::string(value.get_string()) : json_text(value));
      columns_[place].numeric &= value.is_null() || (value.is_number() && !time);
      widen(columns_[place], cells[place]);
      page_bytes_ += cells[place].size();
    }
    page_bytes_ += cells.size() * sizeof(std::string);
    page_.push_back(std::move(cells));
    return page_.size() < page_rows_max && page_bytes_ < page_bytes_max ? result<>() : finish();
  }

  result<> finish() override {
    if (std::exchange(needs_header_, false))
      TRY(print_header());
    for (const auto& cells : std::exchange(page_, {}))
      TRY(print_line(cells));
    page_bytes_ = 0;
    return {};
  }

private:
  struct table_column {
    std::string title;
    size_t width = 0;
    bool numeric = true;
  };

  size_t place_of(std::string_view name) {
    const auto [entry, added] = places_.emplace(name, columns_.size());
    if (added) {
      table_column& column = columns_.emplace_back(terminal_text(name));
      widen(column, column.title);
    }
    return entry->value().get_uint64();
  }

  void widen(table_column& column, std::string_view text) {
    const size_t width = std::clamp(terminal_width(text), size_t{1}, column_width_max);
    needs_header_ |= width > column.width;
    column.width = std::max(width, column.width);
  }

  result<> print_header() {
    std::vector<std::string> titles;
    std::vector<std::string> rules;
    for (const table_column& column : columns_) {
      titles.push_back(column.title);
      rules.emplace_back(column.width, '-');
    }
    if (std::exchange(printed_header_, true))
      TRY(print_bytes("\n"));
    TRY(print_line(titles));
    return print_line(rules);
  }

  result<> print_line(const std::vector<std::string>& cells) const {
    std::string line;
    size_t gap = 0;
    for (size_t place = 0; place < cells.size(); ++place) {
      const table_column& column = columns_[place];
      const size_t spare = column.width - std::min(terminal_width(cells[place]), column.width);
      gap += column.numeric ? spare : 0;
      if (!cells[place].empty())
        line.append(std::exchange(gap, 0), ' ').append(cells[place]);
      gap += (column.numeric ? 0 : spare) + 2;
    }
    return print_bytes(line + "\n");
  }

  json::object places_;
  std::vector<table_column> columns_;
  std::vector<std::vector<std::string>> page_;
  size_t page_bytes_ = 0;
  bool needs_header_ = false;
  bool printed_header_ = false;
};

}  // namespace

std::unique_ptr<row_printer> jsonl_printer() {
  return std::make_unique<json_lines>();
}

std::unique_ptr<row_printer> table_printer() {
  return std::make_unique<aligned_table>();
}

result<std::unique_ptr<row_printer>> printer_for(std::string_view format,
                                                 const std::vector<std::string>& columns) {
  if (format == "table" || (format.empty() && isatty(STDOUT_FILENO) != 0))
    return table_printer();
  if (format == "csv")
    return csv_printer(columns);
  return jsonl_printer();
}

}  // namespace freshet::cli
