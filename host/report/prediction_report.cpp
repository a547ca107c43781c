#include "host/report/prediction_report.hpp"

#include "host/report/finding_report.hpp"
#include "host/report/table.hpp"

namespace streamjam {

std::string order_in_words(const Prediction& prediction, std::size_t indent) {
  const auto& parts = prediction.parts;
  Table table(1);
  for (const auto& part : parts) table.front().push_back(part.who);
  const auto add_step = [&](Index column, const std::string& what, const watched::Location& at) {
    table.emplace_back(column).push_back(what);
    if (const auto where = place_in_words(at.file, at.line, at.function); !where.empty())
      table.emplace_back(column).push_back("  at " + where);
  };
  for (Index column = 0; column < parts.size(); ++column)
    add_step(column, parts[column].first, parts[column].first_at);
  for (Index column = 0; column < parts.size(); ++column)
    add_step(column, parts[column].then, parts[column].then_at);
  for (auto& row : table) row.resize(parts.size());
  return draw(table, indent);
}

}  // namespace streamjam
