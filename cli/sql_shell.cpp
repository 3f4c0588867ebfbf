#include "cli/sql_shell.hpp"

#include <algorithm>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>

#include <editline/readline.h>

#include "base/text.hpp"
#include "cli/interrupt.hpp"
#include "cli/terminal.hpp"
#include "query/sql/parse/lexer.hpp"

namespace freshet::cli {
namespace {

constexpr int history_entries_max = 1000;
constexpr std::string_view shell_help =
    R"(End a statement with a semicolon. \d lists tables, \d NAME gives a table's columns, and \q leaves.)";

/// In `~/.freshet_history`, which only its owner can read.
class shell_history {
public:
  shell_history() {
    if (const char* const home = std::getenv("HOME"))  // NOLINT(concurrency-mt-unsafe): there is one thread.
      path_ = fmt::format("{}/.freshet_history", home);
    using_history();
    stifle_history(history_entries_max);
    read_history(path_.c_str());
  }

  /// An external source may hold secrets, so a statement that may name one is not kept.
  void add(std::string_view entry) const {
    const std::string lower = ascii_lower(entry);
    if (lower.contains("extern") || lower.contains("password"))
      return;
    add_history(std::string(entry).c_str());
    write_history(path_.c_str());
  }

private:
  std::string path_;
};

bool is_whole_entry(std::string_view text) {
  if (trimmed(text).starts_with('\\'))
    return true;
  const auto tokens = sql::split_statement(text);
  if (!tokens)
    return !tokens.error().message.contains("never closed");
  return tokens->size() == 1 || tokens->end()[-2].written == ";";
}

/// Nothing at the end of the input. Ctrl-C gives an empty entry.
std::optional<std::string> read_shell_entry() {
  std::string text;
  while (text.empty() || !is_whole_entry(text)) {
    const std::unique_ptr<char, decltype(&std::free)> line(readline(text.empty() ? "freshet> " : "      -> "),
                                                           std::free);
    if (!line) {
      fmt::println("");
      return take_noted_signal() ? std::optional<std::string>("") : std::nullopt;
    }
    text.append(line.get()).push_back('\n');
  }
  return std::string(trimmed(text));
}

result<> run_shell_command(const sql_session& session, std::string_view command) {
  if (command == R"(\d)")
    return session.run_query(
        "SELECT TABLE_NAME AS name FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'druid' ORDER BY 1");
  if (!command.starts_with(R"(\d )"))
    return fail(errc::invalid_input, "{}", shell_help);
  return session.run_query(
      "SELECT COLUMN_NAME AS name, DATA_TYPE AS type FROM INFORMATION_SCHEMA.COLUMNS "
      "WHERE TABLE_SCHEMA = 'druid' AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION",
      {json::object{{"type", "VARCHAR"}, {"value", trimmed(command.substr(3))}}});
}

}  // namespace

void run_sql_shell(sql_session& session) {
  static_cast<void>(
      std::setlocale(LC_CTYPE, "C.UTF-8"));  // NOLINT(concurrency-mt-unsafe): there is one thread.
  const shell_history history;
  fmt::println(stderr, "{}", shell_help);
  while (true) {
    static_cast<void>(std::signal(SIGTERM, SIG_DFL));  // Watching a task takes it over.
    take_noted_signal();
    note_signal(SIGINT);
    const std::optional<std::string> entry = read_shell_entry();
    if (!entry || *entry == R"(\q)")
      return;
    if (entry->empty())
      continue;
    history.add(*entry);
    const result<> done =
        entry->starts_with('\\') ? run_shell_command(session, *entry) : session.run_script(*entry);
    if (!done)
      fmt::println(stderr, "{}", terminal_text(done.error().message));
  }
}

}  // namespace freshet::cli
