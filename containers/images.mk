# The images, for the Makefile at the top. Recipes name their files from there too.
VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' bin/epic_bench/__init__.py)
APPTAINER := $(shell command -v apptainer || command -v singularity)

# Set these in the environment to build another way. SIF_BASE_ARGS and DOCKER_BASE_ARGS may name another base.
SIF_BUILD ?= $(or $(APPTAINER),$(error Neither Apptainer nor Singularity is on PATH)) build
DOCKER_BUILD ?= docker build

MODULES := test-predictor test-evaluator epic-evaluator kmer-predictor
RUNTIME_SIF := containers/game-runtime.sif
RUNTIME_IMAGE := epic-bench-game-runtime:$(VERSION)
MODELS := build/kmer-models

# With the folders, so that removing a file counts as a change.
files_in = $(shell find $(1) -name __pycache__ -prune -o -print)
train = $(VENV)/bin/epic-bench baseline --public-ref-dir "$(1)" --output-dir "$(2)"

.PHONY: images apptainer-images docker-images kmer-predictor onnx-predictor docker-epic-bench docker-game-runtime $(MODULES:%=docker-%)

# A Docker client may be installed with no engine behind it.
engines = $(strip $(if $(APPTAINER),apptainer) $(shell docker info >/dev/null 2>&1 && echo docker))
images:
	@$(MAKE) --no-print-directory $(addsuffix -images,$(or $(engines),$(error Images need Apptainer, Singularity or a running Docker)))

apptainer-images: $(patsubst %,containers/%.sif,epic-bench $(MODULES))

containers/epic-bench.sif $(RUNTIME_SIF): containers/%.sif: containers/%.def containers/install-packages
	$(SIF_BUILD) --force $(SIF_BASE_ARGS) $@ $<

$(MODULES:%=containers/%.sif): containers/%.sif: containers/%.def $(RUNTIME_SIF)
	$(SIF_BUILD) --force $@ $<

containers/epic-bench.sif: requirements/steps.txt
$(RUNTIME_SIF): requirements/game.txt $(call files_in,bin schemas)
containers/test-evaluator.sif: $(call files_in,containers/evaluator_data)
containers/kmer-predictor.sif: $(MODELS)

# Docker's own cache decides what is out of date.
docker-images: docker-epic-bench $(MODULES:%=docker-%)

docker-epic-bench:
	$(DOCKER_BUILD) $(DOCKER_BASE_ARGS) -t epic-bench:$(VERSION) -f containers/epic-bench.Dockerfile .

docker-game-runtime:
	$(DOCKER_BUILD) $(DOCKER_BASE_ARGS) -t $(RUNTIME_IMAGE) -f containers/game-runtime.Dockerfile .

CONTEXT := .
docker-kmer-predictor: CONTEXT := $(MODELS)
docker-kmer-predictor: $(MODELS)
$(MODULES:%=docker-%): docker-%: docker-game-runtime
	$(DOCKER_BUILD) --build-arg BASE=$(RUNTIME_IMAGE) -t epic-bench-$*:$(VERSION) -f containers/$*.Dockerfile $(CONTEXT)

# Renamed last, so that training that fails midway does not count as done.
$(MODELS): $(call files_in,bin test_data) | $(VENV)/bin/epic-bench
	rm -rf $@ $@.part
	$(call train,test_data,$@.part)
	mv $@.part $@

# A k-mer Predictor for other data: make kmer-predictor REFERENCE=DIR [KMER_SIF=FILE] [KMER_IMAGE=DOCKER_NAME]
kmer-predictor: $(if $(KMER_SIF),$(RUNTIME_SIF)) $(if $(KMER_IMAGE),docker-game-runtime) | $(VENV)/bin/epic-bench
	$(if $(and $(REFERENCE),$(KMER_SIF)$(KMER_IMAGE)),,$(error Name the data with REFERENCE=DIR, and the result with KMER_SIF=FILE or KMER_IMAGE=DOCKER_NAME))
	models=$$(mktemp -d) && trap 'rm -rf "$$models"' EXIT && $(call train,$(REFERENCE),$$models) \
	$(if $(KMER_SIF),&& $(SIF_BUILD) --force --build-arg MODELS="$$models" "$(KMER_SIF)" containers/kmer-predictor.def) \
	$(if $(KMER_IMAGE),&& $(DOCKER_BUILD) --build-arg BASE=$(RUNTIME_IMAGE) -t "$(KMER_IMAGE)" -f containers/kmer-predictor.Dockerfile "$$models")

# A Predictor of a network: make onnx-predictor MODEL=FILE.onnx [SIF=FILE] [IMAGE=DOCKER_NAME]
onnx-predictor: $(if $(SIF),$(RUNTIME_SIF)) $(if $(IMAGE),docker-game-runtime)
	$(if $(and $(MODEL),$(SIF)$(IMAGE)),,$(error Name the network with MODEL=FILE.onnx, and the result with SIF=FILE or IMAGE=DOCKER_NAME))
	context=$$(mktemp -d) && trap 'rm -rf "$$context"' EXIT && cp "$(MODEL)" "$$context/network.onnx" \
	&& { test ! -e "$(MODEL).data" || cp "$(MODEL).data" "$$context/network.onnx.data"; } \
	$(if $(SIF),&& $(SIF_BUILD) --force --build-arg MODEL="$$context/network.onnx" "$(SIF)" containers/onnx-predictor.def) \
	$(if $(IMAGE),&& $(DOCKER_BUILD) --build-arg BASE=$(RUNTIME_IMAGE) -t "$(IMAGE)" -f containers/onnx-predictor.Dockerfile "$$context")
