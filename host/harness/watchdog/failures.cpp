#include "host/harness/watchdog/failures.hpp"

#include "common/text/format.hpp"

namespace streamjam {
namespace {

constexpr std::string_view wrong_data = "wrong-data";

Failure failure_at(const Plan& plan, Index op, std::string name, std::string message) {
  Failure failure{.name = std::move(name), .message = std::move(message)};
  if (op >= plan.ops.size()) return failure;
  failure.thread = plan.threads[plan.ops[op].thread].name;
  failure.call = plan.ops[op].function;
  failure.line = plan.ops[op].position.line;
  return failure;
}

Failure failure_of(const Fault& fault, const Plan& plan) {
  const auto at_kernel = [&](std::string_view name, const std::string& what) {
    return failure_at(plan, fault.op, std::string(name), text("kernel {} {}", plan.ops[fault.op].name, what));
  };
  switch (fault.kind) {
    case FaultKind::out_of_order:
      return at_kernel("out-of-order",
                       text("should follow {} kernels of its chain, but started when {} had finished",
                            fault.expected, fault.seen));
    case FaultKind::wrong_version:
      return at_kernel(wrong_data, text("should read write {} of buffer {}, but saw {}", fault.expected,
                                        plan.buffers[fault.buffer].name,
                                        fault.seen == 0 ? "it unwritten" : text("write {}", fault.seen)));
    case FaultKind::lease_expired:
      return at_kernel("lease-expired",
                       "gave up its wait, because the watchdog had stopped renewing its lease");
    case FaultKind::none: break;
  }
  return at_kernel("unknown-fault", "reported a fault of no known kind");
}

}  // namespace

std::optional<Finding> find_failure(const Journal& journal) {
  if (load(journal.fault->kind) != FaultKind::none)
    return failure_finding(failure_of(*journal.fault, journal.plan()));
  const RunRecord& run = *journal.run;
  if (load(run.phase) != Phase::failed) return std::nullopt;
  return failure_finding(
      failure_at(journal.plan(), run.failed_op, run.error_name.data(), run.error_message.data()));
}

std::optional<Finding> find_full_journal(const Journal& journal) {
  for (const ActorRecord& actor : journal.actors) {
    const Op& op = journal.plan().ops[load(actor.op)];
    if (load(actor.turns) % 2 == 0 || !queues_work(op.kind) || load(actor.entered) != 0) continue;
    return failure_finding(
        failure_at(journal.plan(), op.id, "journal-full",
                   text("this thread has reached streamjam's limit of {} unfinished calls in one stream",
                        journal.ring(op.lane).size())));
  }
  return std::nullopt;
}

Finding failure_finding(Failure failure) {
  Finding finding{.verdict = Verdict::error};
  if (failure.name == wrong_data) {
    finding.causes = {Cause::unordered_access};
    finding.fixes = {
        {"order the reader and the writer: put them in one explicit stream, or join them with an event"}};
  } else if (failure.name == unordered_lifetime) {
    finding.causes = {Cause::unordered_access};
    finding.fixes = {
        {"order the kernel after the allocation and before the free: use one stream for all three, or join "
         "the streams with events"}};
  } else if (failure.name.starts_with("cudaErrorStreamCapture")) {
    finding.causes = {Cause::capture_conflict};
    if (failure.name == "cudaErrorStreamCaptureImplicit") {
      finding.fixes = {{"capture in a stream created with cudaStreamNonBlocking"}};
    } else if (failure.call == "cudaDeviceSynchronize") {
      finding.fixes = {{"synchronize the stream that you need, not the device"}};
    } else {
      finding.fixes = {
          {"capture with cudaStreamCaptureModeThreadLocal, which leaves other threads' calls alone",
           Amendment{Amendment::Kind::thread_local_capture}}};
    }
    finding.fixes.push_back({text("keep {} out of the time that a capture is open", failure.call)});
  }
  finding.failure = std::move(failure);
  return finding;
}

}  // namespace streamjam
