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

std::string json_report(const std::vector<Result>& results, const std::vector<Refusal>& refusals);
std::string json_report(const std::vector<CatalogueEntry>& catalogue);
std::string json_report(const std::vector<Explanation>& explanations);
std::string json_report(const std::vector<Comparison>& comparisons);
std::string json_report(const ProbeReport& report);

}  // namespace streamjam
