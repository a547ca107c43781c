#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cassert>

#include "contract.cuh"

__device__ int table[4];

__global__ void insist(bool holds) {
  assert(holds);
}

inline void devices() {
  int value = -1;
  cudaDeviceProp gpu{};
  SAY(cudaGetDeviceCount(&value));
  SHOW(value > 0);
  SAY(cudaGetDevice(&value));
  SHOW(value);
  SAY(cudaSetDevice(99));
  SAY(cudaPeekAtLastError());
  SAY(cudaSetDevice(0));
  SAY(cudaGetLastError());
  SAY(cudaGetLastError());
  SAY(cudaGetDeviceProperties(&gpu, 99));
  SAY(cudaGetDeviceProperties(nullptr, 0));
  SAY(cudaGetDeviceProperties(&gpu, 0));
  SHOW(gpu.warpSize + gpu.maxThreadsPerBlock + gpu.maxThreadsDim[2] + gpu.maxGridSize[1] +
       gpu.sharedMemPerBlock);
  SAY(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
  SHOW(value == gpu.multiProcessorCount);
  SAY(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(9999), 0));
  SAY(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(value);
  SAY(cudaDeviceEnablePeerAccess(0, 0));
  unsigned flags = 0;
  SAY(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SAY(cudaGetDeviceFlags(&flags));
  SHOW(flags);
  std::size_t size = 0;
  SAY(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  SHOW(size);
  SAY(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  SAY(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  SHOW(size);
  SAY(cudaDeviceSetLimit(static_cast<cudaLimit>(99), 1));
  SAY(cudaDeviceGetLimit(&size, static_cast<cudaLimit>(99)));
  std::puts(cudaGetErrorName(static_cast<cudaError_t>(12345)));
  std::puts(cudaGetErrorString(cudaSuccess));
}

inline void streams() {
  cudaStream_t stream = nullptr;
  int least = 1;
  int greatest = 1;
  int priority = 1;
  unsigned flags = 9;
  SAY(cudaStreamCreate(nullptr));
  SAY(cudaStreamCreateWithFlags(&stream, 8));
  SAY(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  SAY(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  SAY(cudaStreamGetPriority(stream, &priority));
  SHOW(priority == greatest && least == 0);
  SAY(cudaStreamGetFlags(stream, &flags));
  SHOW(flags);
  SAY(cudaStreamGetFlags(cudaStreamPerThread, &flags));
  SHOW(flags);
  SAY(cudaStreamDestroy(nullptr));
  SAY(cudaStreamDestroy(cudaStreamLegacy));
  SAY(cudaStreamDestroy(cudaStreamPerThread));
  cudaGetLastError();
  volatile int* flag = new_flag();
  consume<<<1, 1, 0, stream>>>(flag, 1);
  publish<<<1, 1, 0, stream>>>(flag, 2);
  SAY(cudaStreamQuery(stream));
  SAY(cudaGetLastError());
  SAY(cudaStreamDestroy(stream));
  *flag = 1;
  SAY(cudaDeviceSynchronize());
  SHOW(*flag);
}

inline void default_streams() {
  volatile int* flag = new_flag();
  cudaStream_t blocking = new_stream(cudaStreamDefault);
  cudaStream_t apart = new_stream();
  int* memory = on_device();
  consume<<<1, 1, 0, blocking>>>(flag, 1);
  SAY(settled(nullptr));
  SAY(settled(cudaStreamLegacy));
  stage<<<1, 1>>>();
  SAY(cudaMemset(memory, 0, 4));
  SAY(settled(nullptr));
  stage<<<1, 1, 0, apart>>>();
  SAY(settled(apart));
  stage<<<1, 1, 0, cudaStreamPerThread>>>();
  SAY(settled(cudaStreamPerThread));
  *flag = 1;
  SAY(cudaDeviceSynchronize());
  consume<<<1, 1>>>(flag, 2);
  SAY(settled(blocking));
  start("other", [] { SAY(settled(nullptr)); }).join();
  stage<<<1, 1, 0, blocking>>>();
  SAY(settled(blocking));
  *flag = 2;
  SAY(cudaStreamSynchronize(nullptr));
}

inline void ordered_memory_in_legacy_stream() {
  volatile int* flag = new_flag();
  cudaStream_t waiting = new_stream(cudaStreamDefault);
  cudaStream_t later = new_stream(cudaStreamDefault);
  void* memory = nullptr;
  SAY(cudaMallocAsync(&memory, 16, later));
  consume<<<1, 1, 0, waiting>>>(flag, 1);
  SAY(cudaMallocAsync(&memory, 16, cudaStreamLegacy));
  stage<<<1, 1, 0, later>>>();
  SAY(settled(later));
  SAY(cudaFreeAsync(memory, cudaStreamLegacy));
  stage<<<1, 1, 0, later>>>();
  SAY(settled(later));
  *flag = 1;
  SAY(cudaDeviceSynchronize());
}

inline void events() {
  volatile int* flag = new_flag();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaEvent_t begun = new_event();
  cudaEvent_t ended = new_event();
  cudaEvent_t untimed = new_event(cudaEventDisableTiming);
  float time = -1;
  SAY(cudaEventCreateWithFlags(&untimed, 64));
  SAY(cudaEventCreateWithFlags(&untimed, cudaEventInterprocess));
  untimed = new_event(cudaEventDisableTiming);
  SAY(cudaEventQuery(begun));
  SAY(cudaEventSynchronize(begun));
  SAY(cudaStreamWaitEvent(first, begun));
  SAY(cudaStreamWaitEvent(first, begun, 8));
  SAY(cudaEventElapsedTime(&time, begun, ended));
  SAY(cudaEventRecord(nullptr, first));
  SAY(cudaEventQuery(nullptr));
  SAY(cudaEventDestroy(nullptr));
  SAY(cudaEventRecordWithFlags(begun, first, cudaEventRecordExternal));
  SAY(cudaStreamWaitEvent(first, begun, cudaEventWaitExternal));
  SAY(cudaEventRecord(begun, first));
  take<<<1, 1, 0, first>>>(5'000'000);
  consume<<<1, 1, 0, first>>>(flag, 1);
  SAY(cudaEventRecord(ended, first));
  SAY(cudaEventRecord(untimed, first));
  SAY(cudaStreamWaitEvent(second, untimed));
  SAY(cudaEventQuery(ended));
  SAY(cudaEventElapsedTime(&time, begun, ended));
  // A wait is for the record that came before it.
  SAY(cudaEventRecord(untimed, new_stream()));
  SAY(cudaEventSynchronize(untimed));
  SAY(settled(second));
  *flag = 1;
  SAY(cudaEventSynchronize(ended));
  SAY(cudaEventElapsedTime(&time, begun, ended));
  SHOW(time >= 4.9);
  SAY(cudaEventElapsedTime(&time, begun, untimed));
  SAY(cudaEventElapsedTime(nullptr, begun, ended));
  SAY(cudaEventDestroy(untimed));
  SAY(cudaStreamSynchronize(second));
}

inline void launches() {
  stage<<<0, 1>>>();
  LAUNCHED("no blocks");
  stage<<<1, 2048>>>();
  LAUNCHED("a block too large");
  stage<<<dim3(1, 70000), 1>>>();
  LAUNCHED("a grid too high");
  stage<<<1, dim3(1, 1, 128)>>>();
  LAUNCHED("a block too deep");
  stage<<<1, 1, 50 << 10>>>();
  LAUNCHED("too much shared memory");
  SAY(cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 24));
  SAY(cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 << 10));
  cudaGetLastError();
  stage<<<1, 1, 50 << 10>>>();
  LAUNCHED("shared memory that was asked for");
  stage<<<100000, 256>>>();
  LAUNCHED("a large grid");
  const auto* no_kernel = reinterpret_cast<const void*>(&count_up);
  cudaFuncAttributes attributes{};
  SAY(cudaLaunchKernel(no_kernel, 1, 1, nullptr, 0, nullptr));
  SAY(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  SAY(cudaFuncGetAttributes(&attributes, no_kernel));
  SAY(cudaFuncGetAttributes(&attributes, take));
  SHOW(attributes.maxThreadsPerBlock + attributes.maxDynamicSharedSizeBytes);
  int blocks = 0;
  SAY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, take, 2048, 0));
  SHOW(blocks);
  SAY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, take, 256, 0));
  SHOW(blocks > 0);
  SAY(cudaLaunchCooperativeKernel(stage, 2, 32, nullptr));
  SAY(cudaLaunchCooperativeKernel(stage, 100000, 32, nullptr));
  int* flag = new_flag();
  const cudaLaunchConfig_t launch{1, 1, 0, cudaStreamPerThread};
  SAY(cudaLaunchKernelEx(&launch, publish, flag, 7));
  SAY(cudaDeviceSynchronize());
  SHOW(*flag);
}

inline void allocations() {
  void* memory = &memory;
  void* other = nullptr;
  static char plain[8192];
  SAY(cudaMalloc(&memory, 0));
  SHOW(memory == nullptr);
  SAY(cudaMalloc(static_cast<void**>(nullptr), 16));
  SAY(cudaMalloc(&memory, 1ULL << 50));
  SAY(cudaFree(nullptr));
  SAY(cudaFree(plain));
  SAY(cudaMalloc(&memory, 1000));
  SHOW(reinterpret_cast<std::size_t>(memory) % 256);
  SAY(cudaFree(static_cast<char*>(memory) + 8));
  SAY(cudaFreeHost(memory));
  SAY(cudaHostGetDevicePointer(&other, memory, 0));
  SAY(cudaHostRegister(memory, 100, 0));
  SAY(cudaHostUnregister(memory));
  SAY(cudaFree(memory));
  SAY(cudaFree(memory));
  SAY(cudaMallocHost(&memory, 0));
  SAY(cudaHostAlloc(&memory, 100, 64));
  SAY(cudaHostAlloc(&memory, 100, cudaHostAllocMapped));
  SAY(cudaHostGetDevicePointer(&other, memory, 0));
  SHOW(other == memory);
  SAY(cudaHostRegister(memory, 100, 0));
  SAY(cudaHostUnregister(memory));
  SAY(cudaFree(memory));
  SAY(cudaFreeHost(memory));
  SAY(cudaFreeHost(nullptr));
  SAY(cudaFreeHost(plain));
  SAY(cudaHostGetDevicePointer(&other, plain, 0));
  SAY(cudaHostUnregister(plain));
  SAY(cudaHostRegister(plain, 0, 0));
  SAY(cudaHostRegister(plain, 4096, 0));
  SAY(cudaHostRegister(plain + 8, 16, 0));
  SAY(cudaHostUnregister(plain + 8));
  SAY(cudaFreeHost(plain));
  SAY(cudaHostUnregister(plain));
  cudaStream_t stream = new_stream();
  SAY(cudaMallocAsync(&memory, 0, stream));
  SAY(cudaMallocAsync(&memory, 1ULL << 50, stream));
  SAY(cudaMallocAsync(&memory, 100, stream));
  SAY(cudaFreeAsync(memory, stream));
  SAY(cudaFreeAsync(nullptr, stream));
  SAY(cudaFreeAsync(plain, stream));
  SAY(cudaMallocAsync(&memory, 100, stream));
  SAY(cudaFree(memory));
  SAY(cudaFreeAsync(on_device(), stream));
  cudaMemPool_t pool = nullptr;
  unsigned long long threshold = ~0ULL;
  SAY(cudaDeviceGetDefaultMemPool(&pool, 0));
  SAY(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  SAY(cudaMallocFromPoolAsync(&memory, 100, pool, stream));
  SAY(cudaMemPoolTrimTo(pool, 0));
}

inline void pointers() {
  int plain = 0;
  for (void* pointer :
       {static_cast<void*>(&plain), static_cast<void*>(on_device() + 1), static_cast<void*>(new_flag())}) {
    cudaPointerAttributes found{};
    SAY(cudaPointerGetAttributes(&found, pointer));
    SHOW(found.type);
    SHOW(found.device);
    SHOW(found.devicePointer == pointer);
    SHOW(found.hostPointer == pointer);
  }
}

inline void copies() {
  int* first = on_device();
  int* second = on_device();
  cudaStream_t stream = new_stream();
  volatile int* flag = new_flag();
  int values[4]{1, 2, 3, 4};
  int result[4]{};
  SAY(cudaMemcpy(first, values, sizeof values, cudaMemcpyHostToDevice));
  SAY(cudaMemcpy(second, first, sizeof values, cudaMemcpyDeviceToDevice));
  SAY(cudaMemcpy(result, second, sizeof values, cudaMemcpyDefault));
  SHOW(result[3]);
  SAY(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SAY(cudaMemcpy(nullptr, values, 4, cudaMemcpyHostToDevice));
  SAY(cudaMemcpy(first, nullptr, 4, cudaMemcpyHostToDevice));
  SAY(cudaMemcpy(first, values, 4, static_cast<cudaMemcpyKind>(7)));
  SAY(cudaMemcpy(first + 63, values, 8, cudaMemcpyHostToDevice));
  SAY(cudaMemcpy(result, values, 4, cudaMemcpyHostToDevice));
  SAY(cudaMemcpy(result, values, 4, cudaMemcpyDeviceToHost));
  SAY(cudaMemcpy(first, values, 4, cudaMemcpyDeviceToDevice));
  SAY(cudaMemcpy(result, first, 4, cudaMemcpyHostToDevice));
  SAY(cudaMemcpy(first, values, 4, cudaMemcpyDeviceToHost));
  SAY(cudaMemcpy(first, second, 4, cudaMemcpyHostToDevice));
  SAY(cudaMemcpyAsync(result, values + 1, 4, cudaMemcpyHostToHost, stream));
  SHOW(result[0]);
  // The driver takes a copy of a pageable source before the call returns.
  consume<<<1, 1, 0, stream>>>(flag, 1);
  SAY(cudaMemcpyAsync(first, values + 2, 4, cudaMemcpyHostToDevice, stream));
  values[2] = 0;
  *flag = 1;
  SAY(cudaMemcpyAsync(result, first, 4, cudaMemcpyDeviceToHost, stream));
  SHOW(result[0]);
  SAY(cudaMemset(first, 1, 4));
  SHOW(read_back(first));
  SAY(cudaMemset(first, 0, 1024));
  SAY(cudaMemset(values, 0, 4));
  SAY(cudaMemset(nullptr, 0, 0));
  SAY(cudaMemset(const_cast<int*>(flag), 2, 1));
  SHOW(*flag);
  std::size_t pitch = 0;
  void* rows = nullptr;
  SAY(cudaMallocPitch(&rows, &pitch, 8, 2));
  SAY(cudaMemset2D(rows, pitch, 0, 8, 2));
  SAY(cudaMemcpy2D(rows, pitch, values, 8, 8, 2, cudaMemcpyHostToDevice));
  SAY(cudaMemcpy2D(rows, pitch, values, 4, 8, 2, cudaMemcpyHostToDevice));
  SHOW(read_back(reinterpret_cast<int*>(static_cast<char*>(rows) + pitch) + 1));
}

inline void symbols() {
  int value = 5;
  std::size_t size = 0;
  void* address = nullptr;
  SAY(cudaMemcpyToSymbol(table, &value, sizeof value, 4));
  SAY(cudaMemcpyToSymbol(table, &value, sizeof value, 16));
  SAY(cudaMemcpyToSymbol(table, &value, sizeof value, 0, cudaMemcpyDeviceToHost));
  SAY(cudaMemcpyToSymbol(value, &value, sizeof value));
  SAY(cudaGetSymbolSize(&size, table));
  SHOW(size);
  SAY(cudaGetSymbolAddress(&address, table));
  SHOW(read_back(static_cast<int*>(address) + 1));
  SAY(cudaMemcpyFromSymbol(&value, table, sizeof value));
  SHOW(value);
  SAY(cudaFree(address));
}

inline void host_functions() {
  static cudaStream_t stream = new_stream();
  static cudaEvent_t event = new_event();
  static int* memory = on_device();
  static int calls = 0;
  new_flag();
  static cudaEvent_t recorded = new_event();
  CHECK(cudaEventRecord(recorded, stream));
  static cudaEvent_t pending = new_event();
  const cudaStream_t other = new_stream();
  take<<<1, 1, 0, other>>>(2'000'000'000);
  CHECK(cudaEventRecord(pending, other));
  SAY(cudaLaunchHostFunc(stream, nullptr, nullptr));
  SAY(cudaLaunchHostFunc(stream, count_up, &calls));
  const auto tell = [](cudaStream_t given, cudaError_t status, void*) {
    SHOW(given == stream && calls == 1);
    SAY(status);
  };
  SAY(cudaStreamAddCallback(stream, tell, nullptr, 1));
  CHECK(cudaStreamAddCallback(stream, tell, nullptr, 0));
  const auto use_cuda = [](void*) {
    int value = 0;
    void* more = nullptr;
    cudaEvent_t made = nullptr;
    cudaStreamCaptureStatus status{};
    SAY(cudaGetDevice(&value));
    SAY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
    SAY(cudaStreamQuery(stream));
    SAY(cudaStreamSynchronize(stream));
    SAY(cudaStreamIsCapturing(stream, &status));
    SAY(cudaEventQuery(event));
    SAY(cudaEventQuery(recorded));
    SAY(cudaEventSynchronize(recorded));
    SAY(cudaEventQuery(pending));
    SAY(cudaEventSynchronize(pending));
    SAY(cudaEventRecord(event, stream));
    SAY(cudaEventCreate(&made));
    SAY(cudaEventDestroy(event));
    SAY(cudaMalloc(&more, 16));
    SAY(cudaFreeAsync(memory, stream));
    SAY(cudaFree(memory));
    cudaGetLastError();
    stage<<<1, 1, 0, stream>>>();
    LAUNCHED("in a host function");
  };
  CHECK(cudaLaunchHostFunc(stream, use_cuda, nullptr));
  CHECK(cudaStreamSynchronize(stream));
}

inline void faults() {
  volatile int* flag = new_flag();
  static cudaError_t told = cudaErrorUnknown;
  cudaStream_t stream = new_stream();
  cudaEvent_t event = new_event();
  int* memory = on_device();
  int calls = 0;
  insist<<<1, 1, 0, stream>>>(true);
  SAY(cudaStreamSynchronize(stream));
  consume<<<1, 1, 0, stream>>>(flag, 1);
  insist<<<1, 1, 0, stream>>>(false);
  SAY(cudaLaunchHostFunc(stream, count_up, &calls));
  CHECK(cudaStreamAddCallback(
      stream, [](cudaStream_t, cudaError_t status, void*) { told = status; }, nullptr, 0));
  SAY(cudaEventRecord(event, stream));
  *flag = 1;
  SAY(cudaStreamSynchronize(stream));
  sleep_ms(200);
  SHOW(calls);
  SAY(told);
  SAY(cudaGetLastError());
  SAY(cudaGetLastError());
  SAY(cudaEventQuery(event));
  SAY(cudaStreamCreate(&stream));
  SAY(cudaMemset(memory, 0, 4));
  SAY(cudaFree(memory));
  SAY(cudaEventDestroy(event));
  SAY(cudaGetDevice(&calls));
  SAY(cudaDeviceSynchronize());
}

inline void resets() {
  int* memory = on_device();
  take<<<1, 1>>>(1'000'000);
  SAY(cudaDeviceReset());
  SAY(cudaFree(memory));
  cudaGetLastError();
  int* flag = new_flag();
  publish<<<1, 1, 0, cudaStreamPerThread>>>(flag, 3);
  SAY(cudaDeviceSynchronize());
  SHOW(*flag);
}

inline void forks() {
  int* memory = on_device();
  std::fflush(stdout);
  if (fork() == 0) {
    SAY(cudaMalloc(&memory, 16));
    SAY(cudaStreamSynchronize(nullptr));
    SAY(cuInit(0));
    std::fflush(stdout);
    _exit(0);
  }
  wait(nullptr);
  SAY(cudaFree(memory));
}

inline void driver_contexts() {
  CUcontext context = nullptr;
  CUcontext found = nullptr;
  CUdeviceptr memory = 0;
  CUdevice device = 0;
  SAY(cuCtxGetCurrent(&found));
  SAY(cuInit(1));
  SAY(cuInit(0));
  SAY(cuDeviceGet(&device, 99));
  SAY(cuMemAlloc(&memory, 16));
  SAY(cuStreamSynchronize(nullptr));
  SAY(cuCtxPopCurrent(&found));
  SAY(cuDevicePrimaryCtxRelease(0));
  SAY(cuDevicePrimaryCtxRetain(&context, 0));
  SAY(cuCtxPushCurrent(context));
  SAY(cuMemAlloc(&memory, 0));
  SAY(cuMemAlloc(&memory, 16));
  SAY(cuMemFree(0));
  SAY(cudaFree(reinterpret_cast<void*>(memory)));
  SAY(cuCtxPopCurrent(&found));
  SHOW(found == context);
  void* function = &function;
  CUdriverProcAddressQueryResult status{};
  SAY(cuGetProcAddress("cuNothing", &function, 12000, 0, &status));
  SHOW(function == nullptr);
  SHOW(status);
  SAY(cuGetProcAddress("cuMemAlloc", &function, 12000, 0, &status));
  SAY(cuCtxSetCurrent(context));
  SAY(reinterpret_cast<decltype(&cuMemAlloc)>(function)(&memory, 16));
}

inline void driver_modules_and_values() {
  volatile int* flag = new_flag();
  const auto word = reinterpret_cast<CUdeviceptr>(flag);
  cudaStream_t stream = new_stream();
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  SAY(cuModuleLoad(&module, "no such file"));
  CHECK(static_cast<cudaError_t>(cuModuleLoadData(
      &module, ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry step() { ret; }")));
  SAY(cuModuleGetFunction(&kernel, module, "other"));
  SAY(cuModuleGetFunction(&kernel, module, "step"));
  SAY(cuLaunchKernel(kernel, 1, 1, 1, 2048, 1, 1, 0, stream, nullptr, nullptr));
  SAY(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
  SAY(cuStreamWaitValue32(stream, word + 1, 1, 0));
  SAY(cuStreamWaitValue32(stream, word, 1, 7));
  SAY(cuStreamWaitValue32(stream, word, 6, CU_STREAM_WAIT_VALUE_EQ));
  SAY(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, stream, nullptr, nullptr));
  SAY(cuStreamWriteValue32(stream, word, 8, 0));
  SAY(cuStreamWaitValue32(stream, word, 9, CU_STREAM_WAIT_VALUE_GEQ));
  *flag = 7;
  SAY(settled(stream));
  SHOW(*flag);
  *flag = 6;
  SAY(settled(stream));
  SHOW(*flag);
  *flag = 10;
  SAY(settled(stream));
  SAY(cuModuleUnload(module));
}
