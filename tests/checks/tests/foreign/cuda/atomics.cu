// libcu++'s atomics, and the fence idiom that came before them.
#include <cuda/atomic>
#include <cuda/semaphore>

#include "common.cuh"

using cuda::memory_order_acquire;
using cuda::memory_order_relaxed;
using cuda::memory_order_release;
using cuda::thread_scope_block;
using cuda::thread_scope_device;
using cuda::thread_scope_system;

template <cuda::thread_scope SCOPE> __device__ void add_under_lock(u32& word, u32& sum, u32 value) {
    cuda::atomic_ref<u32, SCOPE> lock(word);
    while (lock.exchange(1, memory_order_acquire) != 0) {
    }
    sum += value;
    lock.store(0, memory_order_release);
}

// `out` holds the sum, then the lock. Lanes of one warp contend for it.
KERNEL lock_in_device(const u32* in, u32* out) {
    add_under_lock<thread_scope_device>(out[1], out[0], in[global_index()]);
}

// Faulty when there is more than one block.
KERNEL lock_with_block_scope(const u32* in, u32* out) {
    add_under_lock<thread_scope_block>(out[1], out[0], in[global_index()]);
}

// Only one lane of each warp contends. With more, ptxas 13.0 moves the warp's reconvergence for
// `__syncthreads` to before the unlock, which is a deadlock.
KERNEL lock_in_shared_memory(const u32* in, u32* out) {
    __shared__ u32 lock, sum;
    if (threadIdx.x == 0) {
        lock = sum = 0;
    }
    __syncthreads();
    const u32 warp_sum = __reduce_add_sync(~0u, in[global_index()]);
    if (threadIdx.x % 32 == 0) {
        add_under_lock<thread_scope_block>(lock, sum, warp_sum);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        out[0] = sum;
    }
}

__device__ cuda::binary_semaphore<thread_scope_device> semaphore(1);

KERNEL lock_with_semaphore(const u32* in, u32* out) {
    semaphore.acquire();
    out[0] += in[global_index()];
    semaphore.release();
}

// Each block adds its value to its predecessor's sum. `out` holds a sum and a flag for each block.
template <typename Wait, typename Signal>
__device__ void relay(const u32* in, u32* out, Wait wait, Signal signal) {
    u32* own = out + 2 * blockIdx.x;
    u32 sum = in[blockIdx.x];
    if (blockIdx.x > 0) {
        wait(own[-1]);
        sum += own[-2];
    }
    own[0] = sum;
    signal(own[1]);
}

using DeviceFlag = cuda::atomic_ref<u32, thread_scope_device>;
using SystemFlag = cuda::atomic_ref<u32, thread_scope_system>;

__device__ void spin_relaxed(u32& flag) {
    while (DeviceFlag(flag).load(memory_order_relaxed) == 0) {
    }
}

KERNEL relay_release_acquire(const u32* in, u32* out) {
    relay(
        in, out, [](u32& flag) { DeviceFlag(flag).wait(0, memory_order_acquire); },
        [](u32& flag) {
            DeviceFlag(flag).store(1, memory_order_release);
            DeviceFlag(flag).notify_all();
        });
}

KERNEL relay_sequentially_consistent(const u32* in, u32* out) {
    relay(
        in, out,
        [](u32& flag) {
            while (SystemFlag(flag) == 0) {
            }
        },
        [](u32& flag) { SystemFlag(flag)++; });
}

KERNEL relay_with_fences(const u32* in, u32* out) {
    relay(
        in, out,
        [](u32& flag) {
            spin_relaxed(flag);
            cuda::atomic_thread_fence(memory_order_acquire, thread_scope_device);
        },
        [](u32& flag) {
            cuda::atomic_thread_fence(memory_order_release, thread_scope_device);
            DeviceFlag(flag).store(1, memory_order_relaxed);
        });
}

// Faulty: nothing orders the sum with the flag.
KERNEL relay_relaxed(const u32* in, u32* out) {
    relay(in, out, spin_relaxed, [](u32& flag) { DeviceFlag(flag).store(1, memory_order_relaxed); });
}

// `out` holds the sum, a count of finished blocks, and each block's share.
KERNEL last_block_sums(const u32* in, u32* out) {
    __shared__ u32 share;
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        share = 0;
    }
    __syncthreads();
    atomicAdd_block(&share, in[global_index()]);
    __syncthreads();
    if (threadIdx.x == 0) {
        out[2 + blockIdx.x] = share;
        __threadfence();
        is_last = atomicInc(&out[1], gridDim.x) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x) {
        atomicAdd(&out[0], out[2 + threadIdx.x]);
    }
}

template <typename T> __device__ auto atomic_at(u64& slot) {
    return cuda::atomic_ref<T, thread_scope_device>(reinterpret_cast<T&>(slot));
}

// libcu++ builds the narrow updates from compare-and-swap loops on whole words.
KERNEL updates(const u32* in, u64* out) {
    const u32 value = in[global_index()];
    atomic_at<u8>(out[0]).fetch_add(value, memory_order_relaxed);
    atomic_at<u16>(out[1]).fetch_xor(value, memory_order_relaxed);
    atomic_at<int>(out[2]).fetch_min(-int(value), memory_order_relaxed);
    atomic_at<u64>(out[3]).fetch_max(u64(value) << 32, memory_order_relaxed);
    atomic_at<float>(out[4]).fetch_add(value, memory_order_relaxed);
    atomic_at<double>(out[5]).fetch_sub(value, memory_order_relaxed);
}
