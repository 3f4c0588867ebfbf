#include <algorithm>
#include <memory>
#include <thread>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/ingest_sample.hpp"
#include "cli/proposing.hpp"
#include "cli/terminal.hpp"
#include "config/supervisor_spec.hpp"
#include "ingest/propose/whole_specs.hpp"

namespace freshet::cli {
namespace {

/// Whether the server has a supervisor of that name. Fails if it is another than this.
result<bool> runs_already(const supervisor_spec& spec, const query_server& server, std::string_view route) {
  const result<json::value> found = ask_server(server, fmt::format("{}/{}", route, path_step(spec.id)));
  if (!found && found.error().code == errc::not_found)
    return false;
  TRY(found);
  if (*found == parse_json(json_text(echo(spec))).value_or(nullptr))
    return true;
  return fail(
      errc::conflict,
      "the server has another supervisor named '{}', which is left as it is: give --replace to replace it, "
      "or another --datasource",
      excerpt(spec.id));
}

/// A table exists from its first row on, and a query that follows this command should find it.
result<> await_first_row(const std::string& table, const ingest_options& options) {
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(options.timeout_seconds);
  do {
    TRY_SET(const json::value tables, ask_server(options.server, "/druid/v2/datasources"));
    if (tables.is_array() && std::ranges::contains(tables.get_array(), json::value(table)))
      return {};
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  } while (std::chrono::steady_clock::now() < deadline);
  fmt::println(stderr, "'{}' has no row yet: its supervisor's status says why", terminal_text(table));
  return {};
}

result<> submit_proposal(const json::value& request, const ingest_options& options) {
  constexpr std::string_view route = "/druid/indexer/v1/supervisor";
  TRY_SET(const supervisor_spec spec, parse_supervisor_spec(request));
  TRY_SET(const bool running, options.replace ? false : runs_already(spec, options.server, route));
  if (!running)
    TRY(ask_server(options.server, route, request));
  TRY(await_first_row(spec.schema.datasource, options));
  return show_first_query(
      fmt::format("The supervisor '{}' {}", spec.id, running ? "has this spec already" : "is submitted"),
      spec.schema.datasource, options);
}

result<> run_ingest_command(const ingest_options& options) {
  TRY_SET(const json::object consumer, consumer_properties_of(options));
  if ((options.topic.empty() || !consumer.contains("bootstrap.servers")) &&
      (options.file.empty() || !options.print_only))
    return fail(errc::invalid_input, "give --kafka and --topic, or else --file with --print");
  TRY_SET(const propose::hints given, hints_of(options));
  TRY_SET(const propose::sampled_input input, read_sample(options, consumer, given));
  TRY_SET(const propose::proposal made, propose::propose_spec(input, given));
  const json::value spec = propose::supervisor_spec_of(made, options.topic, consumer);
  TRY_SET(const json::value shown, propose::masked_spec(spec, {}));
  TRY(show_proposal(shown, made, options));
  return options.print_only ? result<>() : submit_proposal(spec, options);
}

void declare_ingest_source(CLI::App& command, ingest_options& options) {
  CLI::App& flags = *command.add_option_group("Source");
  flags.add_option("--kafka", options.brokers, "The brokers")->type_name("HOST:PORT");
  flags.add_option("--topic", options.topic, "The topic")->type_name("NAME");
  flags.add_option("--property", options.properties, "A consumer property, as for SASL or TLS")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  flags.add_option("--properties", options.properties_file, "A file of consumer properties")
      ->type_name("FILE");
  CLI::Option* const registry =
      flags.add_option("--registry", options.registry_url, "The schema registry, for Avro and Protobuf")
          ->type_name("URL");
  flags
      .add_option("--registry-property", options.registry_properties,
                  "Such as basic.auth.user.info=USER:PASSWORD")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->needs(registry);
  CLI::Option* const file =
      flags.add_option("--file", options.file, "Sample this file in place of the topic; - is standard input")
          ->type_name("FILE")
          ->excludes(registry);
  flags.add_option("--encoding", options.encoding, "The file's encoding")->capture_default_str()->needs(file);
  flags.add_option("--sample", options.sample_records, "How many records to sample")
      ->capture_default_str()
      ->check(CLI::Range(1, 100'000));
  flags
      .add_option("--timeout", options.timeout_seconds,
                  "How many seconds to wait for records, and for the first row")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 3600.0));
}

}  // namespace

action declare_ingest(CLI::App& command) {
  const auto options = std::make_shared<ingest_options>();
  command.description("Sample a topic, propose a spec, show its rows and submit it");
  CLI::Option* const print =
      command.add_flag("--print", options->print_only, "Submit nothing; no server is needed");
  command.add_flag("--replace", options->replace, "Replace another supervisor of the same name")
      ->excludes(print);
  declare_ingest_source(command, *options);
  declare_proposal_flags(command, *options);
  return [options] { return run_ingest_command(*options).transform_error(safe_to_print); };
}

}  // namespace freshet::cli
