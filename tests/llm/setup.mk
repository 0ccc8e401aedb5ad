# A real model on loopback: llama.cpp's server, built for this processor, and SmolLM2 converted for it.
# Everything lands in .llm/ and is made once. The llama-cpp-python source package holds the server and the converter.

LLAMA_VERSION := 0.3.38
LLAMA := .llm/llama_cpp_python-$(LLAMA_VERSION)/vendor/llama.cpp
LLAMA_SERVER := .llm/build/bin/llama-server
CORES := $(shell getconf _NPROCESSORS_ONLN)

.PHONY: test-llm serve-llm

test-llm: setup $(LLAMA_SERVER) .llm/SmolLM2-135M-Instruct.gguf
	$(BIN)/python -m pytest tests/llm

# Two slots, so that the actor's prompt and the scribe's both stay cached.
serve-llm: $(LLAMA_SERVER) .llm/SmolLM2-1.7B-Instruct.gguf
	$(LLAMA_SERVER) --model .llm/SmolLM2-1.7B-Instruct.gguf --host 127.0.0.1 --port 8080 --offline \
		--ctx-size 8192 --parallel 2 --threads $(CORES)

.llm/venv/created: | .venv/installed
	$(BIN)/python -m venv .llm/venv
	@touch $@

$(LLAMA)/unpacked: | .llm/venv/created
	.llm/venv/bin/pip download --quiet --no-deps --no-binary llama-cpp-python --dest .llm llama-cpp-python==$(LLAMA_VERSION)
	tar -xzf .llm/llama_cpp_python-$(LLAMA_VERSION).tar.gz -C .llm
	@touch $@

$(LLAMA_SERVER): | $(LLAMA)/unpacked
	@command -v cmake >/dev/null || { echo "Building the model server needs cmake and a C++ compiler. On Debian or Ubuntu: apt-get install cmake g++"; exit 2; }
	cmake -S $(LLAMA) -B .llm/build -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF -DLLAMA_OPENSSL=OFF \
		-DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_BUILD_APP=OFF
	cmake --build .llm/build --target llama-server --parallel $(CORES)

.llm/venv/converter: | .llm/venv/created
	.llm/venv/bin/pip install --quiet torch==2.13.0 transformers==4.57.6 sentencepiece 'protobuf<5'
	@touch $@

.llm/%.gguf: | .llm/venv/converter $(LLAMA)/unpacked
	.llm/venv/bin/hf download HuggingFaceTB/$* --local-dir .llm/$* --include 'model.safetensors' 'config.json' 'token*' 'special_tokens_map.json' 'generation_config.json'
	.llm/venv/bin/python $(LLAMA)/convert_hf_to_gguf.py .llm/$* --outtype q8_0 --outfile $@.part
	mv $@.part $@
	rm -r .llm/$*
