#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "cli/terminal.hpp"

namespace freshet::cli {

/// Writes rows to standard output in bounded memory. Rows need not have the same columns.
class row_printer {
public:
  virtual ~row_printer() = default;

  virtual result<> add(const json::object& row) = 0;
  /// Writes what it has held back.
  virtual result<> finish() = 0;
};

std::unique_ptr<row_printer> jsonl_printer();
std::unique_ptr<row_printer> table_printer();
/// With no columns given, rows wait in a temporary file until the header is known.
result<std::unique_ptr<row_printer>> csv_printer(const std::vector<std::string>& columns);
/// By `--format`: `table`, `jsonl`, `csv`, or nothing for a table on a terminal and JSON Lines elsewhere.
result<std::unique_ptr<row_printer>> printer_for(std::string_view format,
                                                 const std::vector<std::string>& columns);

/// Quoted where need be. Text that a spreadsheet would run gets a `'` before it.
std::string csv_text_field(std::string_view text);
std::string csv_field(const json::value& value);
/// Readers skip an empty line, so that gets an empty field.
std::string_view csv_line_end(bool line_is_empty);

}  // namespace freshet::cli
