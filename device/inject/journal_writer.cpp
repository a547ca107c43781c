#include "device/inject/journal_writer.hpp"

namespace streamjam::inject {

std::uint32_t add_text(std::string_view text) {
  constexpr std::size_t longest = 8191;
  text = text.substr(0, longest);
  const Id offset = journal().text.add(static_cast<std::uint32_t>(text.size() + 1));
  if (offset == no_id) return 0;
  text.copy(&journal().text.records[offset], text.size());
  return offset;
}

void report_problem(std::string_view problem) {
  if (load(journal().problem) == 0) store(journal().problem, add_text(problem));
}

}  // namespace streamjam::inject
