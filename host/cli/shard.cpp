#include "host/cli/shard.hpp"

#include "common/input/values.hpp"
#include "common/text/format.hpp"

namespace streamjam {

Shard Shard::read(const Node& node) {
  constexpr std::int64_t most_shards = 1'000'000;
  const auto slash = node.scalar.find('/');
  if (slash == std::string::npos) node.refuse(text("'{}' is not K/N, such as 2/8", node.scalar));
  const auto number_in = [&](const std::string& word, std::int64_t least) {
    const Node part{.kind = Node::Kind::scalar, .scalar = word, .key = node.key};
    return static_cast<std::uint64_t>(Values().integer(part, least, most_shards));
  };
  const Shard shard{number_in(node.scalar.substr(0, slash), 0), number_in(node.scalar.substr(slash + 1), 1)};
  if (shard.number == 0 || shard.number > shard.total)
    node.refuse(text("there is no shard {}: they count from 1 to {}", shard.number, shard.total));
  return shard;
}

Shard::Part Shard::part_of(std::uint64_t size, std::uint64_t turn) const {
  const auto start_of = [&](std::uint64_t place) { return ((size * place) + total - 1) / total; };
  const auto place = (number - 1 + total - (turn % total)) % total;
  return {start_of(place), start_of(place + 1) - start_of(place)};
}

std::string Shard::idle_in_words() const {
  return text("shard {}/{} has nothing to do: there are more shards than pieces of work\n", number, total);
}

}  // namespace streamjam
