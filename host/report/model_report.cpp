#include "host/report/model_report.hpp"

#include <span>

#include "common/text/format.hpp"
#include "host/report/json.hpp"
#include "host/stand_in/kernels_file.hpp"

namespace streamjam {
namespace {

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t most = 6;
  const std::string shown = join(std::span(names).first(std::min(names.size(), most)), ", ");
  return names.size() > most ? text("{} and {} more", shown, names.size() - most) : shown;
}

/// A mapping that may have each of `keys`, whose schemas are in `values` in the same order.
template <std::size_t Size>
json::Json object_with(const std::array<std::string_view, Size>& keys,
                       const std::array<json::Json, Size>& values, std::size_t required = 0) {
  json::Json object{{"type", required > 0 ? json::Json("object") : json::Json::array({"object", "null"})},
                    {"additionalProperties", false}};
  for (std::size_t key = 0; key < Size; ++key) {
    object["properties"][std::string(keys.at(key))] = values.at(key);
    if (key < required) object["required"].push_back(keys.at(key));
  }
  return object;
}

json::Json either(const json::Json& one, const json::Json& other) {
  return {{"anyOf", json::Json::array({one, other})}};
}

json::Json alone_or_listed(const json::Json& item) {
  return either(item, {{"type", "array"}, {"items", item}});
}

}  // namespace

std::vector<std::string> notes_of_model(const ProcessReport& report) {
  if (!report.model) return {};
  std::vector<std::string> lines{text(
      "no kernel ran: this is the model of the driver with the profile '{}', and not a GPU", report.profile)};
  if (!report.model->undescribed.empty()) {
    lines.push_back(
        text("these kernels ended soon and wrote nothing: {}; if one waits, or the program needs what "
             "it writes, describe it with --kernels FILE",
             some_of(report.model->undescribed)));
  }
  if (has_left_the_model(report))
    lines.emplace_back(
        "each call that the model lacks failed with cudaErrorNotSupported; run it with '--engine cuda'");
  return lines;
}

std::string kernels_schema() {
  using json::Json;
  namespace keys = stand_in::keys;
  const Json word{{"type", "string"}};
  const Json number{{"type", Json::array({"integer", "string", "boolean"})}};
  const Json time{{"type", Json::array({"integer", "string"})}};
  const Json bytes{{"enum", {1, 2, 4, 8}}};
  const Json argument = object_with(keys::argument, {number, number, bytes}, 1);
  const Json value = either(number, argument);
  const Json address = either(word, argument);
  const Json waits =
      alone_or_listed(either(word, object_with(keys::wait, {address, value, value, bytes}, 1)));
  const Json writes =
      alone_or_listed(either(word, object_with(keys::write, {address, value, value, bytes}, 1)));
  const Json range{{"type", "array"}, {"items", time}, {"minItems", 2}, {"maxItems", 2}};
  const Json takes = either(either(time, range), object_with(keys::counted_time, {value, time}, 2));
  const Json when{{"type", "object"},
                  {"propertyNames", {{"pattern", "^(launch|arg[0-9]+)$"}}},
                  {"additionalProperties", number}};
  const Json faults{{"enum", enum_names<stand_in::KernelFault>}};
  const Json kernel = object_with(keys::kernel, {when, writes, waits, takes, faults, writes, time, number});
  const Json kernels{{"type", Json::array({"object", "null"})},
                     {"additionalProperties", alone_or_listed(kernel)}};
  const Json version{{"enum", Json::array({stand_in::kernels_version})}};
  const Json gpus{{"type", "integer"}, {"minimum", 1}, {"maximum", stand_in::most_gpus}};
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "streamjam kernels"}};
  schema.update(object_with(keys::file, {version, gpus, kernels}));
  return schema.dump(2) + "\n";
}

}  // namespace streamjam
