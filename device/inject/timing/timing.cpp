#include "device/inject/timing/timing.hpp"

#include <cstdlib>

#include "device/inject/gpu/caller.hpp"
#include "device/inject/timing/timing_file.hpp"

#ifdef STREAMJAM_CUPTI_FILE
#include "device/inject/timing/cupti_access.hpp"
#endif

// NOLINTBEGIN(concurrency-mt-unsafe): the driver has just read its own variables.
namespace streamjam::inject {
namespace {

/// Never destroyed: CUPTI's thread may use it while the process exits.
constinit TimingFile* timing_file = nullptr;

#ifdef STREAMJAM_CUPTI_FILE

struct ActivityFunctions {
  decltype(cuptiActivityGetNextRecord)* next_record = nullptr;
  decltype(cuptiActivityGetNumDroppedRecords)* count_dropped = nullptr;
  decltype(cuptiActivityFlushAll)* flush = nullptr;
};
constinit ActivityFunctions activity;
/// CUPTI clears a buffer in the call that first needs it, so a larger one would delay that call.
constinit std::size_t buffer_size = 1U << 18U;

/// Runs the library's own work on one of the program's threads, or on CUPTI's.
template <typename Action>
void inside_library(Action action) {
  if (followed_process() == nullptr) return;
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  try {
    action();
  } catch (const std::exception&) {
    report_problem("it ran out of memory, and some of its GPU work was not timed");
  }
  this_thread.is_inside = was_inside;
}

/// CUPTI calls this inside the driver, so the hook has already written the call's entry.
void CUPTIAPI note_call(void* /*nothing*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                        const void* given) {
  const auto& data = *static_cast<const CUpti_CallbackData*>(given);
  const Caller* caller = this_thread.caller;
  if (data.callbackSite != CUPTI_API_ENTER || caller == nullptr || caller->entry.returned != never) return;
  inside_library([&] {
    timing_file->add(
        {.begin = caller->entry.entered, .correlation = data.correlationId, .owner = caller->entry.thread});
  });
}

// Later versions of each kind of record only add fields at its end.
template <typename Record>
TimingRecord times_of(const CUpti_Activity* given, TimingRecord::Kind kind) {
  const auto& record = *reinterpret_cast<const Record*>(given);
  return {.begin = record.start,
          .end = record.end,
          .correlation = record.correlationId,
          .owner = record.deviceId,
          .queue = record.channelID,
          .kind = kind};
}

TimingRecord of_kernel(const CUpti_Activity* given) {
  const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(given);
  const auto product = [](std::uint64_t x, std::uint64_t y, std::uint64_t z) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(x * y * z, no_id));
  };
  TimingRecord record = times_of<CUpti_ActivityKernel9>(given, TimingRecord::Kind::kernel);
  record.name = timing_file->number_of(kernel.name);
  record.shape = {product(kernel.gridX, kernel.gridY, kernel.gridZ),
                  product(kernel.blockX, kernel.blockY, kernel.blockZ),
                  static_cast<std::uint32_t>(kernel.staticSharedMemory + kernel.dynamicSharedMemory)};
  record.registers = kernel.registersPerThread;
  return record;
}

void add_activity(const CUpti_Activity* record) {
  using enum TimingRecord::Kind;
  if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) timing_file->add(of_kernel(record));
  if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
    timing_file->add(times_of<CUpti_ActivityMemcpy5>(record, copy));
  if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
    timing_file->add(times_of<CUpti_ActivityMemcpyPtoP4>(record, copy));
  if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
    timing_file->add(times_of<CUpti_ActivityMemset4>(record, memset));
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = buffer_size;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*size));
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                          std::size_t filled) {
  inside_library([&] {
    for (CUpti_Activity* record = nullptr; activity.next_record(buffer, filled, &record) == CUPTI_SUCCESS;)
      add_activity(record);
    std::size_t dropped = 0;
    if (activity.count_dropped(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0)
      timing_file->add(
          {.correlation = static_cast<std::uint32_t>(dropped), .kind = TimingRecord::Kind::dropped});
    timing_file->write();
  });
  std::free(buffer);
}

void flush_at_exit() {
  inside_library([] {
    activity.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    timing_file->write();
  });
}

void subscribe_to_work(const Cupti& cupti) {
  CUpti_SubscriberHandle handle = nullptr;
  cupti.check(STREAMJAM_IN_CUPTI(cupti, cuptiSubscribe)(&handle, note_call, nullptr));
  auto* const get_name = STREAMJAM_IN_CUPTI(cupti, cuptiGetCallbackName);
  auto* const enable = STREAMJAM_IN_CUPTI(cupti, cuptiEnableCallback);
  // A newer CUPTI than the build's has more functions.
  for (CUpti_CallbackId id = 1; id < 2048; ++id) {
    const char* found = nullptr;
    if (get_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &found) != CUPTI_SUCCESS || found == nullptr) continue;
    const std::string_view name = found;
    if (name.starts_with("cuLaunch") || name.starts_with("cuGraphLaunch") || name.starts_with("cuMemcpy") ||
        name.starts_with("cuMemset"))
      enable(1, handle, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

/// Before the process exits, CUPTI hands over only full buffers. So all threads share a small one.
void ask_for_early_records(const Cupti& cupti) {
  buffer_size = 1U << 15U;
  // CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER. A CUPTI that refuses it has no such buffers.
  constexpr int per_thread_buffers = 9;
  std::uint8_t is_on = 0;
  std::size_t size = sizeof is_on;
  STREAMJAM_IN_CUPTI(cupti, cuptiActivitySetAttribute)(
      static_cast<CUpti_ActivityAttribute>(per_thread_buffers), &size, &is_on);
  cupti.check(STREAMJAM_IN_CUPTI(cupti, cuptiActivityFlushPeriod)(100));
}

void start_activity() {
  const Cupti cupti(nullptr);
  subscribe_to_work(cupti);
  activity = {STREAMJAM_IN_CUPTI(cupti, cuptiActivityGetNextRecord),
              STREAMJAM_IN_CUPTI(cupti, cuptiActivityGetNumDroppedRecords),
              STREAMJAM_IN_CUPTI(cupti, cuptiActivityFlushAll)};
  if (std::getenv(early_timing_variable) != nullptr) ask_for_early_records(cupti);
  cupti.check(STREAMJAM_IN_CUPTI(cupti, cuptiActivityRegisterTimestampCallback)(stamp_now));
  cupti.check(STREAMJAM_IN_CUPTI(cupti, cuptiActivityRegisterCallbacks)(lend_buffer, take_buffer));
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET})
    cupti.check(STREAMJAM_IN_CUPTI(cupti, cuptiActivityEnable)(kind));
  std::atexit(flush_at_exit);
}

#else

void start_activity() {
  throw std::runtime_error("CUPTI is missing: this streamjam was built with a CUDA Toolkit that has none");
}

#endif

}  // namespace

void start_timing() {
  const char* folder = std::getenv(timing_variable);
  if (folder == nullptr) return;
  timing_file = std::make_unique<TimingFile>(folder).release();
  try {
    start_activity();
  } catch (const std::runtime_error& error) {
    timing_file->add({.kind = TimingRecord::Kind::problem}, error.what());
    timing_file->write();
  }
}

}  // namespace streamjam::inject
// NOLINTEND(concurrency-mt-unsafe)
