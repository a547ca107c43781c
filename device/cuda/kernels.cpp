#include "device/cuda/kernels.hpp"

#include <span>

#include "common/plan/empty_kernels.hpp"
#include "device/cuda/driver_functions.hpp"

namespace streamjam::cuda {
namespace {

constexpr std::uint32_t shared_without_opt_in = 48U << 10U;

std::uint32_t word(std::uint64_t value) {
  return static_cast<std::uint32_t>(value);
}

}  // namespace

cudaError_t Launch::early_in(cudaStream_t stream) {
  static const auto launch = STREAMJAM_DRIVER_FUNCTION(cuLaunchKernelEx, 11060);
  CUlaunchAttribute early{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig configuration{shape.grid, 1, 1, shape.block, 1, 1, shape.shared, stream, &early, 1};
  void* argument = &arguments;
  return static_cast<cudaError_t>(
      launch(&configuration, static_cast<CUfunction>(const_cast<void*>(kernel)), &argument, nullptr));
}

Kernels::Kernels(const Journal& journal, const Buffers& buffers)
    : journal_(journal),
      buffers_(buffers),
      run_cell_(make_device_memory(sizeof(RunCell))),
      lane_cells_(make_device_memory(sizeof(LaneCell) * journal.lanes.size())),
      graph_cells_(make_device_memory(sizeof(GraphCell) * journal.plan().graphs.size())),
      buffer_versions_(make_device_memory(sizeof(std::uint32_t) * journal.plan().buffers.size())),
      cold_(journal.plan().cold_kernels.size()),
      launches_(journal.plan().ops.size()) {
  const Plan& plan = journal.plan();
  const auto pages = journal.gpu_pages();
  check(cudaHostRegister(pages.data(), pages.size(), cudaHostRegisterMapped), "cudaHostRegister");
  registration_.reset(pages.data());
  void* address = nullptr;
  check(cudaHostGetDevicePointer(&address, pages.data(), 0), "cudaHostGetDevicePointer");
  mapped_pages_ = static_cast<std::byte*>(address);

  const RunCell cell{.control = mapped(journal.control),
                     .fault = mapped(journal.fault),
                     .figures = mapped(journal.figures),
                     .buffer_versions = static_cast<std::uint32_t*>(buffer_versions_.get())};
  check(cudaMemcpy(run_cell_.get(), &cell, sizeof cell, cudaMemcpyHostToDevice), "cudaMemcpy");

  std::vector<LaneCell> lanes(journal.lane_spans.size());
  for (Index lane = 0; lane < lanes.size(); ++lane) {
    const auto ring = journal.kernel_spans(lane);
    lanes[lane] = {.span_mask = word(ring.size() - 1),
                   .spans = mapped(ring.data()),
                   .seen = mapped(&journal.lane_spans[lane])};
  }
  check(cudaMemcpy(lane_cells_.get(), lanes.data(), lanes.size() * sizeof(LaneCell), cudaMemcpyHostToDevice),
        "cudaMemcpy");

  for (Index cold = 0; cold < cold_.size(); ++cold) {
    if (plan.cold_kernels[cold] == Cold::function) KernelLibrary::load(cold_[cold].empty_kernel(), 0);
  }
  if (plan.runs_functions()) KernelLibrary::load(closing_marker_, 0);
  for (const Op& op : plan.ops) {
    if (op.kind != OpKind::launch) continue;
    launches_[op.id] = {kernel_of(op), op.work.shape, arguments_of(op)};
    if (op.kernel.cold == no_index) KernelLibrary::load(launches_[op.id].kernel, op.work.shape.shared);
  }
}

const void* Kernels::kernel_of(const Op& op) const {
  if (op.runs_function) return warm_.opening_marker();
  if (is_empty_kernel(op)) return warm_.empty_kernel();
  const KernelLibrary& library = op.kernel.cold == no_index ? warm_ : cold_[op.kernel.cold];
  return library.find(stack_sizes.at(op.kernel.stack), op.kernel.prints);
}

KernelArguments Kernels::arguments_of(const Op& op) const {
  const auto& flags = journal_.plan().flags;
  const auto kernel_word = [&](Index flag) {
    return flag == no_index ? nullptr : mapped(&journal_.flag_words[flags[flag].kernel_word()]);
  };
  KernelArguments arguments{.run = static_cast<RunCell*>(run_cell_.get()),
                            .lane = static_cast<LaneCell*>(lane_cells_.get()) + op.lane,
                            .progress = mapped(&journal_.progress[op.lane]),
                            .gate = journal_.run->is_gated ? mapped(&journal_.gates[op.lane]) : nullptr,
                            .takes_nanoseconds = static_cast<std::uint64_t>(op.time.count()),
                            .announces = kernel_word(op.kernel.announces),
                            .sets = kernel_word(op.sets.flag),
                            .count = word(op.count),
                            .set_amount = word(op.sets.amount),
                            .op = word(op.id),
                            .reports_start = op.kernel.reports_start,
                            .reports_finish = true,
                            .records_span = !journal_.lane_spans.empty() && !op.runs_function};
  if (op.waits != no_index) {
    arguments.waits = mapped(&journal_.flag_words[flags[op.waits].first_word]);
    arguments.wait_words = word(flags[op.waits].words);
  }
  for (const Access& access : op.kernel.accesses) {
    std::span(arguments.buffers)[arguments.buffer_count++] = {
        .buffer = word(access.buffer),
        .writes = access.writes,
        .checks = access.check != Access::Check::none,
        .accepts_later = access.check == Access::Check::at_least,
        .lag = static_cast<std::uint8_t>(access.lag)};
  }
  return arguments;
}

Launch& Kernels::for_stream(const Request& request) {
  const Op& op = *request.op;
  Launch& launch = launches_[op.id];
  launch.arguments.position = request.kernels_before;
  launch.arguments.ordinal = word(request.ordinal);
  for (BufferUse& use : std::span(launch.arguments.buffers).first(launch.arguments.buffer_count)) {
    use.data = static_cast<unsigned char*>(buffers_.address(use.buffer));
  }
  // Asking for more shared memory loads a kernel, so a cold one asks at its first launch.
  if (launch.shape.shared > shared_without_opt_in && op.kernel.cold != no_index && request.ordinal == 1) {
    KernelLibrary::load(launch.kernel, launch.shape.shared);
  }
  return launch;
}

Launch Kernels::for_graph(Index graph, const Plan::GraphNode& node) {
  const Plan& plan = journal_.plan();
  Launch launch = for_stream({&plan.ops[node.op], node.occurrence, node.kernels_before});
  launch.arguments.graph = static_cast<GraphCell*>(graph_cells_.get()) + graph;
  launch.arguments.ordinal_stride = node.occurrences;
  launch.arguments.ends_graph = node.kernels_before + 1 == plan.ops[plan.graphs[graph].launch_op].kernels;
  launch.arguments.reports_finish = node.reports_finish;
  launch.arguments.is_programmatic = plan.graphs[graph].is_programmatic;
  return launch;
}

}  // namespace streamjam::cuda
