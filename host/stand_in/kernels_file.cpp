#include "host/stand_in/kernels_file.hpp"

#include <bit>
#include <charconv>
#include <optional>
#include <set>
#include <span>

#include "common/base/limits.hpp"
#include "common/input/values.hpp"
#include "common/text/format.hpp"

namespace streamjam::stand_in {
namespace {

constexpr std::int64_t most_arguments = 256;
constexpr std::int64_t most_argument_bytes = 32764;

/// A value may stand alone in place of a list of one.
std::span<const Node> one_or_more(const Node* node) {
  if (node == nullptr) return {};
  return node->kind == Node::Kind::list ? std::span(node->children) : std::span(node, 1);
}

/// The 2 of "arg2".
std::optional<std::int64_t> argument_in(std::string_view word) {
  if (!word.starts_with("arg")) return std::nullopt;
  std::int64_t place = 0;
  const auto [end, error] = std::from_chars(word.data() + 3, word.data() + word.size(), place);
  const bool is_whole = error == std::errc() && end == word.data() + word.size();
  return is_whole && place >= 0 && place < most_arguments ? std::optional(place) : std::nullopt;
}

std::int64_t any_integer(const Node& node) {
  if (node.word() == "true" || node.word() == "false") return node.word() == "true" ? 1 : 0;
  return Values().integer(node, std::numeric_limits<std::int64_t>::min(),
                          std::numeric_limits<std::int64_t>::max());
}

std::uint64_t bytes_in(const Node& map) {
  const Node* node = map.find("bytes");
  const std::uint64_t bytes = node != nullptr ? Values().count(*node, 8) : 0;
  if (node != nullptr && !std::has_single_bit(bytes)) node->refuse("a word has 1, 2, 4 or 8 bytes");
  return bytes;
}

class KernelReader {
 public:
  explicit KernelReader(const Node& entry) : kernel{.name = entry.key, .position = entry.key_position} {
    if (entry.key.empty() || printable(entry.key) != entry.key) check_name(entry.key, entry.key_position);
    for (const Node& node : one_or_more(&entry)) {
      const bool is_hidden =
          !kernel.cases.empty() && kernel.cases.back().conditions.empty() && kernel.cases.back().launch == 0;
      if (is_hidden) node.refuse("this case can never hold, because the one before it has no 'when'");
      read_case(node);
    }
  }

  KernelDescription kernel;

 private:
  void read_case(const Node& node) {
    node.allow_only(words_of(keys::kernel));
    KernelCase read;
    if (const Node* when = node.find("when")) read_conditions(*when, read);
    for (const Node& use : one_or_more(node.find("announces"))) read.announces.push_back(read_write(use));
    for (const Node& use : one_or_more(node.find("waits"))) read.waits.push_back(read_wait(use));
    for (const Node& use : one_or_more(node.find("sets"))) read.sets.push_back(read_write(use));
    if (const Node* takes = node.find("takes")) read.takes = read_length(*takes);
    read.fault = Values().choice_in(node, "faults", KernelFault::none);
    if (const Node* stack = node.find("stack")) kernel.stack_bytes = Values().size(*stack, 0, 512U << 10U);
    if (const Node* prints = node.find("prints")) kernel.prints = Values().boolean(*prints);
    kernel.cases.push_back(std::move(read));
  }

  void read_conditions(const Node& when, KernelCase& read) {
    for (const Node& entry : when.entries()) {
      if (entry.key == "launch") {
        read.launch = Values().count(entry, limits::executions);
      } else if (const auto place = argument_in(entry.key)) {
        const Operand operand{
            .kind = Operand::Kind::argument, .number = *place, .position = entry.key_position};
        read.conditions.push_back({add(operand), any_integer(entry)});
      } else {
        throw InputError(entry.key_position, unknown("key", entry.key, {"launch", "arg0", "arg1", "arg2"}));
      }
    }
  }

  KernelLength read_length(const Node& node) {
    using enum KernelLength::Kind;
    if (node.kind == Node::Kind::map) {
      node.allow_only(words_of(keys::counted_time));
      return {.kind = counted,
              .least = Values().time(node.require("each")),
              .operand = value(node.require("count"))};
    }
    if (node.kind != Node::Kind::list) {
      if (node.word() == "forever") return {forever};
      return {between, Values().time(node), Values().time(node)};
    }
    if (node.children.size() != 2) node.refuse("a range is two times, such as [1ms, 5ms]");
    const KernelLength length{between, Values().time(node.children[0]), Values().time(node.children[1])};
    if (length.most < length.least) node.refuse("the shorter time of a range comes first");
    return length;
  }

  WordUse read_wait(const Node& node) {
    if (node.kind != Node::Kind::map) return {WordUse::Kind::counts, flag(node), add({.number = 1})};
    node.allow_only(words_of(keys::wait));
    return read_use(node, {"reaches", WordUse::Kind::reaches}, {"equals", WordUse::Kind::equals});
  }

  WordUse read_write(const Node& node) {
    if (node.kind != Node::Kind::map) return {WordUse::Kind::adds, flag(node), add({.number = 1})};
    node.allow_only(words_of(keys::write));
    return read_use(node, {"to", WordUse::Kind::stores}, {"adds", WordUse::Kind::adds});
  }

  using Form = std::pair<std::string_view, WordUse::Kind>;

  /// With the key of neither form, it is the usual one with a value of 1.
  WordUse read_use(const Node& node, Form usual, Form other) {
    const Form form = node.find(other.first) != nullptr ? other : usual;
    if (form == other && node.find(usual.first) != nullptr)
      node.refuse(text("give either '{}' or '{}'", usual.first, other.first));
    const Node* given = node.find(form.first);
    return {form.second, address(node.require("at"), bytes_in(node)),
            given != nullptr ? value(*given) : add({.number = 1})};
  }

  static std::optional<Operand> argument(const Node& node) {
    Operand operand{.kind = Operand::Kind::argument, .position = node.position};
    if (node.kind != Node::Kind::map) {
      const auto place = argument_in(node.word());
      operand.number = place.value_or(0);
      return place ? std::optional(operand) : std::nullopt;
    }
    node.allow_only(words_of(keys::argument));
    operand.number = Values().integer(node.require("arg"), 0, most_arguments - 1);
    if (const Node* offset = node.find("offset"))
      operand.offset = Values().integer(*offset, 0, most_argument_bytes);
    operand.bytes = bytes_in(node);
    return operand;
  }

  Index value(const Node& node) {
    const auto operand = argument(node);
    return add(operand ? *operand : Operand{.number = any_integer(node)});
  }

  Index address(const Node& node, std::uint64_t bytes) {
    auto operand = argument(node);
    if (!operand)
      operand = {.kind = Operand::Kind::variable, .name = Values().name(node), .position = node.position};
    operand->is_address = true;
    operand->bytes = bytes;
    return add(*operand);
  }

  Index flag(const Node& node) {
    if (argument_in(node.word()))
      node.refuse(
          text("a plain name is a flag; for the word that it points to, write {{at: {}}}", node.word()));
    return add({.kind = Operand::Kind::flag,
                .is_address = true,
                .bytes = 8,
                .name = Values().name(node),
                .position = node.position});
  }

  Index add(Operand operand) {
    kernel.operands.push_back(std::move(operand));
    return kernel.operands.size() - 1;
  }
};

/// Calls `visit` with each flag in one of the lists of every case.
template <typename Visit>
void for_each_flag(const KernelsFile& file, std::vector<WordUse> KernelCase::* list, Visit visit) {
  for (const KernelDescription& kernel : file.kernels) {
    for (const KernelCase& kernel_case : kernel.cases) {
      for (const WordUse& use : kernel_case.*list) {
        if (kernel.operands[use.address].kind == Operand::Kind::flag) visit(kernel.operands[use.address]);
      }
    }
  }
}

/// The program cannot see a flag, so a kernel that waits for one that no kernel sets would never end.
void check_flags(const KernelsFile& file) {
  std::set<std::string_view> raised;
  for (const auto list : {&KernelCase::sets, &KernelCase::announces})
    for_each_flag(file, list, [&](const Operand& flag) { raised.insert(flag.name); });
  for_each_flag(file, &KernelCase::waits, [&](const Operand& flag) {
    if (raised.contains(flag.name)) return;
    throw InputError(flag.position, text("no kernel sets the flag '{}'{}", flag.name,
                                         did_you_mean(flag.name, words_of(raised))));
  });
}

}  // namespace

KernelsFile read_kernels(const Node& document) {
  check_version(document, kernels_version);
  document.allow_only(words_of(keys::file));
  if (document.find("kernels") == nullptr && document.find("gpus") == nullptr)
    throw InputError(document.position, "this file describes nothing: it has neither 'kernels' nor 'gpus'");
  KernelsFile file{.gpus = Values().count_in(document, "gpus", most_gpus)};
  if (const Node* kernels = document.find("kernels")) {
    for (const Node& entry : kernels->entries()) file.kernels.push_back(KernelReader(entry).kernel);
  }
  check_flags(file);
  return file;
}

}  // namespace streamjam::stand_in
