// Discard.

#include <cuda/discard_memory>

#include "../parity/twin.cuh"

TWIN(256) memory_discard(void* start, size_t bytes) { cuda::discard_memory(start, bytes); }
