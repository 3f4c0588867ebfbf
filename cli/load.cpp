#include <algorithm>
#include <cstdio>
#include <memory>

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "base/json_node.hpp"
#include "cli/commands.hpp"
#include "cli/ingest_sample.hpp"
#include "cli/proposing.hpp"
#include "cli/serve_options.hpp"
#include "cli/task_watch.hpp"
#include "cli/terminal.hpp"
#include "ingest/propose/whole_specs.hpp"
#include "ingest/sources/file_sources.hpp"
#include "ingest/sources/file_store.hpp"

namespace freshet::cli {
namespace {

struct load_options {
  ingest_options common{.given = {.for_topic = false}, .sample_records = 10'000};
  std::vector<std::string> files;
  std::string source_file;
  serve_options stores;
  std::string chunks = "day";
  bool append = false;
  bool overwrite = false;
  bool strict = false;
  bool send = false;
};

/// No error quotes the file, which may hold secrets.
result<json::object> read_source_file(const std::string& path) {
  constexpr size_t bytes_max = size_t{1} << 20;
  if (path.empty())
    return json::object();
  TRY_SET(const stored_file file, local_file(path, {}));
  TRY_SET(const std::string text, read_whole(file, bytes_max, {}));
  result<json::value> source = parse_json(text);
  if (!source || !source->is_object())
    return fail(errc::invalid_input, "{}: --source needs a JSON object with the fields of an inputSource",
                path);
  return std::move(source->as_object());
}

json::value task_spec_by(const propose::load_proposal& load, const load_options& options) {
  json::value spec = propose::task_spec_of(load);
  spec.at_pointer("/spec/dataSchema/granularitySpec/segmentGranularity") = options.chunks;
  spec.at_pointer("/spec/ioConfig/appendToExisting") = !options.overwrite;
  if (options.strict)
    spec.at_pointer("/spec/tuningConfig").as_object()["maxParseExceptions"] = 0;
  return spec;
}

/// For the eye, rows that are sent are only counted.
void shorten_sent_rows(json::value& source) {
  if (json::value* const data = source.as_object().if_contains("data"))
    *data = fmt::format("({} bytes of rows)", data->as_string().size());
  if (json::value* const delegates = source.as_object().if_contains("delegates"))
    std::ranges::for_each(delegates->as_array(), shorten_sent_rows);
}

result<> expect_no_datasource(const query_server& server, const std::string& name) {
  TRY_SET(const json::value names, ask_server(server, "/druid/coordinator/v1/datasources"));
  if (names.is_array() && std::ranges::contains(names.get_array(), json::value(name)))
    return fail(
        errc::conflict,
        "the datasource '{}' has rows already: give --append to add to them, --overwrite to replace the "
        "time chunks that get a row, or another --datasource",
        excerpt(name));
  return {};
}

/// Prints the last faults of a task that succeeded, and says what became of its rows.
result<std::string> describe_load(const query_server& server, const std::string& id,
                                  const std::string& datasource) {
  TRY_SET(const json::value report,
          ask_server(server, fmt::format("/druid/indexer/v1/task/{}/reports", path_step(id))));
  const json_node payload = json_node(report)["ingestionStatsAndErrors"]["payload"];
  TRY_SET(const auto faults, payload["unparseableEvents"]["buildSegments"].elements());
  for (const json_node& fault : faults) {
    TRY_SET(const auto details, fault["details"].texts());
    fmt::println(stderr, "{}: {}", fault["errorType"].value() == "unparseable" ? "rejected" : "lost a value",
                 terminal_text(fmt::format("{}", fmt::join(details, "; "))));
  }
  const json_node counts = payload["rowStats"]["buildSegments"];
  TRY_SET(const int64_t sound, counts["processed"].integer());
  TRY_SET(const int64_t flawed, counts["processedWithError"].integer());
  TRY_SET(const int64_t rejected, counts["unparseable"].integer());
  return fmt::format("Rows kept in '{}': {}{}. Rows rejected: {}", datasource, sound + flawed,
                     flawed > 0 ? fmt::format(", of which {} lost a value", flawed) : "", rejected);
}

result<> submit_load(const json::value& spec, const std::string& datasource, const load_options& options) {
  const query_server& server = options.common.server;
  if (!options.append && !options.overwrite)
    TRY(expect_no_datasource(server, datasource));
  TRY_SET(const json::value accepted, ask_server(server, "/druid/indexer/v1/task", spec));
  TRY_SET(const std::string id, json_node(accepted)["task"].text());
  TRY_SET(const json::value ended, watch_task(server, id));
  if (const json_node status(ended); status["statusCode"].value() != "SUCCESS")
    return fail(errc::needs_user, "nothing was loaded: {}",
                status["errorMsg"].text().value_or("the task failed"));
  TRY_SET(const std::string outcome, describe_load(server, id, datasource));
  return show_first_query(outcome, datasource, options.common);
}

result<> run_load_command(const load_options& options) {
  const ingest_options& common = options.common;
  if (options.files.empty() && options.source_file.empty())
    return fail(errc::invalid_input, "give files or URIs, or --source");
  TRY_SET(propose::hints given, hints_of(common));
  if (common.datasource.empty())
    given.datasource =
        propose::datasource_for(options.files.empty() ? options.source_file : options.files.front());
  TRY_SET(json::object source, read_source_file(options.source_file));
  TRY_SET(const propose::load_proposal load, propose::propose_load({.paths = options.files,
                                                                    .encoding = common.encoding,
                                                                    .sample_rows = common.sample_records,
                                                                    .send = options.send,
                                                                    .source = std::move(source),
                                                                    .config = options.stores.config},
                                                                   given));
  const json::value spec = task_spec_by(load, options);
  TRY_SET(json::value shown, propose::masked_spec(spec, options.stores.config));
  if (common.format != "json")
    shorten_sent_rows(shown.at("spec").at("ioConfig").at("inputSource"));
  TRY(show_proposal(shown, load.made, common));
  return common.print_only ? result<>() : submit_load(spec, given.datasource, options);
}

/// The server has its own, so they go in no spec.
void declare_store_flags(CLI::App& command, serve_options& stores) {
  CLI::App& flags = *command.add_option_group("How the sample reaches a store, as for freshet serve");
  for (const serve_setting& setting : source_settings()) {
    if (setting.name.starts_with("input-") && setting.name != "input-jdbc-properties")
      continue;
    const auto apply = [&stores, set = setting.set](const std::string& text) {
      const result<> outcome = set(stores, text);
      return outcome ? std::string() : outcome.error().message;
    };
    flags.add_option("--" + setting.name)
        ->description(setting.help)
        ->check(apply)
        ->type_name(setting.placeholder);
  }
}

}  // namespace

action declare_load(CLI::App& command) {
  const auto options = std::make_shared<load_options>();
  ingest_options& common = options->common;
  command.description("Sample files, propose a spec, show its rows and load them");
  command
      .add_option("files", options->files,
                  "Paths or URIs of JSON, delimited text, Parquet, ORC or Avro; - is standard input")
      ->type_name("FILE");
  command
      .add_option("--source", options->source_file,
                  "Holds further fields for the inputSource of URIs, or a whole sql or iceberg source")
      ->type_name("FILE");
  command.add_flag("--print", common.print_only, "Load nothing; no server is needed");
  CLI::Option* const append =
      command.add_flag("--append", options->append, "Add to a datasource that has rows");
  command.add_flag("--overwrite", options->overwrite, "Replace each time chunk that gets a row")
      ->excludes(append);
  command.add_flag("--strict", options->strict, "Load nothing if any row is rejected or loses a value");
  command.add_flag("--send", options->send, "Send the rows, to a server that cannot read the files");
  command.add_option("--chunks", options->chunks, "The segmentGranularity")->capture_default_str();
  command.add_option("--encoding", common.encoding, "The files' encoding")->capture_default_str();
  command.add_option("--sample", common.sample_records, "How many rows to sample")
      ->capture_default_str()
      ->check(CLI::Range(1, 100'000));
  declare_proposal_flags(command, common);
  declare_store_flags(command, options->stores);
  return [options] { return run_load_command(*options).transform_error(safe_to_print); };
}

}  // namespace freshet::cli
