#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "cli/setting_flags.hpp"
#include "cli/terminal.hpp"
#include "ingest/backup/frozen_folder.hpp"
#include "ingest/lookups/lookup_copy.hpp"
#include "segment/catalog/folder_check.hpp"

namespace freshet::cli {
namespace {

result<> run_check(const serve_options& options) {
  const std::string& data_dir = options.config.data_dir;
  const auto files = real_file_system();
  TRY_SET(const auto frozen, frozen_folder::of(data_dir));
  TRY_SET(folder_report report, check_folder(files, frozen->path()));
  TRY_SET(const auto lookups, lookup_copy::damage(*files, frozen->path() + "/lookups"));
  for (const auto& [name, fault] : lookups)
    report.damage["lookups/" + name].push_back(fault);

  std::string lines;
  for (const auto& [file, faults] : report.damage)
    for (const std::string& fault : faults)
      lines += terminal_text(file + ": " + boost::replace_all_copy(fault, frozen->path(), data_dir)) + "\n";
  lines += fmt::format("Checked {} segments, {} bytes. Damaged files: {}\n", report.segments, report.bytes,
                       report.damage.size());
  TRY(print_bytes(lines).and_then(flush_printed));
  if (!report.damage.empty())
    return fail(errc::damaged, "{} is damaged: checking.md in the manual says how to repair it", data_dir);
  return {};
}

}  // namespace

action declare_check(CLI::App& command) {
  command.description("Verify every checksum in a data folder, even while its server runs");
  declare_setting_flags(
      command, [](std::string_view name) { return name == "data-dir"; },
      "The server's settings file, for its data-dir");
  command.get_option("--data-dir")->description("The folder to check");
  return
      [&command] { return given_serve_options(command).and_then(run_check).transform_error(safe_to_print); };
}

}  // namespace freshet::cli
