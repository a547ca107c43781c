#pragma once

#include <cuda.h>

#include <memory>
#include <vector>

#include "device/stand_in/machine/context.hpp"

// Streams, events and the captures that they take part in.
namespace streamjam::stand_in {

struct Stream;
struct Thread;

/// As in CUDA, a lower number goes first.
inline constexpr int greatest_priority = -5;

struct StreamCapture {
  std::uint64_t id = 0;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  /// The thread that began it. Only its address is of use.
  const Thread* thread = nullptr;
  /// The first is the one that it began in.
  std::vector<std::shared_ptr<Stream>> streams;
  std::shared_ptr<Graph> graph;
  bool is_spoiled = false;
  bool has_ended = false;
};

struct Stream {
  Context* context = nullptr;
  /// Its place in the context's model.
  Index place = Plan::legacy_stream;
  StreamKind kind = StreamKind::legacy;
  int priority = 0;
  std::uint64_t id = 0;
  /// Set if its latest work is a copy, or follows one.
  std::optional<Transfer> latest_copy;

  std::shared_ptr<StreamCapture> capture;
  /// The places of the nodes that the next captured work will wait for.
  std::vector<Index> tails;
  /// The same nodes, as cuStreamGetCaptureInfo last gave them.
  std::vector<CUgraphNode> shown_tails;
};

struct Event {
  Context* context = nullptr;
  unsigned flags = 0;
  /// Its latest record, unless that was captured.
  std::shared_ptr<Moment> moment;
  std::shared_ptr<StreamCapture> capture;
  std::vector<Index> tails;
};

/// What the driver keeps for each of the program's threads.
struct Thread {
  /// The last is current.
  std::vector<Context*> contexts;
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::vector<std::shared_ptr<Stream>> own_streams;
  bool is_in_host_function = false;
};

Thread& this_thread();
/// Throws Refusal if the thread has none. Only `working_context` throws if a kernel has faulted in it.
Context& current_context();
Context& working_context();

// The rest throw Refusal where CUDA would fail, and need the Machine's lock.

std::shared_ptr<Stream> make_stream(Context& context, StreamKind kind, int priority);
void retire(Stream& stream);
/// The handle may be that of a default stream, but not null.
std::shared_ptr<Stream> stream_at(CUstream handle);

/// Puts work in a stream, or in its capture. `is_blocking` is for a copy that has no Async in its name.
void enqueue(Stream& stream, Action action, bool is_blocking = false);
void record(const std::shared_ptr<Event>& event, Stream& stream, bool is_external);
void await(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Event>& event, bool is_external);
void launch_graph(ExecutableGraph& executable, Stream& stream);

/// Makes a call that queues nothing, and blocks as the model says. `stream` is given for a sync or a query.
void make_call(Context& context, OpKind kind, Call call, const Stream* stream = nullptr);
/// Loads a kernel or a module, if that has yet to be done.
void load(Context& context, const Kernel& kernel);
void load(Context& context, const Module& module);

}  // namespace streamjam::stand_in
