BINARY := .cache/bin/gpuloom

.PHONY: build test e2e golden generate lint bench

build:
	CGO_ENABLED=0 go build -o $(BINARY) ./cmd/gpuloom

# Needs only Go.
test:
	go test ./...

# Needs Linux, root and micromamba.
e2e: build
	e2e/install.sh
	cd e2e && go test -count=1 -timeout 30m ./...

golden:
	go test ./generator -run '^TestGolden$$' -update

generate:
	go generate ./...

lint:
	.ci/lint

# CHART is deployments/gpu-operator in a checkout of NVIDIA/gpu-operator at v26.7.0.
bench: build
	@test -n "$(CHART)" || { echo 'usage: make bench CHART=path/to/gpu-operator/deployments/gpu-operator' >&2; exit 2; }
	go run ./bench $(BINARY) examples/rhel "$(CHART)"
	go test -run '^$$' -bench . ./...
