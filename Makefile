# docs/testing.md describes these targets. Each first installs what this machine lacks.
.PHONY: help setup test-setup install demo test bless lint programs recipes tutorial slurm suites fuzz-readers install-test gpu-kit bench bench-python release

TARGET = $(or $(CARGO_TARGET_DIR),target)
TOOL = $(TARGET)/release/cargo-haliotis
DEVICE ?= $(shell $(TOOL) doctor | grep -q '^ok  *gpu' && echo cuda || echo cpu)

help:
	@echo 'make demo          build the Abalone interpreter and run a batch'
	@echo 'make install       install `cargo haliotis`'
	@echo 'make test          run the tests on every device present [ONLY=name]'
	@echo 'make bless         record the device tests'"'"' expected results with gcc [ONLY=name]'
	@echo 'make lint          check formatting, clippy, shellcheck, ruff and mypy'
	@echo 'make programs      verify real programs against their native builds [ONLY=pattern]'
	@echo 'make recipes       follow docs/recipes.md at full size [ONLY=recipe]'
	@echo 'make tutorial      follow docs/tutorial.md'
	@echo 'make slurm         run the Slurm template on a Slurm of one node'
	@echo 'make suites        run Csmith and the torture tests of gcc'
	@echo 'make fuzz-readers  fuzz the readers of bundles, resume records and job output [ONLY=target]'
	@echo 'make bench         measure whole runs beside native loops [DEVICE=cpu ONLY=workload]'
	@echo 'make bench-python  measure calls from Python beside a multiprocessing pool'
	@echo 'make install-test  install from git and from packaged crates, and use the result'
	@echo 'make gpu-kit       pack the device tests for a GPU host [ARCH=sm_90 ONLY=pattern PARTS= LATE=1]'

setup:
	@scripts/setup.sh

test-setup:
	@scripts/setup.sh --rust lcov ocl-icd-libopencl1 pocl-opencl-icd tmux \
		libvulkan-dev mesa-vulkan-drivers vulkan-validationlayers

release: setup
	cargo build --locked --release -p cargo-haliotis

install: setup
	cargo install --locked --path cargo-haliotis

demo: release
	@scripts/demo.sh

test: test-setup
	cargo test --locked --workspace --no-fail-fast -- $(ONLY)
	scripts/python.sh test $(ONLY)

bless: test-setup
	BLESS=1 cargo test --locked --workspace --test devices -- $(ONLY)

lint:
	@scripts/setup.sh --lint --rust
	scripts/lint.sh

programs: release
	tests/programs/run

recipes: release
	@scripts/setup.sh python3-pandas
	tests/recipes/run $(TOOL) full $(ONLY)

tutorial: release
	@scripts/setup.sh gnuplot-nox python3-pip
	tests/tutorial/run $(TOOL)

slurm: release
	@scripts/setup.sh slurm-wlm munge
	tests/slurm/run $(TOOL)

suites: release
	@scripts/setup.sh csmith libcsmith-dev gcc-12-source xz-utils
	tests/suites/run

fuzz-readers: setup
	tests/fuzz/run $(ONLY)

bench: release
	bench/build $(TOOL) $(TARGET)/bench --target $(DEVICE)
	$(TARGET)/bench/run $(TOOL) $(DEVICE) $(ONLY)

bench-python: release
	scripts/python.sh bench

install-test: setup
	scripts/install-test.sh

gpu-kit: release
	@scripts/setup.sh --rust
	scripts/gpu-kit.sh
