#include "device/stand_in/driver/actions.hpp"

#include "common/base/limits.hpp"
#include "device/stand_in/machine/kernel_run.hpp"
#include "device/stand_in/machine/notes.hpp"

namespace streamjam::stand_in {
namespace {

constexpr std::size_t usual_shared = 48U << 10U;

Shape shape_of(const CUlaunchConfig& launch, const Kernel& kernel) {
  constexpr unsigned most_in_y_or_z = 65535;
  const std::uint64_t blocks = std::uint64_t{launch.gridDimX} * launch.gridDimY * launch.gridDimZ;
  const std::uint64_t threads = std::uint64_t{launch.blockDimX} * launch.blockDimY * launch.blockDimZ;
  require(blocks > 0 && launch.gridDimX <= std::numeric_limits<int>::max() &&
          std::max(launch.gridDimY, launch.gridDimZ) <= most_in_y_or_z);
  require(threads > 0 && threads <= limits::block && launch.blockDimZ <= 64);
  const auto allowed = kernel.attributes.find(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  require(launch.sharedMemBytes <= (allowed != kernel.attributes.end() ? allowed->second : usual_shared));
  return {
      static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, std::numeric_limits<std::uint32_t>::max())),
      static_cast<std::uint32_t>(threads), launch.sharedMemBytes};
}

Rows rows_at(const void* start, std::size_t pitch, std::size_t width, std::size_t height) {
  Rows rows{static_cast<std::byte*>(const_cast<void*>(start)), pitch, machine().memory.find(start)};
  if (width == 0 || height == 0) return rows;
  require(start != nullptr && (height == 1 || width <= pitch));
  require(!rows.memory || rows.memory->holds(start, (pitch * (height - 1)) + width));
  return rows;
}

template <typename Box>
Copy copy_of_rows(const Box& box) {
  const auto end = [&](CUmemorytype type, const void* host, CUdeviceptr device, std::size_t pitch,
                       std::size_t x, std::size_t y) {
    if (type == CU_MEMORYTYPE_ARRAY) refuse_as_not_modelled("a copy to or from an array");
    const std::uint64_t start = type == CU_MEMORYTYPE_HOST ? address_of(host) : device;
    Rows rows = rows_at(pointer_of(start + (y * pitch) + x), pitch, box.WidthInBytes, box.Height);
    if (type == CU_MEMORYTYPE_DEVICE) require_known(rows);
    return rows;
  };
  return {end(box.dstMemoryType, box.dstHost, box.dstDevice, box.dstPitch, box.dstXInBytes, box.dstY),
          end(box.srcMemoryType, box.srcHost, box.srcDevice, box.srcPitch, box.srcXInBytes, box.srcY),
          box.WidthInBytes, box.Height};
}

}  // namespace

Launch launch_of(Context& context, CUfunction function, const CUlaunchConfig& launch, void** arguments,
                 void** extra) {
  const auto& kernel = machine().code.kernel(function);
  const Shape shape = shape_of(launch, *kernel);
  machine().code.prepare(*kernel);
  const auto is_argument = [](const Kernel::Reading& reading) { return reading.bytes != 0; };
  if (extra != nullptr && std::ranges::any_of(kernel->readings, is_argument))
    refuse_as_not_modelled("a described kernel whose arguments are given in one buffer");
  return {kernel, shape, read_operands(*kernel, arguments, context)};
}

Launch launch_of(const CUDA_KERNEL_NODE_PARAMS& node) {
  return launch_of(working_context(),
                   node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern),
                   {node.gridDimX, node.gridDimY, node.gridDimZ, node.blockDimX, node.blockDimY,
                    node.blockDimZ, node.sharedMemBytes},
                   node.kernelParams, node.extra);
}

HostCall host_call_of(const CUDA_HOST_NODE_PARAMS& node) {
  require(node.fn != nullptr);
  return {node.fn, node.userData};
}

int blocks_per_sm(const Context& context, int block, std::size_t shared) {
  require(block > 0);
  const DeviceLimits& device = context.rules().profile().device;
  if (std::cmp_greater(block, limits::block) || shared > most_shared_per_block(device)) return 0;
  return static_cast<int>(SmPool::blocks_per_sm(
      device, {.block = static_cast<std::uint32_t>(block), .shared = static_cast<std::uint32_t>(shared)}));
}

std::size_t most_shared_per_block(const DeviceLimits& device) {
  return device.shared_per_sm - device.reserved_shared_per_block;
}

Copy copy_of(const void* to, const void* from, std::size_t bytes) {
  return {rows_at(to, bytes, bytes, 1), rows_at(from, bytes, bytes, 1), bytes};
}

Copy copy_of(const CUDA_MEMCPY2D& box) {
  return copy_of_rows(box);
}

Copy copy_of(const CUDA_MEMCPY3D& box) {
  if (box.Depth > 1 || box.srcZ != 0 || box.dstZ != 0) refuse_as_not_modelled("a copy in three dimensions");
  return copy_of_rows(box);
}

void require_known(const Rows& rows) {
  require(rows.memory != nullptr);
}

Fill fill_of(const CUDA_MEMSET_NODE_PARAMS& fill) {
  require((fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4) &&
          fill.dst % fill.elementSize == 0);
  Rows rows = rows_at(pointer_of(fill.dst), fill.pitch, fill.width * fill.elementSize, fill.height);
  if (fill.width > 0 && fill.height > 0) require_known(rows);
  return {std::move(rows), fill.value, fill.elementSize, fill.width, fill.height};
}

Word word_at(CUdeviceptr address, std::uint64_t bytes) {
  Word word{
      .address = pointer_of(address), .bytes = bytes, .memory = machine().memory.find(pointer_of(address))};
  require(word.is_valid());
  return word;
}

std::byte* allocate(Context& context, Memory kind, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  require(kind == Memory::pinned || bytes <= machine().memory.free_on(context.device),
          CUDA_ERROR_OUT_OF_MEMORY);
  const auto made = std::make_shared<Allocation>(&context, kind, bytes);
  machine().memory.add(made);
  return made->start;
}

std::shared_ptr<Allocation> allocation_at(const void* start) {
  auto found = machine().memory.find(start);
  require(found && found->start == start && !found->is_variable);
  return found;
}

}  // namespace streamjam::stand_in
