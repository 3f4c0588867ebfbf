#include <memory>
#include <optional>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "base/time/iso.hpp"
#include "cli/commands.hpp"
#include "cli/export_reading.hpp"
#include "cli/output_files.hpp"
#include "cli/quantities.hpp"
#include "cli/terminal.hpp"

namespace freshet::cli {
namespace {

struct export_options {
  export_reading reading;
  std::string file = "-";
  std::string format;
  bool overwrite = false;
  std::vector<std::string> columns;
  std::optional<std::string> filter;
  std::vector<std::string> intervals;
  std::optional<int64_t> snapshot;
  std::optional<std::string> as_of;
  std::optional<int64_t> appends_after;
  std::vector<int64_t> appends_between;
  std::string task_size = "16MiB";
};

using format_maker = std::unique_ptr<export_format> (*)(table_schema, byte_taker);

result<format_maker> export_format_for(const export_options& options) {
  const bool piped = options.file == "-";
  std::string name = "." + options.format;
  if (options.format.empty())
    name = piped ? ".jsonl" : ascii_lower(std::filesystem::path(options.file).extension().string());
  if (name == ".csv")
    return csv_export;
  if (name == ".jsonl" || name == ".ndjson" || name == ".json")
    return jsonl_export;
  if (name != ".parquet")
    return fail(errc::invalid_input, "'{}' does not end in .parquet, .csv or .jsonl: give --format",
                options.file);
  if (piped && isatty(STDOUT_FILENO) != 0)
    return fail(errc::invalid_input, "Parquet is not for a terminal: name a file");
  return parquet_export;
}

/// Null if all rows are wanted.
result<json::value> export_filter(const export_options& options) {
  json::array filters;
  if (options.filter) {
    const auto filter = parse_json(*options.filter);
    if (!filter || !filter->is_object())
      return fail(errc::invalid_input, "--filter is '{}': give a native filter, as a JSON object{}",
                  excerpt(*options.filter), filter ? "" : " (" + filter.error().message + ")");
    filters.push_back(*filter);
  }
  for (const std::string& text : options.intervals)
    if (const auto span = parse_interval(text); !span)
      return fail(errc::invalid_input, "--interval is '{}': {}", excerpt(text), span.error().message);
  if (!options.intervals.empty())
    filters.push_back(
        {{"type", "interval"}, {"dimension", "__time"}, {"intervals", json::value_from(options.intervals)}});
  if (filters.size() > 1)
    return json::object{{"type", "and"}, {"fields", std::move(filters)}};
  return filters.empty() ? json::value() : filters.front();
}

result<time_ms> export_time(const std::string& text) {
  constexpr size_t date_digits_max = 8;
  const auto millis = text.size() > date_digits_max ? parse_long(text) : std::nullopt;
  if (const auto time = millis ? millis : parse_iso(text, {.space_separator = true}))
    return *time;
  return fail(errc::invalid_input,
              "--as-of is '{}': give a time such as 2024-03-14T09:30Z, or milliseconds since 1970",
              excerpt(text));
}

result<json::value> export_plan_request(const export_options& options) {
  const auto task_bytes = parse_size(options.task_size);
  if (!task_bytes)
    return fail(errc::invalid_input, "--task-size is '{}': {}", excerpt(options.task_size),
                task_bytes.error().message);
  // At this cost each piece is a task of its own, so no packing changes the order of the segments.
  json::object request{
      {"options", {{"read.split.target-size", *task_bytes}, {"read.split.open-file-cost", *task_bytes}}}};
  TRY_SET(json::value filter, export_filter(options));
  if (!filter.is_null())
    request["filter"] = std::move(filter);
  if (!options.columns.empty())
    request["project"] = json::value_from(options.columns);
  if (options.snapshot)
    request["snapshotId"] = *options.snapshot;
  if (options.as_of) {
    TRY_SET(request["asOfTime"], export_time(*options.as_of));
  }
  if (options.appends_after)
    request["appendsAfter"] = *options.appends_after;
  if (!options.appends_between.empty())
    request["appendsBetween"] = json::value_from(options.appends_between);
  return request;
}

std::string export_origin(const export_options& options, const json_node& plan) {
  if (!plan["snapshotId"].given())
    return "before its first snapshot";
  const std::string id = json_text(plan["snapshotId"].value());
  if (options.appends_after || !options.appends_between.empty())
    return fmt::format("appended after snapshot {} up to snapshot {}",
                       options.appends_after ? *options.appends_after : options.appends_between.front(), id);
  return "at snapshot " + id;
}

/// Returns a phrase on how much was written.
result<std::string> write_export(const export_reading& reading, const json_node& plan, format_maker make,
                                 const byte_taker& out, bool draws) {
  TRY_SET(table_schema columns, parse_table_schema(plan["schema"]));
  TRY_SET(const auto tasks, plan["tasks"].elements());
  double bytes = 0;
  const auto format = make(std::move(columns), [&](std::string_view more) {
    bytes += static_cast<double>(more.size());
    return out(more);
  });
  const auto draw = [&](size_t done, int64_t rows) {
    if (draws && !tasks.empty())
      fmt::print(stderr, "\r{}  {:.1f} MB  {} rows\x1b[K",
                 progress_bar(static_cast<double>(done), static_cast<double>(tasks.size())), bytes / 1e6,
                 rows);
  };
  TRY(format->begin());
  draw(0, 0);
  const auto rows = export_tasks(reading, tasks, *format, draw);
  if (draws && !tasks.empty())
    fmt::print(stderr, "\n");
  TRY(auto(rows));
  TRY(format->finish());
  return fmt::format("{} row{} ({:.1f} MB)", *rows, *rows == 1 ? "" : "s", bytes / 1e6);
}

result<> run_export_command(const export_options& options) {
  TRY_SET(const format_maker make, export_format_for(options));
  TRY_SET(const json::value request, export_plan_request(options));
  const bool piped = options.file == "-";
  export_reading reading = options.reading;
  pending_file file;
  if (!piped) {
    TRY(file.open(options.file, options.overwrite));
    reading.scratch_folder = file.folder();
  }
  TRY_SET(const json::value answer, ask_server(reading.server, table_route(reading.table, "plan"), request));
  const json_node plan(answer);
  const byte_taker out = [&](std::string_view bytes) {
    return piped ? print_bytes(bytes) : file.append(bytes);
  };
  const bool draws = isatty(STDERR_FILENO) != 0 && (!piped || isatty(STDOUT_FILENO) == 0);
  TRY_SET(const std::string amount, write_export(reading, plan, make, out, draws));
  TRY(piped ? flush_printed() : file.publish());
  fmt::println(stderr, "Exported {} of '{}' {} to {}", amount, terminal_text(reading.table),
               export_origin(options, plan), piped ? "standard output" : terminal_text(options.file));
  return {};
}

void declare_export_choices(CLI::App& command, export_options& options) {
  CLI::App& rows = *command.add_option_group("Which rows and columns");
  rows.add_option("--columns", options.columns, "These alone, in this order")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  rows.add_option("--filter", options.filter, "A native filter")->type_name("JSON");
  rows.add_option("--interval", options.intervals, "Of __time; it may be given many times")
      ->type_name("START/END")
      ->allow_extra_args(false);
  // An empty value, as from an unset variable, must not mean the whole table.
  const CLI::Validator filled(
      [](const std::string& text) { return std::string(text.empty() ? "it is empty" : ""); }, "");
  rows.get_option("--filter")->check(filled);
  CLI::Option* const snapshot =
      rows.add_option("--snapshot", options.snapshot, "The table as this commit left it")
          ->type_name("ID")
          ->check(filled);
  CLI::Option* const as_of = rows.add_option("--as-of", options.as_of, "The table as it was then")
                                 ->type_name("TIME")
                                 ->check(filled)
                                 ->excludes(snapshot);
  CLI::Option* const after =
      rows.add_option("--appends-after", options.appends_after, "The rows appended since this commit")
          ->type_name("ID")
          ->check(filled)
          ->excludes(snapshot, as_of);
  rows.add_option("--appends-between", options.appends_between,
                  "Those after the first, up to and with the second")
      ->type_name("ID")
      ->check(filled)
      ->expected(2)
      ->allow_extra_args(false)
      ->excludes(snapshot, as_of, after);
}

}  // namespace

action declare_export(CLI::App& command) {
  const auto options = std::make_shared<export_options>();
  export_reading& reading = options->reading;
  command.description("Write the rows of a table as Parquet, CSV or JSON Lines");
  command.add_option("table", reading.table, "The datasource")->type_name("TABLE")->required();
  command.add_option("file", options->file, "- or none is standard output")->type_name("FILE");
  command
      .add_option("--format", options->format,
                  "The default goes by the file's ending, and is jsonl without a file")
      ->check(CLI::IsMember({"parquet", "csv", "jsonl"}));
  command.add_flag("--overwrite", options->overwrite, "Replace the file if it exists");
  declare_server_flags(command, reading.server);
  command.add_flag("--compressed", reading.server.compressed, "Ask for gzip, which helps on a slow network");
  command.add_option("--jobs", reading.jobs, "How many tasks to read at once")
      ->capture_default_str()
      ->check(CLI::Range(1, 64));
  command.add_option("--task-size", options->task_size, "A larger segment is read in pieces")
      ->type_name("SIZE")
      ->capture_default_str();
  command.add_option("--retries", reading.retries, "Of a task, if the server is away or busy")
      ->capture_default_str()
      ->check(CLI::Range(0, 1000));
  declare_export_choices(command, *options);
  return [options] { return run_export_command(*options).transform_error(safe_to_print); };
}

}  // namespace freshet::cli
