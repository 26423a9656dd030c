# make demo       install into a virtual environment and run a kernel
# make test       install likewise and run every test
# make wheel      the self-contained manylinux wheel, in dist/
# make test-wheel make wheel, install it, and run every test against it
# make dev        build in place, incrementally
# make check      make dev, then test the checkout: make check ARGS="tests/python/test_buffers.py -x"
# make sanitize   the C tests under AddressSanitizer with UBSan, and under ThreadSanitizer
# make fuzz       libFuzzer on each of our parsers: make fuzz FUZZ_SECONDS=600
# make lint       formatters, linters and the type checker
# make format     apply the formatters

PYTHON ?= python3
VENV ?= .venv
ARGS ?=
LINT_BUILD ?= build/dev
SANITIZE_BUILD ?= build/dev
SANITIZE_SECONDS ?= 120
FUZZ_SECONDS ?= 30

BIN := $(VENV)/bin
# The tests compile C. Where the system has no compiler, they get the one that the build used.
BUILD_CC = $(lastword $(shell sed -n 's/^CMAKE_C_COMPILER:.*=//p' build/*/CMakeCache.txt))
PYTEST = CC="$(if $(shell command -v $(CC)),$(CC),$(BUILD_CC))" $(BIN)/python -m pytest $(ARGS)
C_FILES = $(shell git ls-files '*.c' '*.cpp' '*.h')
EXTENSION_FLAGS = -Iinclude $(shell $(BIN)/python -c \
	'import numpy, sysconfig; print("-isystem", numpy.get_include(), "-isystem", sysconfig.get_path("include"))')
# Clang has no omp.h without its own runtime, so it reads GCC's, less one attribute that it does not know.
OPENMP_FLAGS = --extra-arg=-isystem$(abspath $(LINT_BUILD))/openmp '--extra-arg=-D__malloc__(deallocator)=__malloc__'
TIDY := xargs -P $(shell nproc) -I {} clang-tidy-22 --quiet {}

FUZZERS := $(patsubst tests/c/fuzz/%.c,build/fuzz/%,$(wildcard tests/c/fuzz/*.c))
FUZZED := csrc/base/arena.c csrc/base/map.c csrc/base/options.c csrc/host/environment.c csrc/host/fork.c csrc/host/library.c csrc/host/pages.c \
	csrc/compiler/cache/store.c csrc/devices/cpu/run/printf.c tests/c/sanitized/stack.c \
	$(patsubst %,csrc/compiler/frontend/%.c,archive binary data frontend module options program snapshot variables) \
	csrc/compiler/frontend/variable_sharing.c

.PHONY: demo test install wheel test-wheel dev check sanitize fuzz lint format toolchain clean

demo: install
	$(BIN)/python -m ndrange demo

test: install $(VENV)/.development
	$(PYTEST)

install: $(BIN)/python
	$(BIN)/python -m pip install --verbose .

wheel: $(BIN)/python
	$(BIN)/python -m pip install --quiet 'auditwheel>=6.4'
	$(BIN)/python -m toolchain.manylinux

# The wheel has conda-forge's LLVM, which is another release than Debian's.
test-wheel: wheel $(VENV)/.development
	$(BIN)/python -m pip install --quiet --force-reinstall --no-deps "$$(ls -t dist/*.whl | head -n 1)"
	$(PYTEST)

dev: $(VENV)/.development
	$(BIN)/python setup.py --quiet build_ext --inplace

check: dev
	PYTHONPATH="$(CURDIR)/python" $(PYTEST)

# The tests do not release what they make, so only those that ask are checked for leaks.
sanitize: export ASAN_OPTIONS = leak_check_at_exit=0
sanitize: export TSAN_OPTIONS = halt_on_error=1 die_after_fork=0 atexit_sleep_ms=0
sanitize: export NDRANGE_CACHE = $(abspath $(SANITIZE_BUILD))/sanitized-cache
sanitize: export RUN_TEST = timeout $(SANITIZE_SECONDS) "$$0" "$$1" || { status=$$?; \
	[ $$status = 124 ] && echo "$$0 $$1 timed out after $(SANITIZE_SECONDS) s" || echo "$$0 $$1 failed ($$status)"; exit 1; } >&2
sanitize:
	cmake -S . -B $(SANITIZE_BUILD) -G Ninja
	cmake --build $(SANITIZE_BUILD) --target address_tests thread_tests
	rm -rf "$$NDRANGE_CACHE"
	set -e; for tests in $(SANITIZE_BUILD)/address_tests $(SANITIZE_BUILD)/thread_tests; do \
		names=$$($$tests); echo "$$names" | xargs -P $(shell nproc) -n 1 sh -c "$$RUN_TEST" $$tests; \
	done

fuzz: $(FUZZERS)
	$(PYTHON) tests/c/fuzz/seeds.py build/fuzz
	set -e; for fuzzer in $^; do \
		$$fuzzer -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$$fuzzer- $$fuzzer-corpus; \
	done

# A fuzzer keeps only the code that its parser reaches. None makes a linker, so there is only a null one to destroy.
build/fuzz/%: tests/c/fuzz/%.c $(FUZZED) csrc/compiler/cache/code.c
	mkdir -p $(@D)
	clang-22 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
		-D__SANITIZE_ADDRESS__ -Icsrc -Iinclude -Ikernels -isystem $$(llvm-config-22 --includedir) \
		-ffunction-sections -fuse-ld=lld -Wl,--gc-sections,--as-needed $< $(FUZZED) -o $@ \
		-Wl,--defsym=nd_llvm_linker_destroy=free $$(llvm-config-22 --link-static --libfiles bitwriter) -lz -lzstd

lint: $(VENV)/.development
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	clang-format-22 --dry-run --Werror $(C_FILES)
	cmake -S . -B $(LINT_BUILD) -G Ninja
	git ls-files 'python/ext/*.c' | $(TIDY) -- $(EXTENSION_FLAGS)
	mkdir -p $(LINT_BUILD)/openmp && ln -sf "$$(gcc -print-file-name=include/omp.h)" $(LINT_BUILD)/openmp/
	git ls-files '*.c' '*.cpp' ':!python' | $(TIDY) -p $(LINT_BUILD) $(OPENMP_FLAGS)

format: $(VENV)/.development
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	clang-format-22 -i $(C_FILES)

# setup.py gets the toolchain from conda-forge by itself. Without a conda, Debian's packages are installed here.
toolchain:
	@[ "$$(uname -sm)" = "Linux x86_64" ] || \
		{ echo "ndrange runs only on Linux on x86-64, and this is $$(uname -sm)"; exit 1; }
	@if ! { command -v micromamba || command -v mamba || command -v conda; } >/dev/null && \
		command -v apt-get >/dev/null && ! dpkg -s $$(cat toolchain/debian.txt) >/dev/null 2>&1; then \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update && $$sudo apt-get install -y --no-install-recommends $$(cat toolchain/debian.txt); \
	fi

$(BIN)/python: | toolchain
	$(PYTHON) -m venv $(VENV)

$(VENV)/.development: toolchain/development.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $<
	touch $@

clean:
	rm -rf build dist python/*.egg-info python/ndrange/*.so $(addprefix python/ndrange/,lib include examples library)
