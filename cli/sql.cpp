#include <memory>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/query_text.hpp"
#include "cli/sql_shell.hpp"
#include "cli/terminal.hpp"

namespace freshet::cli {
namespace {

struct sql_options {
  std::string statement;
  std::string file;
  query_server server;
  std::string format;
};

result<> run_sql_command(sql_options options) {
  if (options.statement.empty() && options.file.empty() && isatty(STDIN_FILENO) != 0) {
    options.server.interrupted = take_noted_signal;
    sql_session session(options.server, options.format, true);
    run_sql_shell(session);
    return {};
  }
  const std::string file = options.file.empty() ? "-" : options.file;
  const result<std::string> script = options.statement.empty() ? read_query_text(file) : options.statement;
  if (!script)
    return fail(errc::invalid_input, "cannot read {}: {}", file == "-" ? "standard input" : file,
                script.error().message);
  return sql_session(options.server, options.format, isatty(STDERR_FILENO) != 0).run_script(*script);
}

}  // namespace

action declare_sql(CLI::App& command) {
  const auto options = std::make_shared<sql_options>();
  command.description("Run SQL on a server, or open a shell");
  CLI::Option* const statement =
      command.add_option("statement", options->statement, "Without it or --file, standard input is read")
          ->type_name("SQL");
  command.add_option("--file", options->file, "Holds statements with semicolons between them")
      ->type_name("FILE")
      ->excludes(statement);
  declare_answer_options(command, options->server, options->format);
  return [options] { return run_sql_command(*options).transform_error(safe_to_print); };
}

}  // namespace freshet::cli
