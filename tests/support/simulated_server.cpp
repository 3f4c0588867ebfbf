#include "tests/support/simulated_server.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/time/iso.hpp"
#include "tests/support/memory_tables.hpp"

namespace freshet::testing {
namespace {

constexpr const char* simulated_spills = "/spill";

class watched_disk final : public file_system {
public:
  watched_disk(std::shared_ptr<memory_disk> disk, const std::function<void()>& on_create)
      : disk_(std::move(disk)), on_create_(on_create) {}

  result<std::unique_ptr<writable_file>> create(const std::string& path) override {
    if (const auto call = on_create_)
      call();
    return disk_->create(path);
  }
  result<> make_folder(const std::string& path) override { return disk_->make_folder(path); }
  result<> sync_folder(const std::string& path) override { return disk_->sync_folder(path); }
  result<std::vector<std::string>> list(const std::string& path) override { return disk_->list(path); }
  result<std::shared_ptr<const readable_file>> open(const std::string& path) override {
    return disk_->open(path);
  }
  result<> remove(const std::string& path) override { return disk_->remove(path); }
  result<> overwrite(const std::string& path, std::string_view bytes) override {
    return disk_->overwrite(path, bytes);
  }
  result<> occupy(const std::string& path, uint64_t bytes) override { return disk_->occupy(path, bytes); }
  result<std::shared_ptr<void>> lock(const std::string& path) override { return disk_->lock(path); }
  const char* sqlite_vfs() const override { return disk_->sqlite_vfs(); }

private:
  std::shared_ptr<memory_disk> disk_;
  const std::function<void()>& on_create_;
};

class pinned_table final : public table_source {
public:
  explicit pinned_table(view pinned) : pinned_(std::move(pinned)) {}
  result<view> pin(const std::string& /*datasource*/, std::span<const interval> /*intervals*/) override {
    return pinned_;
  }

private:
  view pinned_;
};

}  // namespace

simulated_server::simulated_server() {
  workers_.stop();
  topic.shape.granularity = json_text(granularity().to_json());
  must(rig.disk->make_folder(simulated_spills));
  open();
}

void simulated_server::open() {
  stream_.reset();
  rig.files = std::make_shared<watched_disk>(rig.disk, on_new_file);
  must(rig.open());
  stream_ = rig.new_indexer(topic);
}

void simulated_server::restart(memory_disk::unsynced fate, uint32_t seed) {
  rig.disk = rig.disk->after_crash(fate, seed);
  open();
}

result<> simulated_server::consume() {
  TRY(index_rows(*stream_, topic, topic.rows.size()));
  stream_->publish();
  return {};
}

result<> simulated_server::persist_stream() {
  // The stream has one writer, so nothing else may happen within its persist.
  auto hook = std::exchange(on_new_file, {});
  auto outcome = stream_->has_news() ? persist(*rig.storage, stream_->seal()) : result<>();
  on_new_file = std::move(hook);
  return outcome;
}

result<batch_task_ptr> simulated_server::parse_task(const std::string& spec) const {
  const json::value parsed = json_of(spec);
  return (parsed.at("type") == "compact" ? make_compact_task : make_index_task)(json_node(parsed, ""),
                                                                                config_);
}

result<> simulated_server::run_task(const batch_task& task, const std::string& id,
                                    const std::function<void()>& claiming) {
  task_progress progress;
  task_context context{
      .storage = *rig.storage,
      .files = *rig.files,
      .workers = workers_,
      .memory = memory_,
      .memory_bytes = size_t{1} << 20,
      .config = config_,
      .spill_folder = simulated_spills,
      .progress = progress,
      .persist_live = [&](const std::string&,
                          std::span<const interval>) { return persist_stream().transform(claiming); },
      .record_success = [&](document_table& table) { return table.put("task", {.name = id}); }};
  return task.run(context);
}

bool simulated_server::has_succeeded(const std::string& id) const {
  return must(rig.storage->read_documents([&](document_table& table) { return table.find("task", id); }))
      .has_value();
}

std::vector<int64_t> simulated_server::scan(view pinned, interval times, std::string_view order) {
  const json::value answer =
      json_of(must(answer_text({.tables = std::make_shared<pinned_table>(std::move(pinned)),
                                .workers = &workers_,
                                .files = rig.disk,
                                .spill_folder = simulated_spills,
                                .memory = &memory_.queries},
                               json::object{{"queryType", "scan"},
                                            {"dataSource", rig.name},
                                            {"intervals", iso_text(times)},
                                            {"order", order},
                                            {"columns", json::array{time_column, "id"}},
                                            {"resultFormat", "compactedList"}})));
  std::vector<time_ms> keys;
  std::vector<int64_t> ids;
  for (const json::value& batch : answer.as_array())
    for (const json::value& row : batch.at("events").as_array()) {
      keys.push_back(row.at(0).as_int64() * (order == "descending" ? -1 : 1));
      ids.push_back(row.at(1).as_int64());
    }
  if (order != "none" && !std::ranges::is_sorted(keys))
    throw std::runtime_error("a scan is out of order");
  std::ranges::sort(ids);
  return ids;
}

std::vector<std::string> simulated_server::spare_files() const {
  auto names = must(rig.disk->list(rig.folder + "/segments"));
  for (const view_entry& entry : rig.pin().entries)
    if (const auto* stored = dynamic_cast<const stored_piece*>(entry.rows.get()))
      std::erase(names, stored->record().file);
  std::ranges::copy(must(rig.disk->list(simulated_spills)), std::back_inserter(names));
  return names;
}

}  // namespace freshet::testing
