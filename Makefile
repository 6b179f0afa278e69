# Each target first installs the Debian packages that it needs and that are missing.
BUILD_PACKAGES = ninja-build ccache libhwy-dev libtbb-dev libavcodec-dev libavformat-dev \
  libswscale-dev libopencv-video-dev libopencv-imgproc-dev libsvm-dev libcli11-dev \
  libtomlplusplus-dev nlohmann-json3-dev libcsv-dev libutf8proc-dev zlib1g-dev libeigen3-dev \
  libtiff-dev liblz4-dev libzstd-dev libflatbuffers-dev
PYTHON_PACKAGES = python3 python3-venv python3-dev
TEST_PACKAGES = $(BUILD_PACKAGES) libgtest-dev libgmock-dev librapidcheck-dev ffmpeg chromium
JOBS ?= $(shell nproc)
SECONDS ?= 600
LAST_RELEASE = 1a0a3ef

# With relative paths in the cache, the wheels of test-install reuse what `make test` compiled.
export CCACHE_BASEDIR = $(CURDIR)
CMAKE_FLAGS = -DCMAKE_CXX_COMPILER_LAUNCHER=$$(command -v ccache) $(if $(CI),-DSPIKEMOTION_WERROR=ON)
CONFIGURE = cmake --log-level=WARNING $(CMAKE_FLAGS) --preset
CTEST = ctest --output-on-failure --no-tests=error -j $(JOBS)
VENV = build/venv
WITH_PYTHON = -DSPIKEMOTION_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
PYTHON = PATH="$(CURDIR)/build:$$PATH" PYTHONPATH=$(CURDIR)/build/python $(CURDIR)/$(VENV)/bin/python
CPP_FILES = $(shell find include src cli tests bench python fuzz examples \
  -name '*.cpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh')

.PHONY: all toolchain cuda demo test test-cuda test-build test-python test-install wheel stubs \
  sanitize sanitize-threads fuzz lint format bench clean

all: toolchain
	@tools/install-packages $(BUILD_PACKAGES)
	$(CONFIGURE) release
	cmake --build build -j $(JOBS) --target spikemotion_cli

toolchain:
	@tools/check-toolchain

cuda: toolchain
	@tools/install-packages $(BUILD_PACKAGES) g++-12
	$(CONFIGURE) cuda
	cmake --build build-cuda -j $(JOBS) --target spikemotion_cli

demo: all
	build/spikemotion demo --out build/demo

$(VENV)/installed: tools/requirements.txt
	@tools/install-packages $(PYTHON_PACKAGES)
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	touch $@

test-build: toolchain $(VENV)/installed
	@tools/install-packages $(TEST_PACKAGES)
	$(CONFIGURE) test $(WITH_PYTHON)
	cmake --build build -j $(JOBS)

test: test-build
	$(CTEST) --test-dir build
	$(PYTHON) -m pytest -q

test-python: test-build
	$(PYTHON) -m pytest -q

test-cuda: toolchain
	@tools/install-packages $(TEST_PACKAGES) g++-12
	$(CONFIGURE) cuda -DSPIKEMOTION_TESTS=ON
	cmake --build build-cuda -j $(JOBS) --target test_snn
	RC_PARAMS=seed=1 build-cuda/test_snn --gtest_brief=1

wheel: toolchain $(VENV)/installed
	@tools/install-packages $(BUILD_PACKAGES)
	CXX=$${CXX:-c++} CMAKE_ARGS="$(CMAKE_FLAGS)" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	  tools/build-wheel $(VENV)/bin/python dist

test-install: test-build wheel
	@tools/install-packages git debootstrap
	CMAKE_ARGS="$(CMAKE_FLAGS)" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	  tools/test-install $(VENV)/bin/python dist/*.whl

stubs: test-build
	$(PYTHON) -m nanobind.stubgen --quiet -m spikemotion._core -o python/spikemotion/_core.pyi

sanitize: toolchain
	@tools/install-packages $(TEST_PACKAGES)
	$(CONFIGURE) sanitize
	cmake --build build-sanitize -j $(JOBS)
	$(CTEST) --test-dir build-sanitize

sanitize-threads: toolchain
	@tools/install-packages $(TEST_PACKAGES)
	$(CONFIGURE) sanitize-threads
	cmake --build build-tsan -j $(JOBS)
	TSAN_OPTIONS=suppressions=$(CURDIR)/tests/tsan.supp $(CTEST) --test-dir build-tsan

fuzz: toolchain
	@tools/install-packages $(BUILD_PACKAGES) ffmpeg clang-22 libclang-rt-22-dev
	$(CONFIGURE) fuzz -DCMAKE_CXX_FLAGS=--gcc-install-dir=$$(dirname $$(c++ -print-libgcc-file-name)) \
	  -DCMAKE_BUILD_RPATH=$$(dirname $$(realpath $$(c++ -print-file-name=libstdc++.so)))
	cmake --build build-fuzz -j $(JOBS) --target fuzz_readers
	fuzz/run build-fuzz $(SECONDS)

build-release/build/spikemotion:
	mkdir -p build-release
	git archive $(LAST_RELEASE) | tar -x -C build-release
	$(MAKE) -C build-release

bench: toolchain $(VENV)/installed build-release/build/spikemotion
	@tools/install-packages $(BUILD_PACKAGES) libbenchmark-dev ffmpeg time
	$(VENV)/bin/pip install --quiet spyker==0.1.0 faery
	$(CONFIGURE) release -DSPIKEMOTION_BENCHMARKS=ON $(WITH_PYTHON)
	cmake --build build -j $(JOBS)
	set -e; for program in build/bench_*; do $$program; done
	$(PYTHON) bench/release.py build/spikemotion
	$(PYTHON) bench/layer_vs_spyker.py build/time_layer
	$(PYTHON) bench/stages.py build/spikemotion
	$(PYTHON) bench/pipeline.py build/spikemotion
	@echo; echo With AVX2 alone:
	$(PYTHON) bench/layer_vs_spyker.py build/time_layer --avx2
	LD_PRELOAD=$(CURDIR)/build/bench/libavx2_only.so \
	  $(PYTHON) bench/pipeline.py build/spikemotion --only recipes layers

lint: toolchain $(VENV)/installed
	@tools/install-packages $(TEST_PACKAGES) libbenchmark-dev clang-format-22 clang-tidy-22
	$(CONFIGURE) lint $(WITH_PYTHON)
	clang-format-22 --dry-run --Werror $(CPP_FILES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	JOBS=$(JOBS) tools/run-clang-tidy build-lint

format: $(VENV)/installed
	@tools/install-packages clang-format-22
	clang-format-22 -i $(CPP_FILES)
	$(VENV)/bin/ruff format

clean:
	rm -rf build build-*
