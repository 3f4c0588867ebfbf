#include "ingest/kafka/topic_watcher.hpp"

#include <algorithm>
#include <span>

#include "base/time/clock.hpp"

namespace freshet {
namespace {

constexpr size_t matching_topics_max = 10'000;

std::string topic_id_text(const rd_kafka_Uuid_t* id) {
  const bool known =
      rd_kafka_Uuid_most_significant_bits(id) != 0 || rd_kafka_Uuid_least_significant_bits(id) != 0;
  std::string text = known ? rd_kafka_Uuid_base64str(id) : "";
  // Kafka's own tools print the URL-safe alphabet.
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

}  // namespace

result<std::unique_ptr<topic_watcher>> topic_watcher::start(options given) {
  TRY_SET(auto client, survey_client::of(given.properties));
  return std::make_unique<topic_watcher>(std::move(given), std::move(client));
}

topic_watcher::topic_watcher(options given, std::shared_ptr<survey_client> client)
    : options_(std::move(given)), client_(std::move(client)), answers_(rd_kafka_queue_new(client_->get())) {
  client_->listen(this, [this](bool shut_out) {
    if (shut_out)
      report(unreachable("no broker answers"));
    stir();
  });
  thread_ = std::thread([this] { run(); });
}

topic_watcher::~topic_watcher() {
  client_->leave(this);
  stopping_ = true;
  rd_kafka_queue_yield(answers_.get());
  thread_.join();
}

uint64_t topic_watcher::ask() {
  const uint64_t ticket = ++tickets_;
  rd_kafka_queue_yield(answers_.get());
  return ticket;
}

void topic_watcher::stir() {
  if (!stirred_.exchange(true))
    rd_kafka_queue_yield(answers_.get());
}

topic_watcher::findings topic_watcher::latest() const {
  const std::scoped_lock lock(mutex_);
  return findings_;
}

void topic_watcher::run() {
  using steady = std::chrono::steady_clock;
  for (auto pause = options_.interval; !stopping_; pause = std::min(2 * pause, options_.idle_interval)) {
    const uint64_t served = tickets_;
    stirred_ = false;
    survey_once();
    const auto surveyed = steady::now();
    while (!stopping_) {
      if (stirred_ || tickets_ != served)
        pause = options_.interval;
      const auto left = surveyed + pause - steady::now();
      if (left <= steady::duration() || tickets_ != served)
        break;
      next_answer(std::chrono::ceil<std::chrono::milliseconds>(left));
    }
  }
}

void topic_watcher::survey_once() {
  auto found = describe();
  if (!found) {
    report(found.error().message);
    stir();
    return;
  }
  find_bounds(*found);
  const std::string problem = client_->problem();
  for (const auto& [name, topic] : found->survey.topics) {
    const auto silent = std::ranges::find_if(topic.partitions, std::logical_not());
    if (!found->trouble && silent != topic.partitions.end())
      found->trouble =
          fmt::format("partition {} of topic '{}' has no leader that answers{}{}",
                      silent - topic.partitions.begin(), name, problem.empty() ? "" : ": ", problem);
  }
  if (!found->trouble)
    client_->set_problem("");
  if (found->survey.topics.empty())
    found->trouble =
        options_.topics.is_pattern()
            ? fmt::format("no topic matches '{}' as a whole: create one, or correct ioConfig.topicPattern",
                          excerpt(options_.topics.text()))
            : fmt::format("topic '{}' does not exist: create it, or correct ioConfig.topic",
                          options_.topics.text());
  found->survey.time = system_time();
  publish(std::move(found->survey), std::move(found->trouble));
  options_.on_survey();
}

void topic_watcher::publish(topic_survey survey, std::optional<std::string> trouble) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(findings_.ends, [&](const auto& end) {
    const auto now = survey.topics.find(end.first.topic);
    return now == survey.topics.end() || now->second.id != findings_.survey->topics.at(end.first.topic).id;
  });
  for (const auto& [name, topic] : survey.topics) {
    for (partition_id partition{.topic = name}; const auto& bounds : topic.partitions) {
      if (bounds && std::exchange(findings_.ends[partition], bounds->end) != bounds->end)
        stirred_ = true;
      ++partition.number;
    }
  }
  if (trouble)
    stirred_ = true;
  findings_.survey = std::make_shared<const topic_survey>(std::move(survey));
  findings_.trouble = std::move(trouble);
}

std::vector<int32_t> topic_watcher::await_brokers() {
  const auto deadline = std::chrono::steady_clock::now() + kafka_request_timeout;
  // A request that waits for one broker makes the client reconnect with no back-off.
  // So after a failure none is sent until some connection is up.
  bool connected = client_->problem().empty();
  while (!stopping_ && std::chrono::steady_clock::now() < deadline) {
    size_t count = 0;
    int32_t* const learned = rd_kafka_brokers_learned_ids(client_->get(), &count);
    std::vector<int32_t> brokers(learned, learned + count);
    rd_kafka_mem_free(client_->get(), learned);
    if (count > 0 && connected)
      return brokers;
    // Nothing can interrupt this call, so it is short. The connection that it starts outlives it.
    const rd_kafka_metadata_t* metadata = nullptr;
    const rd_kafka_resp_err_t code = rd_kafka_metadata(client_->get(), 0, nullptr, &metadata, 50);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
      rd_kafka_metadata_destroy(metadata);
    connected = code != RD_KAFKA_RESP_ERR__TRANSPORT;
    next_answer(std::chrono::milliseconds(connected ? 1 : 50));
  }
  return {};
}

result<> topic_watcher::list_topics() {
  if (!options_.topics.is_pattern()) {
    names_ = {options_.topics.text()};
    return {};
  }
  const auto now = std::chrono::steady_clock::now();
  if (now < next_listing_ && !names_.empty())
    return {};
  const rd_kafka_metadata_t* answer = nullptr;
  const auto code = rd_kafka_metadata(client_->get(), 1, nullptr, &answer, kafka_request_timeout.count());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    return fail(errc::unavailable, "{}", unreachable(rd_kafka_err2str(code)));
  const std::unique_ptr<const rd_kafka_metadata_t, kafka_deleter<rd_kafka_metadata_destroy>> all(answer);
  std::vector<std::string> names;
  for (const auto& topic : std::span(all->topics, static_cast<size_t>(all->topic_cnt)))
    if (options_.topics.selects(topic.topic))
      names.emplace_back(topic.topic);
  if (names.size() > matching_topics_max)
    return fail(errc::over_limit, "{} topics match ioConfig.topicPattern, and the limit is {}: narrow it",
                names.size(), matching_topics_max);
  names_ = std::move(names);
  next_listing_ = now + options_.listing_interval;
  return {};
}

result<kafka_event> topic_watcher::request_description(const std::vector<int32_t>& brokers) {
  std::vector<const char*> texts(names_.size());
  std::ranges::transform(names_, texts.begin(), &std::string::c_str);
  const std::unique_ptr<rd_kafka_TopicCollection_t, kafka_deleter<rd_kafka_TopicCollection_destroy>> names(
      rd_kafka_TopicCollection_of_topic_names(texts.data(), texts.size()));
  result<kafka_event> answer = fail(errc::cancelled, "the source is closing");
  // Any broker can answer. Left alone, the client would wait for a controller, which a cluster need not name.
  for (size_t tries = std::min<size_t>(brokers.size(), 2); tries > 0 && !answer && !stopping_; --tries) {
    const auto request = make_admin_options(client_->get(), RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
    rd_kafka_AdminOptions_set_broker(request.get(), brokers[failed_requests_ % brokers.size()], nullptr, 0);
    rd_kafka_DescribeTopics(client_->get(), names.get(), request.get(), answers_.get());
    answer = await_answer();
    failed_requests_ += answer ? 0 : 1;
  }
  return answer;
}

result<topic_watcher::description> topic_watcher::describe() {
  description found{.survey = {.ticket = tickets_}};
  const std::vector<int32_t> brokers = await_brokers();
  if (brokers.empty())
    return fail(errc::unavailable, "{}", unreachable("no broker answers"));
  TRY(list_topics());
  if (names_.empty())
    return found;
  TRY_SET(const kafka_event answer, request_description(brokers));
  size_t count = 0;
  const auto* const* topics =
      rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(answer.get()), &count);
  if (count != names_.size())
    return fail(errc::unavailable, "the brokers did not describe {}", options_.topics.description());
  for (const auto* topic : std::span(topics, count))
    add_topic(topic, found);
  return found;
}

void topic_watcher::add_topic(const rd_kafka_TopicDescription_t* topic, description& found) const {
  const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(topic));
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
      (options_.topics.is_pattern() && rd_kafka_TopicDescription_is_internal(topic) != 0))
    return;
  const std::string name = rd_kafka_TopicDescription_name(topic);
  surveyed_topic& surveyed = found.survey.topics[name];
  size_t count = 0;
  const auto* const* partitions = rd_kafka_TopicDescription_partitions(topic, &count);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR || count == 0) {
    found.trouble =
        fmt::format("topic '{}' cannot be read: {}", name,
                    code != RD_KAFKA_RESP_ERR_NO_ERROR ? rd_kafka_err2str(code) : "it has no partitions yet");
    return;
  }
  surveyed.id = topic_id_text(rd_kafka_TopicDescription_topic_id(topic));
  surveyed.partitions.resize(count);
  for (const auto* partition : std::span(partitions, count)) {
    const rd_kafka_Node_t* leader = rd_kafka_TopicPartitionInfo_leader(partition);
    const int32_t number = rd_kafka_TopicPartitionInfo_partition(partition);
    if (leader != nullptr && rd_kafka_Node_id(leader) >= 0 && static_cast<size_t>(number) < count)
      found.led.push_back({.topic = name, .number = number});
  }
}

void topic_watcher::find_bounds(description& found) {
  offsets_by_partition begins;
  offsets_by_partition ends;
  offsets_by_partition times;
  for (const partition_id& partition : found.led) {
    begins[partition] = RD_KAFKA_OFFSET_SPEC_EARLIEST;
    ends[partition] = RD_KAFKA_OFFSET_SPEC_LATEST;
    if (const auto time = options_.time_to_find(partition))
      times[partition] = std::max<time_ms>(*time, 0);  // Negative times are codes to a broker.
  }
  begins = list_offsets(begins);
  ends = list_offsets(ends);
  // These come after the ends, so that no record that is late enough lies before an end that stands in.
  offsets_by_partition at_times = list_offsets(times);
  for (const auto& [partition, end] : ends) {
    const auto begin = begins.find(partition);
    if (begin == begins.end() || begin->second < 0 || end < 0 ||
        times.contains(partition) != at_times.contains(partition))
      continue;
    partition_bounds bounds{.begin = begin->second, .end = std::max(begin->second, end)};
    if (times.contains(partition))
      bounds.at_start_time = at_times[partition] >= 0 ? at_times[partition] : bounds.end;
    found.survey.topics[partition.topic].partitions[static_cast<size_t>(partition.number)] = bounds;
  }
}

topic_watcher::offsets_by_partition topic_watcher::list_offsets(const offsets_by_partition& asked) {
  if (asked.empty() || stopping_)
    return {};
  const kafka_partitions list(rd_kafka_topic_partition_list_new(static_cast<int>(asked.size())));
  for (const auto& [partition, which] : asked)
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset = which;
  const auto request = make_admin_options(client_->get(), RD_KAFKA_ADMIN_OP_LISTOFFSETS);
  if (options_.properties.at("isolation.level") == "read_committed")
    rd_kafka_AdminOptions_set_isolation_level(request.get(), RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
  rd_kafka_ListOffsets(client_->get(), list.get(), request.get(), answers_.get());
  const auto answer = await_answer();
  if (!answer)
    return {};
  size_t answered = 0;
  const auto* const* infos =
      rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(answer->get()), &answered);
  offsets_by_partition offsets;
  for (const auto* info : std::span(infos, answered)) {
    const rd_kafka_topic_partition_t* found = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    const partition_id partition{.topic = found->topic, .number = found->partition};
    if (found->err == RD_KAFKA_RESP_ERR_NO_ERROR && asked.contains(partition))
      offsets[partition] = found->offset;
  }
  return offsets;
}

result<kafka_event> topic_watcher::await_answer() {
  // The client answers every request, at the latest when its time is up.
  while (!stopping_) {
    kafka_event answer = next_answer(kafka_request_timeout);
    if (!answer)
      continue;
    if (rd_kafka_event_error(answer.get()) != RD_KAFKA_RESP_ERR_NO_ERROR)
      return fail(errc::unavailable, "{}", unreachable(rd_kafka_event_error_string(answer.get())));
    return answer;
  }
  return fail(errc::cancelled, "the source is closing");
}

kafka_event topic_watcher::next_answer(std::chrono::milliseconds patience) {
  return kafka_event(rd_kafka_queue_poll(answers_.get(), static_cast<int>(patience.count())));
}

std::string topic_watcher::unreachable(std::string_view reason) const {
  const std::string problem = client_->problem();
  return fmt::format("cannot reach {} at {}: {}", options_.topics.description(),
                     excerpt(options_.properties.at("bootstrap.servers")),
                     problem.empty() ? reason : problem);
}

void topic_watcher::report(std::optional<std::string> trouble) {
  const std::scoped_lock lock(mutex_);
  findings_.trouble = std::move(trouble);
}

}  // namespace freshet
