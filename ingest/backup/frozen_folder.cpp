#include "ingest/backup/frozen_folder.hpp"

#include <filesystem>
#include <fstream>

#include <sys/stat.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/pause.hpp"
#include "base/random_id.hpp"
#include "ingest/lookups/lookup_copy.hpp"
#include "segment/catalog/commit_mark.hpp"
#include "segment/catalog/restore_mark.hpp"
#include "segment/catalog/store.hpp"

namespace freshet {
namespace {

using frozen_path = std::filesystem::path;

constexpr std::chrono::milliseconds freezer_period{200};
constexpr std::chrono::milliseconds frozen_poll_period{20};
constexpr std::chrono::seconds frozen_patience{60};

bool is_there(const frozen_path& path) {
  std::error_code ignored;
  return exists(path, ignored);
}

/// What stays is removed by the next to come.
void discard_tree(const frozen_path& path) {
  std::error_code ignored;
  remove_all(path, ignored);
}

/// None if there is no such folder.
result<std::set<std::string>> names_within(const frozen_path& folder) {
  const auto names = real_file_system()->list(folder);
  if (!names && names.error().code == errc::not_found)
    return {};
  return names.transform([](const auto& all) { return std::set(all.begin(), all.end()); });
}

/// It is held to make a request, to tell which are abandoned, and to try the data folder's lock.
result<std::shared_ptr<void>> take_frozen_gate(const frozen_path& data_dir) {
  return real_file_system()->lock(data_dir / "frozen/gate");
}

/// Removes the requests whose askers have ended, and gives the others.
std::vector<frozen_path> sweep_requests(const frozen_path& data_dir) {
  std::set<std::string> ids = names_within(data_dir / "frozen").value_or(std::set<std::string>());
  ids.erase("gate");
  std::vector<frozen_path> held;
  std::vector<frozen_path> abandoned;
  if (ids.empty())
    return held;
  if (const auto gate = take_frozen_gate(data_dir)) {
    for (const std::string& id : ids) {
      const frozen_path request = data_dir / "frozen" / id;
      const auto lock = real_file_system()->lock(request / "lock");
      (!lock && lock.error().code == errc::conflict ? held : abandoned).push_back(request);
    }
  }
  std::ranges::for_each(abandoned, discard_tree);
  return held;
}

/// Builds the `data` of one request.
class folder_filler {
public:
  folder_filler(frozen_path data_dir, frozen_path request)
      : data_dir_(std::move(data_dir)), request_(std::move(request)) {}

  /// The caller holds the data folder's lock.
  result<> from_disk() {
    TRY(refuse_unfinished_restore(*files_, data_dir_));
    TRY(begin());
    for (const char* name : {"catalog.db", "catalog.db-wal", commit_mark::file_name}) {
      std::error_code problem;
      copy_file(data_dir_ / name, filling_ / name, problem);
      if (problem && problem != std::errc::no_such_file_or_directory)
        return fail(errc::io, "cannot copy {}: {}", (data_dir_ / name).string(), problem.message());
    }
    TRY(link_all("segments"));
    TRY(link_all("lookups"));
    return finish();
  }

  result<> from_server(store& storage, const std::stop_token& stop) {
    TRY(begin());
    // Commits wait only for the links to those files that came after these.
    TRY_SET(const std::set<std::string> linked, link_all("segments"));
    std::set<std::string> named;
    const auto link_newer = [&](std::set<std::string> names) -> result<> {
      named = std::move(names);
      for (const std::string& name : named)
        if (!linked.contains(name))
          TRY(link_one("segments", name));
      return {};
    };
    TRY(storage.copy_catalog(filling_ / "catalog.db", [&] { return stop.stop_requested(); }, link_newer));
    for (const std::string& name : linked)
      if (!named.contains(name))
        TRY(files_->remove(filling_ / "segments" / name));
    TRY(lookup_copy::at_rest([&] { return link_all("lookups").transform([](const auto&) {}); }));
    return finish();
  }

  void give_up(const error& failure) const {
    discard_tree(filling_);
    std::ofstream(request_ / "failing") << failure.message;
    std::error_code ignored;
    rename(request_ / "failing", request_ / "failed", ignored);
  }

private:
  result<> begin() const {
    discard_tree(filling_);  // A server that was killed may have begun.
    TRY(files_->make_folder(filling_ / "segments"));
    return files_->make_folder(filling_ / "lookups");
  }

  /// A file that is missing stays so, for the reader to find.
  result<> link_one(const char* folder, const std::string& name) const {
    std::error_code problem;
    create_hard_link(data_dir_ / folder / name, filling_ / folder / name, problem);
    if (problem && problem != std::errc::no_such_file_or_directory)
      return fail(errc::io, "cannot make a hard link to {} in {}: {}", (data_dir_ / folder / name).string(),
                  request_.string(), problem.message());
    return {};
  }

  result<std::set<std::string>> link_all(const char* folder) const {
    TRY_SET(auto names, names_within(data_dir_ / folder));
    std::error_code ignored;
    std::erase_if(names, [&](const auto& name) { return is_directory(data_dir_ / folder / name, ignored); });
    for (const std::string& name : names)
      TRY(link_one(folder, name));
    return names;
  }

  result<> finish() const {
    std::error_code problem;
    rename(filling_, request_ / "data", problem);
    if (problem)
      return fail(errc::io, "cannot rename {}: {}", filling_.string(), problem.message());
    return {};
  }

  std::shared_ptr<file_system> files_ = real_file_system();
  frozen_path data_dir_;
  frozen_path request_;
  frozen_path filling_ = request_ / "filling";
};

/// The server could neither answer nor remove what another user had made.
result<> check_own_data_folder(const frozen_path& data_dir) {
  TRY_SET(const auto names, names_within(data_dir));
  if (!names.contains("catalog.db") && !names.contains("segments"))
    return fail(errc::not_found, "{} is no data folder: give the server's --data-dir", data_dir.string());
  struct stat found{};
  if (::stat((data_dir / "catalog.db").c_str(), &found) == 0 && found.st_uid != ::geteuid())
    return fail(errc::needs_user,
                "{0} belongs to the user with id {1}: run this as that user, with sudo -u '#{1}'",
                data_dir.string(), found.st_uid);
  return {};
}

/// Whether the request has its `data`, from a server or, if there is none, from here.
result<bool> is_frozen(const frozen_path& data_dir, const frozen_path& request) {
  if (is_there(request / "data"))
    return true;
  if (std::ifstream failed(request / "failed"); failed) {
    std::string why;
    std::getline(failed, why);
    return fail(errc::io, "the server could not copy its catalog and link its files: {}",
                why.empty() ? "see its log" : why);
  }
  const auto gate = take_frozen_gate(data_dir);
  if (!gate)
    return false;
  const auto lock = real_file_system()->lock(data_dir / "lock");
  if (!lock)
    return lock.error().code == errc::conflict ? result<bool>(false) : std::unexpected(lock.error());
  if (!is_there(request / "data"))
    TRY(folder_filler(data_dir, request).from_disk());
  return true;
}

}  // namespace

result<std::unique_ptr<const frozen_folder>> frozen_folder::of(const std::string& data_dir) {
  TRY(check_own_data_folder(data_dir));
  const std::shared_ptr<file_system> files = real_file_system();
  TRY(files->make_folder(data_dir + "/frozen"));
  sweep_requests(data_dir);

  std::unique_ptr<frozen_folder> made(new frozen_folder(fmt::format("{}/frozen/{}", data_dir, random_id())));
  {
    const std::shared_ptr<void> turn = await_turn_at_lock(data_dir);
    TRY(files->make_folder(made->request_));
    TRY_SET(made->lock_, files->lock(made->request_ + "/lock"));
  }
  const auto deadline = std::chrono::steady_clock::now() + frozen_patience;
  while (true) {
    const bool awaited = std::chrono::steady_clock::now() < deadline || is_there(made->request_ + "/filling");
    TRY_SET(const bool ready, is_frozen(data_dir, made->request_));
    if (ready)
      return made;
    if (!awaited)
      return fail(
          errc::timeout,
          "another process has the data folder {} and has not answered in {} s: if it is a server older "
          "than this program, stop it first",
          data_dir, frozen_patience.count());
    std::this_thread::sleep_for(frozen_poll_period);
  }
}

frozen_folder::~frozen_folder() {
  lock_.reset();  // First, so that no server fills it again.
  discard_tree(request_);
}

std::jthread start_freezer(store& storage, std::string data_dir) {
  return std::jthread([&storage, data_dir = std::move(data_dir)](const std::stop_token& stop) {
    while (pause_unless_stopped(freezer_period, stop)) {
      for (const frozen_path& request : sweep_requests(data_dir)) {
        if (is_there(request / "data") || is_there(request / "failed"))
          continue;
        folder_filler filler(data_dir, request);
        if (const result<> filled = filler.from_server(storage, stop); !filled && !stop.stop_requested()) {
          log::warning("a backup or a check cannot begin: {}", filled.error().message);
          filler.give_up(filled.error());
        }
      }
    }
  });
}

std::shared_ptr<void> await_turn_at_lock(const std::string& data_dir) {
  const auto deadline = std::chrono::steady_clock::now() + frozen_patience;
  auto gate = take_frozen_gate(data_dir);
  while (!gate && gate.error().code == errc::conflict && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(frozen_poll_period);
    gate = take_frozen_gate(data_dir);
  }
  return gate.value_or(nullptr);
}

}  // namespace freshet
