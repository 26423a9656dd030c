# make demo     install into a virtual environment and run a kernel
# make test     install likewise and run every test
# make dev      build in place, incrementally
# make check    make dev, then test the checkout: make check ARGS="tests/test_buffers.py -x"
# make lint     formatters, linters and the type checker
# make format   apply the formatters

PYTHON ?= python3
VENV ?= .venv
ARGS ?=
LINT_BUILD ?= build/dev

BIN := $(VENV)/bin
C_FILES = $(shell git ls-files '*.c' '*.cpp' '*.h')
EXTENSION_FLAGS = -Iinclude $(shell $(BIN)/python -c \
	'import numpy, sysconfig; print("-isystem", numpy.get_include(), "-isystem", sysconfig.get_path("include"))')
# Clang has no omp.h without its own runtime, so it reads GCC's, less one attribute that it does not know.
OPENMP_FLAGS = --extra-arg=-isystem$(abspath $(LINT_BUILD))/openmp '--extra-arg=-D__malloc__(deallocator)=__malloc__'
TIDY := xargs -P $(shell nproc) -I {} clang-tidy-22 --quiet {}

.PHONY: demo test install dev check lint format toolchain clean

demo: install
	$(BIN)/python -m ndrange demo

test: install $(VENV)/.development
	$(BIN)/python -m pytest $(ARGS)

install: $(BIN)/python
	$(BIN)/python -m pip install --verbose .

dev: $(VENV)/.development
	$(BIN)/python setup.py --quiet build_ext --inplace

check: dev
	PYTHONPATH="$(CURDIR)/python" $(BIN)/python -m pytest $(ARGS)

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
	rm -rf build python/*.egg-info python/ndrange/*.so $(addprefix python/ndrange/,lib include examples library)
