# Every target installs what it needs under build/. docs/development.md describes them.

SHELL := bash
.DELETE_ON_ERROR:
.PHONY: all package demo bench lint lint-quick tidy format clean
.PHONY: test test-all test-unit test-e2e test-heavy test-asan test-tsan test-programs test-servers
fuzzers := $(patsubst tests/fuzz/%_fuzzer.cpp,fuzz-%,$(wildcard tests/fuzz/*_fuzzer.cpp))
.PHONY: torture fuzz fuzz-programs $(fuzzers)

# UNITY=ON compiles the release build in batches: quicker from cold, slower after an edit.
UNITY ?= OFF
FUZZ_SECONDS ?= 600
TORTURE_SECONDS ?= 3600

stamps := build/stamps
toolchain := $(stamps)/env $(stamps)/avro $(stamps)/caf $(stamps)/datasketches build/console/console.js
code := base segment config query ingest actors http cli tests bench
cpp_files = $(shell find $(code) -name '*.[ch]pp' -o -name '*.c')
shell_files := .ci/run scripts/build scripts/console scripts/install scripts/tidy
python := build/python/bin/python

all: $(toolchain)
	@scripts/build release freshet -DCMAKE_UNITY_BUILD=$(UNITY) $(CMAKE_FLAGS)

package: all $(stamps)/package-tools
	@python3 -B scripts/package/make_archive.py build/release/freshet build/package

demo: all $(stamps)/python
	@exec $(python) examples/demo.py $(if $(KAFKA),--kafka $(KAFKA)) $(DEMO_FLAGS)

test: test-unit test-e2e

test-all: test test-heavy test-asan test-tsan

test-programs: all
	@scripts/build release freshet_tests

test-unit: test-programs
	build/release/freshet_tests --gtest_brief=1

test-servers: $(addprefix $(stamps)/,python kafka servers azurite gcs chromium prometheus dashboard-check package-tools) build/torture/preload.so

test-e2e: all test-servers
	$(python) -m pytest -m 'not heavy' $(PYTEST_FLAGS)

test-heavy: all test-servers $(addprefix $(stamps)/jars-,hdfs hive iceberg)
	$(python) -m pytest -m heavy $(PYTEST_FLAGS)

test-asan: $(toolchain)
	@scripts/build asan freshet_tests -DCMAKE_UNITY_BUILD=ON -DFRESHET_SANITIZE=address,undefined $(CMAKE_FLAGS)
	seq 0 1 | UBSAN_OPTIONS=print_stacktrace=1 GTEST_TOTAL_SHARDS=2 \
	  xargs -P 2 -I{} env GTEST_SHARD_INDEX={} build/asan/freshet_tests --gtest_brief=1

test-tsan: $(toolchain) $(stamps)/caf-source
	@scripts/build tsan freshet_tests -DCMAKE_UNITY_BUILD=ON -DFRESHET_SANITIZE=thread $(CMAKE_FLAGS)
	TSAN_OPTIONS=halt_on_error=1:suppressions=tests/tsan.supp \
	  build/tsan/freshet_tests --gtest_brief=1 --gtest_filter='concurrent*'

torture: $(if $(FRESHET_BINARY),,all) $(stamps)/python $(stamps)/kafka build/torture/preload.so
	@PYTHONPATH=tests:tests/e2e exec $(python) -m torture --under build/torture --seconds $(TORTURE_SECONDS) \
	  $(if $(TORTURE_SEED),--seed $(TORTURE_SEED))

build/torture/preload.so: tests/torture/preload.c | $(stamps)/env
	@mkdir -p $(@D)
	build/env/bin/$$(uname -m)-conda-linux-gnu-gcc -O2 -Wall -Wextra -Werror -shared -fPIC -o $@ $<

fuzz-programs: $(toolchain) $(stamps)/lint
	@scripts/build fuzz freshet_fuzzers -DCMAKE_UNITY_BUILD=ON -DFRESHET_SANITIZE=fuzzer-no-link,address,undefined \
	  -DCMAKE_TOOLCHAIN_FILE=cmake/clang.cmake
	python3 tests/fuzz/seeds.py build/fuzz/corpus

fuzz: $(fuzzers)

$(fuzzers): fuzz-%: fuzz-programs
	build/fuzz/$*_fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=2048 -artifact_prefix=build/fuzz/$*- \
	  build/fuzz/corpus/$*

bench: all
	@scripts/build release freshet_bench
	build/release/freshet_bench $(BENCH_FLAGS)

.PHONY: bench-scenarios
bench-scenarios: $(if $(FRESHET_BINARY),$(toolchain),all) $(stamps)/python $(stamps)/kafka
bench-scenarios: $(if $(filter metrics logs,$(or $(SCENARIOS),logs)),$(stamps)/clickhouse)
	@scripts/build release freshet_produce
	PYTHONPATH=tests/e2e $(python) bench/scenarios/run.py --size $(or $(SIZE),1) $(SCENARIOS)

lint: lint-quick tidy

lint-quick: $(stamps)/lint $(stamps)/python $(stamps)/npm
	@build/lint/bin/clang-format --dry-run --Werror $(cpp_files)
	build/lint/bin/ruff check
	build/lint/bin/ruff format --check
	build/lint/bin/mypy --python-executable $(python)
	build/lint/bin/shellcheck $(shell_files)
	scripts/console lint

tidy: $(toolchain) $(stamps)/lint
	scripts/tidy $(or $(FOLDER),$(code))

format: $(stamps)/lint $(stamps)/npm
	@build/lint/bin/clang-format -i $(cpp_files)
	build/lint/bin/ruff check --select I --fix
	build/lint/bin/ruff format
	scripts/console format

clean:
	rm -rf build/release build/asan build/tsan build/fuzz build/tidy build/console build/package

build/console/console.js: $(shell find http/console) scripts/console $(stamps)/npm
	@scripts/console bundle && touch $@

$(stamps):
	@mkdir -p $@

$(stamps)/micromamba $(stamps)/avro $(stamps)/caf $(stamps)/caf-source $(stamps)/datasketches $(stamps)/chromium $(stamps)/prometheus: | $(stamps)
	@scripts/install $(@F) && touch $@

$(stamps)/env: environment.yml | $(stamps)/micromamba
	@scripts/install environment build/env $< && touch $@

$(addprefix $(stamps)/,python lint java node servers package-tools clickhouse): $(stamps)/%: scripts/environments/%.yml | $(stamps)/micromamba
	@scripts/install environment build/$* $< && touch $@

$(stamps)/npm: http/console/package.json http/console/package-lock.json | $(stamps)/node
	@scripts/install npm && touch $@

$(stamps)/kafka: tests/e2e/kafka/pom.xml | $(stamps)/java
	@scripts/install kafka && touch $@

$(stamps)/jars-%: tests/e2e/java/%/pom.xml | $(stamps)/java
	@scripts/install jars $* && touch $@

$(stamps)/azurite $(stamps)/gcs: | $(stamps)/servers
	@scripts/install $(@F) && touch $@

$(stamps)/dashboard-check: $(wildcard tests/e2e/dashboard_check/*) | $(stamps)/servers
	@scripts/install $(@F) && touch $@
