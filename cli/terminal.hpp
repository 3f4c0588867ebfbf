#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

/// Standard output, and text as a terminal shows it.
namespace freshet::cli {

result<> print_bytes(std::string_view bytes);
result<> flush_printed();

/// Text with escapes for the characters that a terminal would obey.
std::string terminal_text(std::string_view text);
/// How many columns the text takes.
size_t terminal_width(std::string_view text);
/// For an error that may quote the server or a sample.
error safe_to_print(error problem);

/// Such as `[###   ]  50%`, for a total of which `done` is done.
std::string progress_bar(double done, double total);

}  // namespace freshet::cli
