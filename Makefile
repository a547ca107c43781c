# The usual tasks. CMakeLists.txt does the building; docs/development.md lists the variables.

BUILD ?= build
ARCH ?= all
JOBS ?= $(shell nproc)
INSTALL_PACKAGES ?= yes
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
export INSTALL_PACKAGES

# ccache is used if it is installed. Relative paths let checkouts in different folders share what it keeps.
LAUNCHER = -DCMAKE_CXX_COMPILER_LAUNCHER=$(shell command -v ccache)
export CCACHE_BASEDIR ?= $(CURDIR)

.PHONY: all native demo demo-program demo-scenario test test-gpu test-tsan test-install test-oldest-toolkit test-platforms install package bench bench-search format lint clean configure installable
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target streamjam

# For this machine's GPU alone.
native:
	$(MAKE) all ARCH=native

# A real program needs a CUDA Toolkit to be built, though no GPU to be run. Without one, a scenario stands in.
demo: all
	@if [ -e $(BUILD)/model/libcuda.so.1 ]; then $(MAKE) demo-program; else $(MAKE) demo-scenario; fi

demo-program:
	cmake --build $(BUILD) --parallel $(JOBS) --target streamjam_demo
	@printf '\nA CUDA program that very seldom hangs, examples/service/service.cu, on the model of the driver:\n\n'
	$(BUILD)/streamjam run --engine model --expect deadlock --save-replay $(BUILD)/demo/hang.replay -- $(BUILD)/demo/service
	@printf '\nThe same order of events, in a build that unlocks before it frees:\n\n'
	$(BUILD)/streamjam run --engine model --replay $(BUILD)/demo/hang.replay -- $(BUILD)/demo/service-fixed
	@printf '\nA search of that build for other hangs:\n\n'
	$(BUILD)/streamjam run --engine model -- $(BUILD)/demo/service-fixed

demo-scenario:
	@printf '\nTwo threads that work for a while, and then hang:\n\n'
	$(BUILD)/streamjam run forum-race --tries 3
	@printf '\nThe same program, with the first fix:\n\n'
	$(BUILD)/streamjam run forum-race-non-blocking

test: configure
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(JOBS)

test-gpu: configure
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --label-regex gpu

# ThreadSanitizer cannot always map its shadow memory where addresses are randomized.
test-tsan: override BUILD := $(BUILD)-tsan
test-tsan: override CMAKE_FLAGS += -DSTREAMJAM_CUDA=OFF -DSTREAMJAM_SANITIZER=thread
test-tsan: FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
test-tsan: configure
	$(FIXED_ADDRESSES) cmake --build $(BUILD) --parallel $(JOBS) --target streamjam_threaded_tests
	$(FIXED_ADDRESSES) ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --label-exclude gpu

test-install: package
	cmake --build $(BUILD) --parallel $(JOBS)
	tests/install/install_test.sh $(BUILD)

# Compiles the files that include a CUDA header. Of the toolkits that we support, the oldest lacks the most.
test-oldest-toolkit:
	toolkit=$$(scripts/fetch-toolkit 12.2) && CUDAToolkit_ROOT=$$toolkit \
	  $(MAKE) configure BUILD=$(BUILD)-oldest-toolkit
	cmake --build $(BUILD)-oldest-toolkit --parallel $(JOBS) --target streamjam_facing_cuda

test-platforms:
	scripts/try-platforms $(PLATFORMS)

install: installable
	cmake --install $(BUILD) --prefix $(PREFIX) --strip

package: installable
	@scripts/install-packages package
	cd $(BUILD) && cpack -G "TGZ$$(command -v dpkg-shlibdeps >/dev/null && echo ';DEB')"

installable: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target streamjam_installable

bench: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target streamjam_bench
	$(BUILD)/bench/streamjam_bench --benchmark_counters_tabular=true --benchmark_filter='$(FILTER)'

bench-search: configure
	@scripts/install-packages bench
	cmake --build $(BUILD) --parallel $(JOBS) --target streamjam_search_bench
	cd $(BUILD)/bench && ./streamjam_search_bench --benchmark_counters_tabular=true --benchmark_filter='$(FILTER)'

format:
	scripts/lint format

lint: configure
	scripts/lint check $(BUILD)

clean:
	rm -rf $(BUILD) $(BUILD)-tsan $(BUILD)-oldest-toolkit

configure:
	@scripts/install-packages build
	cmake -S . -B $(BUILD) -G Ninja $(LAUNCHER) -DSTREAMJAM_GPU_ARCH=$(ARCH) $(CMAKE_FLAGS)
