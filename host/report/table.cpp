#include "host/report/table.hpp"

#include <algorithm>

#include "common/text/format.hpp"

namespace streamjam {

std::string draw(const Table& table, std::size_t indent) {
  constexpr std::size_t gap = 3;
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], printable(row[column]).size());
    }
  }
  std::string drawn;
  for (const auto& row : table) {
    std::string line(indent, ' ');
    for (std::size_t column = 0; column < row.size(); ++column)
      line += text("{:<{}}", printable(row[column]), widths[column] + gap);
    drawn += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return drawn;
}

}  // namespace streamjam
