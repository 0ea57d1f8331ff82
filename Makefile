POSTGRES_MAJORS := 14 15 16 17 18
PACKAGES ?= ./...
# Selects benchmarks by name, as in: make bench BENCH=Workloads/btree
BENCH ?= .

.PHONY: build test lint demo bench test-tools

build:
	go build -o bin/pgsift ./cmd/pgsift

# Tests would fetch these themselves. Doing it first shows the progress.
test-tools:
	@for major in $(POSTGRES_MAJORS); do scripts/install-postgres $$major >/dev/null || exit; done
	@scripts/install-locale >/dev/null
	@scripts/install-duckdb >/dev/null
	@scripts/install-jdbc >/dev/null

test: test-tools
	go test $(PACKAGES)

# The linter's cache names files by absolute path, so checkouts cannot share one.
lint:
	go vet $(PACKAGES)
	GOLANGCI_LINT_CACHE="$(CURDIR)/.cache/lint-results" "$$(scripts/install-lint)" run $(PACKAGES)

demo:
	scripts/make-demo

bench: build test-tools
	go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0
