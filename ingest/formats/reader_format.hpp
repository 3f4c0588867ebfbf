#pragma once

#include <memory>
#include <tuple>
#include <utility>

#include "ingest/formats/thread_reader.hpp"

namespace freshet {

/// A format that needs no `prepare`. It keeps the arguments from which each thread makes its `Reader`.
template <class Reader, class... Args>
class reader_format final : public input_format {
public:
  explicit reader_format(Args... args) : args_(std::move(args)...) {}

  raw_rows read(const record_batch& records, uint32_t first) const override {
    return std::apply([&](const Args&... args) { return readers_.read(records, first, args...); }, args_);
  }

private:
  std::tuple<Args...> args_;
  thread_reader<Reader> readers_;
};

template <class Reader, class... Args>
input_format_ptr make_reader_format(Args... args) {
  return std::make_unique<reader_format<Reader, Args...>>(std::move(args)...);
}

}  // namespace freshet
