#pragma once

#include <string>
#include <vector>

#include "host/report/catalogue.hpp"
#include "host/report/causes.hpp"
#include "host/report/probe_report.hpp"
#include "host/run/result.hpp"
#include "host/validate/validate.hpp"

// Each of these is one JSON document. Programs read them: add keys freely, but never change or drop one.
namespace streamjam {

/// A report that includes them is for the HTML page, and is on one line.
enum class Timelines : std::uint8_t { left_out, included };

std::string json_report(const std::vector<Result>& results, const std::vector<Refusal>& refusals,
                        Timelines timelines = Timelines::left_out);
std::string json_report(const std::vector<CatalogueEntry>& catalogue);
std::string json_report(const std::vector<Explanation>& explanations);
std::string json_report(const std::vector<Comparison>& comparisons);
std::string json_report(const ProbeReport& report);

}  // namespace streamjam
