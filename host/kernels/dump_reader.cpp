// A dump is an ELF file whose sections are tables, as NVIDIA's cudacoredump.h lays them out. A section's link
// and info name the table and the row that it belongs to. Rows grow between drivers, so only their first
// fields are read.

#include "host/kernels/dump_reader.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "host/kernels/cubin.hpp"

namespace streamjam::watched {
namespace {

enum class DumpTable : std::uint32_t {
  cubin = SHT_LOUSER + 7,
  calls = SHT_LOUSER + 8,
  grids = SHT_LOUSER + 12,
  blocks = SHT_LOUSER + 13,
  warps = SHT_LOUSER + 14,
  lanes = SHT_LOUSER + 15,
};

struct GridRow {
  std::uint64_t grid;
  std::array<std::uint64_t, 2> context_and_function;
  std::uint64_t entry;
  std::array<std::uint64_t, 5> unread;
  std::array<std::uint32_t, 3> blocks;
  std::array<std::uint32_t, 3> threads;
};

struct CallRow {
  std::uint64_t offset_in_caller;
  std::uint64_t return_address;
};

/// Zeros, where the bytes end too soon.
template <typename Row>
Row row_at(std::string_view bytes, std::uint64_t offset) {
  Row row{};
  if (offset <= bytes.size() && sizeof row <= bytes.size() - offset)
    std::memcpy(&row, bytes.data() + offset, sizeof row);
  return row;
}

std::uint64_t product_of(const std::array<std::uint32_t, 3>& sides) {
  return std::uint64_t{sides[0]} * sides[1] * sides[2];
}

class DumpReader {
 public:
  DumpReader(std::string_view bytes, std::vector<Elf64_Shdr> sections)
      : bytes_(bytes), sections_(std::move(sections)) {
    for (std::uint32_t index = 0; index < sections_.size(); ++index) {
      const Elf64_Shdr& section = sections_[index];
      children_.try_emplace({DumpTable{section.sh_type}, section.sh_link, section.sh_info}, index);
      if (DumpTable{section.sh_type} != DumpTable::blocks) continue;
      const auto grids = rows_of<std::uint64_t>(index);
      for (std::uint32_t row = 0; row < grids.size(); ++row)
        first_blocks_.try_emplace(grids[row], index, row);
    }
  }

  [[nodiscard]] GpuView view() const {
    // No GPU runs more at once.
    constexpr std::size_t most_kernels = 128;
    GpuView view{.source = "a GPU core dump"};
    for (std::uint32_t index = 0; index < sections_.size(); ++index) {
      if (DumpTable{sections_[index].sh_type} != DumpTable::grids) continue;
      for (const GridRow& grid : rows_of<GridRow>(index)) {
        if (first_blocks_.contains(grid.grid) && view.kernels.size() < most_kernels)
          view.kernels.push_back(describe(grid));
      }
    }
    std::ranges::sort(view.kernels, {}, &RunningKernel::grid);
    return view;
  }

 private:
  [[nodiscard]] std::string_view content_of(const Elf64_Shdr& section) const {
    return bytes_.substr(std::min<std::uint64_t>(section.sh_offset, bytes_.size()), section.sh_size);
  }

  template <typename Row>
  [[nodiscard]] std::vector<Row> rows_of(std::uint32_t index) const {
    const std::string_view content = content_of(sections_[index]);
    const std::uint64_t size = sections_[index].sh_entsize;
    std::vector<Row> rows;
    for (std::uint64_t row = 0; size >= sizeof(Row) && row < content.size() / size; ++row)
      rows.push_back(row_at<Row>(content, row * size));
    return rows;
  }

  /// Section 0, which is empty, if there is none.
  [[nodiscard]] std::uint32_t child_of(std::uint32_t table, std::uint32_t row, DumpTable kind) const {
    const auto found = children_.find({kind, table, row});
    return found != children_.end() ? found->second : 0;
  }

  /// Of the first thread of a grid's first block. A lane's row begins with its address.
  [[nodiscard]] std::vector<std::uint64_t> addresses_in(std::uint64_t grid) const {
    constexpr std::size_t most_calls = 16;
    const auto [blocks, block] = first_blocks_.at(grid);
    const std::uint32_t lanes = child_of(child_of(blocks, block, DumpTable::warps), 0, DumpTable::lanes);
    auto addresses = rows_of<std::uint64_t>(lanes);
    if (addresses.empty()) return {};
    addresses.resize(1);
    // Where it cannot unwind, the driver gives the caller's first address.
    for (const CallRow& call : rows_of<CallRow>(child_of(lanes, 0, DumpTable::calls))) {
      if (call.offset_in_caller != 0 && addresses.size() < most_calls)
        addresses.push_back(call.return_address - 1);
    }
    return addresses;
  }

  [[nodiscard]] RunningKernel describe(const GridRow& grid) const {
    RunningKernel kernel{"with no name", grid.grid, product_of(grid.blocks), product_of(grid.threads)};
    const auto addresses = addresses_in(grid.grid);
    for (const Elf64_Shdr& section : sections_) {
      if (DumpTable{section.sh_type} != DumpTable::cubin) continue;
      DeviceCode code = read_cubin(content_of(section), grid.entry, addresses);
      if (code.kernel.empty()) continue;
      kernel.name = std::move(code.kernel);
      kernel.stack = std::move(code.stack);
      break;
    }
    return kernel;
  }

  std::string_view bytes_;
  std::vector<Elf64_Shdr> sections_;
  std::map<std::tuple<DumpTable, std::uint32_t, std::uint32_t>, std::uint32_t> children_;
  /// By grid: the table and the row. A block's row begins with its grid.
  std::map<std::uint64_t, std::pair<std::uint32_t, std::uint32_t>> first_blocks_;
};

}  // namespace

std::optional<GpuView> read_dump(std::string_view bytes) {
  const auto header = row_at<Elf64_Ehdr>(bytes, 0);
  if (!bytes.starts_with(ELFMAG) || header.e_machine != EM_CUDA || header.e_shoff == 0 ||
      header.e_shoff > bytes.size())
    return std::nullopt;
  // A count that does not fit the header is in the first section.
  const std::uint64_t count =
      header.e_shnum != 0 ? header.e_shnum : row_at<Elf64_Shdr>(bytes, header.e_shoff).sh_size;
  if (count == 0 || count > (bytes.size() - header.e_shoff) / sizeof(Elf64_Shdr)) return std::nullopt;
  std::vector<Elf64_Shdr> sections(count);
  std::memcpy(sections.data(), bytes.data() + header.e_shoff, count * sizeof(Elf64_Shdr));
  sections.front() = {};
  return DumpReader(bytes, std::move(sections)).view();
}

}  // namespace streamjam::watched
