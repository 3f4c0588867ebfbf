#include "cli/task_watch.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include <unistd.h>

#include "base/json_node.hpp"
#include "cli/interrupt.hpp"
#include "cli/terminal.hpp"

namespace freshet::cli {
namespace {

constexpr std::chrono::milliseconds longest_status_pause{200};

std::string progress_line(const json_node& progress) {
  const double read = progress["bytesRead"].real().value_or(0);
  const double total = progress["bytesTotal"].real().value_or(0);
  return fmt::format("{}  {:.1f} MB  {} rows  {}", progress_bar(read, total), read / 1e6,
                     progress["rowsKept"].integer().value_or(0),
                     terminal_text(progress["stage"].text().value_or("")));
}

}  // namespace

result<json::value> watch_task(const query_server& server, const std::string& id) {
  const std::string route = "/druid/indexer/v1/task/" + path_step(id);
  const bool draws = isatty(STDERR_FILENO) != 0;
  for (const int signal : {SIGINT, SIGTERM})
    note_signal(signal);
  for (std::chrono::milliseconds pause{5};; pause = std::min(pause * 2, longest_status_pause)) {
    if (take_noted_signal())
      TRY(ask_server(server, route + "/shutdown", json::object()));
    TRY_SET(const json::value answer, ask_server(server, route + "/status"));
    const json_node status = json_node(answer)["status"];
    const bool ended = status["statusCode"].value() != "RUNNING";
    if (draws)
      fmt::print(stderr, "\r{}\x1b[K{}", progress_line(status["progress"]), ended ? "\n" : "");
    if (ended)
      return status.value();
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace freshet::cli
