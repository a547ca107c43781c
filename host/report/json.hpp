#pragma once

#include <nlohmann/json.hpp>

#include "host/run/result.hpp"

// What the files that write JSON share. nlohmann-json is slow to compile, so no other header includes this.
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

Json names_of(const std::vector<Cause>& causes);
/// `causes`, `cycle` and `fixes`; and `reason` and `pending`, where the finding has them.
Json of_diagnosis(const Finding& finding);
/// The keys that every result has.
Json of_finding(const Result& result);
Json of_timeline(const Timeline& timeline);

/// With `schema` before the body's keys. An `indent` of -1 puts it on one line.
std::string document(const Json& body, int indent = 2);

}  // namespace streamjam::json
