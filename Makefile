POSTGRES_MAJORS := 10 11 12 13 14 15 16 17 18 19
PACKAGES ?= ./...
# Selects benchmarks by name, as in: make bench BENCH=Workloads/btree
BENCH ?= .
# The nearest tag or, before the first, the version that Go gives a commit.
VERSION ?= $(shell git describe --tags --dirty --match 'v[0-9]*' 2>/dev/null || \
	TZ=UTC git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=v0.0.0-%cd-%h 2>/dev/null)
STAMP = -X github.com/pgsift/pgsift/internal/cli.stampedVersion=$(VERSION)
DIST ?= dist

.PHONY: build dist check-install test lint demo soak bench test-tools

build:
	go build -ldflags '$(STAMP)' -o bin/pgsift ./cmd/pgsift

dist:
	go build -trimpath -ldflags '-s $(STAMP)' -o '$(DIST)/pgsift' ./cmd/pgsift
	scripts/make-archive '$(DIST)'

check-install:
	scripts/check-install

# Tests would fetch these themselves. Doing it first shows the progress.
test-tools:
	@for major in $(POSTGRES_MAJORS); do scripts/install-postgres $$major >/dev/null || exit; done
	@scripts/install-locale >/dev/null
	@scripts/install-duckdb >/dev/null
	@scripts/install-jdbc >/dev/null
	@scripts/install-python >/dev/null
	@scripts/install-rclone >/dev/null
	@scripts/install-pgbackrest >/dev/null
	@scripts/install-barman >/dev/null
	@scripts/install-extensions 18 >/dev/null

test: test-tools
	go test -timeout 20m $(PACKAGES)

# The linter's cache names files by absolute path, so checkouts cannot share one.
lint:
	go vet $(PACKAGES)
	GOLANGCI_LINT_CACHE="$(CURDIR)/.cache/lint-results" "$$(scripts/install-lint)" run $(PACKAGES)
	linter="$$(scripts/install-lint)" && for module in bench/tpch bench/tidbench/stores; do \
		(cd $$module && go vet . && GOLANGCI_LINT_CACHE="$(CURDIR)/.cache/lint-results" "$$linter" run .) || exit; done
	bin="$$(scripts/install-python)" && cd integrations/spark && "$$bin/ruff" check --no-cache . && "$$bin/ruff" format --no-cache --check . && \
		"$$bin/mypy" --cache-dir="$(CURDIR)/.cache/mypy" pgsift_spark tests/*.py

demo:
	scripts/make-demo

soak: test-tools
	go test ./internal/job/verify -run FindsAll -rounds 100 -timeout 0

bench: build test-tools
	go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0
