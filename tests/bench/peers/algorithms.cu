// CUB's side of the cases, and their inputs and comparisons.
// As in CUB, a null `scratch` asks for its size.

#include <cstdint>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>

namespace {

constexpr uint32_t THREADS = 256;

// SplitMix64.
__device__ uint32_t random_word(uint64_t seed) {
  uint64_t bits = (seed + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (bits ^ bits >> 31) >> 32;
}

__global__ void fill_words(uint32_t* words, uint32_t len, uint32_t draws) {
  uint32_t index = blockIdx.x * THREADS + threadIdx.x, word = ~0u;
  for (uint64_t draw = 0; draw < draws; ++draw) word &= random_word(draw << 32 | index);
  if (index < len) words[index] = word;
}

__global__ void fill_floats(float* items, uint32_t len, uint32_t ascending_run) {
  uint32_t index = blockIdx.x * THREADS + threadIdx.x;
  if (index >= len) return;
  float normal = normcdfinvf(((random_word(index) >> 9) + 0.5f) / (1 << 23));
  items[index] = ascending_run ? index % ascending_run : normal;
}

// As `Data` in data.rs.
enum Data : uint32_t { RANDOM, SORTED, REVERSED, SKEWED, EQUAL };

__global__ void fill_items(void* items, uint32_t len, uint32_t bytes, bool is_float, Data data) {
  uint32_t index = blockIdx.x * THREADS + threadIdx.x;
  if (index >= len) return;
  uint64_t bits = ~0ull;
  for (uint64_t draw = 0; draw < (data == SKEWED ? 6 : 2); draw += 2) {
    bits &= uint64_t{random_word((draw + 1) << 32 | index)} << 32 | random_word(draw << 32 | index);
  }
  if (data == SORTED || data == REVERSED) {
    bits = data == SORTED ? index : len - 1 - index;
    if (bytes == 1) bits = bits * 256 / len;
  }
  if (data == EQUAL) bits = 7;
  if (is_float) {
    float normal = normcdfinvf(((uint32_t(bits) >> 9) + 0.5f) / (1 << 23));
    // CUB lets the two zeros tie, so the lowest bit keeps them out.
    float skewed = __uint_as_float(uint32_t(bits) & ~(1u << 30) | 1);
    bits = __float_as_uint(data == RANDOM ? normal : data == SKEWED ? skewed : float(bits));
  }
  if (bytes == 1) static_cast<uint8_t*>(items)[index] = bits;
  if (bytes == 4) static_cast<uint32_t*>(items)[index] = bits;
  if (bytes == 8) static_cast<uint64_t*>(items)[index] = bits;
}

struct AtMost {
  uint32_t most;
  __device__ bool operator()(uint32_t item) const { return item <= most; }
};

__global__ void count_differences(const uint32_t* a, const uint32_t* b, uint32_t len, uint32_t* count) {
  uint32_t index = blockIdx.x * THREADS + threadIdx.x;
  if (index < len && a[index] != b[index]) atomicAdd(count, 1);
}

uint32_t blocks(uint32_t len) { return (len + THREADS - 1) / THREADS; }

}  // namespace

extern "C" {

// Each word is the `and` of this many random ones: more draws give less entropy.
int random_words(uint32_t* words, uint32_t len, uint32_t draws, cudaStream_t stream) {
  fill_words<<<blocks(len), THREADS, 0, stream>>>(words, len, draws);
  return cudaGetLastError();
}

// Standard normal values, or if `ascending_run` is not 0, runs of that length that count up.
int floats(float* items, uint32_t len, uint32_t ascending_run, cudaStream_t stream) {
  fill_floats<<<blocks(len), THREADS, 0, stream>>>(items, len, ascending_run);
  return cudaGetLastError();
}

int items(void* items, uint32_t len, uint32_t bytes, bool is_float, Data data, cudaStream_t stream) {
  if (len > 0) fill_items<<<blocks(len), THREADS, 0, stream>>>(items, len, bytes, is_float, data);
  return cudaGetLastError();
}

int differences(const uint32_t* a, const uint32_t* b, uint32_t len, uint32_t* count, cudaStream_t stream) {
  count_differences<<<blocks(len), THREADS, 0, stream>>>(a, b, len, count);
  return cudaGetLastError();
}

int cub_sum(void* scratch, size_t* bytes, const uint32_t* input, uint32_t* output, int len, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(scratch, *bytes, input, output, len, stream);
}

int cub_sum_f32(void* scratch, size_t* bytes, const float* input, float* output, int len, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(scratch, *bytes, input, output, len, stream);
}

int cub_scan(void* scratch, size_t* bytes, const uint32_t* input, uint32_t* output, int len, cudaStream_t stream) {
  return cub::DeviceScan::ExclusiveSum(scratch, *bytes, input, output, len, stream);
}

int cub_sort(void* scratch, size_t* bytes, const uint32_t* input, uint32_t* output, int len, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortKeys(scratch, *bytes, input, output, len, 0, 32, stream);
}

int cub_sort_pairs(void* scratch, size_t* bytes, const uint32_t* keys, uint32_t* sorted_keys,
                   const uint32_t* values, uint32_t* sorted_values, int len, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortPairs(scratch, *bytes, keys, sorted_keys, values, sorted_values, len, 0, 32, stream);
}

int cub_sort_f32(void* scratch, size_t* bytes, const float* input, float* output, int len, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortKeys(scratch, *bytes, input, output, len, 0, 32, stream);
}

int cub_sort_u64(void* scratch, size_t* bytes, const uint64_t* input, uint64_t* output, int len, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortKeys(scratch, *bytes, input, output, len, 0, 64, stream);
}

int cub_sort_segments(void* scratch, size_t* bytes, const float* keys, float* sorted_keys, const uint32_t* values,
                      uint32_t* sorted_values, const int* offsets, int len, int count, cudaStream_t stream) {
  return cub::DeviceSegmentedSort::StableSortPairs(scratch, *bytes, keys, sorted_keys, values, sorted_values, len,
                                                   count, offsets, offsets + 1, stream);
}

int cub_sum_segments(void* scratch, size_t* bytes, const float* input, float* output, const int* offsets, int count,
                     cudaStream_t stream) {
  return cub::DeviceSegmentedReduce::Sum(scratch, *bytes, input, output, count, offsets, offsets + 1, stream);
}

int cub_scan_f32(void* scratch, size_t* bytes, const float* input, float* output, int len, cudaStream_t stream) {
  return cub::DeviceScan::InclusiveSum(scratch, *bytes, input, output, len, stream);
}

int cub_select(void* scratch, size_t* bytes, const uint32_t* input, uint32_t* kept, int64_t* count, int len,
               uint32_t most, cudaStream_t stream) {
  return cub::DeviceSelect::If(scratch, *bytes, input, kept, count, len, AtMost{most}, stream);
}

int cub_select_flagged(void* scratch, size_t* bytes, const uint32_t* input, const uint8_t* flags, uint32_t* kept,
                       int64_t* count, int len, cudaStream_t stream) {
  return cub::DeviceSelect::Flagged(scratch, *bytes, input, flags, kept, count, len, stream);
}

int cub_histogram_u8(void* scratch, size_t* bytes, const uint8_t* input, uint32_t* counts, int len, cudaStream_t stream) {
  return cub::DeviceHistogram::HistogramEven(scratch, *bytes, input, counts, 257, 0, 256, len, stream);
}

int cub_histogram_i32(void* scratch, size_t* bytes, const int* input, uint32_t* counts, int len, cudaStream_t stream) {
  return cub::DeviceHistogram::HistogramEven(scratch, *bytes, input, counts, 257, 0, 1 << 30, len, stream);
}
}
