#include "host/bench/timing_reader.hpp"

#include <fstream>
#include <unordered_map>

namespace streamjam {

ProcessTiming read_timing(const std::filesystem::path& file) {
  using enum watched::TimingRecord::Kind;
  constexpr std::uint32_t longest_text = 1U << 20U;
  ProcessTiming timing;
  std::unordered_map<std::uint32_t, std::pair<watched::Id, Stamp>> calls;
  std::ifstream input(file, std::ios::binary);
  for (watched::TimingRecord record;
       input.read(reinterpret_cast<char*>(&record), sizeof record) && record.text_bytes <= longest_text;) {
    std::string words(record.text_bytes, '\0');
    input.read(words.data(), record.text_bytes);
    switch (record.kind) {
      case call: calls[record.correlation] = {record.owner, record.begin}; break;
      case name: timing.names[record.name] = std::move(words); break;
      case problem: timing.problem = std::move(words); break;
      case dropped: timing.dropped += record.correlation; break;
      case kernel:
      case copy:
      case memset:
        if (const auto known = calls.find(record.correlation);
            known != calls.end() && record.begin != 0 && record.end >= record.begin)
          timing.work.push_back({record, known->second.first, known->second.second});
    }
  }
  return timing;
}

}  // namespace streamjam
