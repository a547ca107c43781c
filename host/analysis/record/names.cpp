#include "host/analysis/record/names.hpp"

#include <cctype>

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

std::string plain_name(std::string_view raw) {
  constexpr std::size_t longest = 48;
  std::string name;
  for (const char letter : raw.substr(0, longest)) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 128 && (std::isalnum(code) != 0 || letter == '.')) {
      name += letter;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  const bool is_reserved =
      name.empty() || std::isalpha(name.front()) == 0 || name == "null" || name == "Null" || name == "NULL";
  return is_reserved ? "t" + name : name;
}

/// Without its namespaces and template arguments.
std::string_view bare_name(std::string_view name) {
  name = name.substr(0, name.find('<'));
  const auto scope = name.rfind("::");
  return scope == std::string_view::npos ? name : name.substr(scope + 2);
}

}  // namespace

const ProgramNames::Place& ProgramNames::look_up(Id site) {
  const auto [known, is_new] = places_.try_emplace(site);
  if (!is_new || site == no_id) return known->second;
  const Location at =
      observation_.locations.contains(site) ? observation_.location_of(site) : lookup_.site(site);
  const auto file = file_name(at.file);
  const auto stem = file.substr(0, file.find('.'));
  if (at.line > 0) {
    known->second = {printable(place(at.file, at.line)), text("_at_{}_{}", plain_name(stem), at.line)};
  } else if (!file.empty()) {
    known->second = {printable(text("{} in {}", at.function, file)), "_in_" + plain_name(stem)};
  }
  return known->second;
}

const std::string& ProgramNames::place_of(Id site) {
  return look_up(site).in_comment;
}

std::string ProgramNames::object_at(std::uint64_t address, WaitKind kind, Id site) {
  if (kind == WaitKind::gil) return "GIL";
  const auto [variable, is_new] = variables_.try_emplace(address);
  if (is_new) {
    variable->second = observation_.variables.contains(address) ? observation_.variables.at(address)
                                                                : lookup_.variable(address);
  }
  if (!variable->second.empty()) return plain_name(bare_name(variable->second));
  const bool is_rwlock = kind == WaitKind::read_lock || kind == WaitKind::write_lock;
  return (is_rwlock ? "rwlock" : plain_name(name_of(kind))) + look_up(site).in_name;
}

std::string ProgramNames::kernel_of(const Entry& launch) {
  const bool is_known = launch.call == Call::graph_launch || observation_.kernels.contains(launch.kernel);
  const auto name = is_known ? observation_.name_of_work(launch) : lookup_.kernel(launch.kernel);
  const auto bare = bare_name(name);
  return bare.empty() ? "kernel" : plain_name(bare);
}

std::string ProgramNames::thread_of(const Script::Actor& actor) {
  if (actor.thread == no_id) return "thread";
  const Observation::Thread& thread = observation_.threads[actor.thread];
  // An observation gives a number to a thread that has no name.
  const bool is_number = thread.name.find_first_not_of("#0123456789") == std::string::npos;
  return is_number ? "thread" + look_up(thread.made_at).in_name : plain_name(thread.name);
}

std::string UniqueNames::add(const std::string& wanted) {
  std::string name = wanted;
  while (!taken_.insert(name).second) name = text("{}_{}", wanted, ++last_numbers_[wanted] + 1);
  return name;
}

}  // namespace streamjam::watched
