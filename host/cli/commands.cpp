#include "host/cli/commands.hpp"

#include <unistd.h>

#include <iostream>
#include <system_error>

#include "host/cli/terminal.hpp"
#include "host/report/json_report.hpp"
#include "host/report/table.hpp"
#include "host/report/text_report.hpp"

namespace streamjam {

void print(const std::string& report) {
  if (!(std::cout << report << std::flush)) {
    throw InputError("cannot write the report: " + std::generic_category().message(errno));
  }
}

void print_refusal(const Refusal& refusal) {
  std::cerr << coloured_for(STDERR_FILENO, text_report(refusal));
}

int list_catalogue(Format format) {
  print(format == Format::json ? json_report(catalogue()) : text_report(catalogue()));
  return exit_status::as_expected;
}

int show_scenario(const std::string& name) {
  const auto found = built_in_scenarios().find(name);
  if (found == built_in_scenarios().end())
    throw InputError(unknown("catalogue scenario", name, keys_of(built_in_scenarios())));
  print(std::string(found->second));
  return exit_status::as_expected;
}

int explain_cause(const std::string& name, Format format) {
  auto chosen = explanations();
  if (!name.empty()) {
    const auto cause = from_name<Cause>(name);
    if (!cause) throw InputError(unknown("cause", name, words_of(enum_names<Cause>)));
    chosen = {explanations().at(static_cast<Index>(*cause))};
  }
  Table summaries;
  for (const Explanation& entry : chosen)
    summaries.push_back({std::string(name_of(entry.cause)), std::string(entry.summary)});
  if (format == Format::json) {
    print(json_report(chosen));
  } else {
    print(name.empty() ? draw(summaries, 0) : text_report(chosen.front()));
  }
  return exit_status::as_expected;
}

}  // namespace streamjam
