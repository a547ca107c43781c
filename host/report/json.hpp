#pragma once

#include <nlohmann/json.hpp>

#include "host/analysis/program/process_report.hpp"
#include "host/run/result.hpp"

// Helpers for the source files that write JSON. nlohmann-json is slow to compile, so do not include this
// header from another header.
namespace streamjam::json {

using Json = nlohmann::ordered_json;

template <typename Range, typename Convert>
Json array_of(const Range& range, Convert convert) {
  Json array = Json::array();
  for (const auto& item : range) array.push_back(convert(item));
  return array;
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline const char* evidence(bool is_seen) {
  return is_seen ? "seen" : "inferred";
}

Json of_stack(const Stack& stack);
Json names_of(const std::vector<Cause>& causes);
/// An object with `causes`, `cycle` and `fixes`. It also has `reason` and `pending` if the finding has them.
Json of_diagnosis(const Finding& finding);
/// The keys that every result has.
Json of_finding(const Result& result);
Json of_fix_trial(const FixTrial& trial);
/// A result of `watch`. It does not pass if it has a warning of a kind that is in `failing`.
Json of_process(const ProcessReport& report, const std::vector<WarningKind>& failing);
Json of_timeline(const Timeline& timeline);

/// The text of a JSON report: the `schema` key, and then the keys of `body`. An `indent` of -1 gives a single
/// line.
std::string document(const Json& body, int indent = 2);

}  // namespace streamjam::json
