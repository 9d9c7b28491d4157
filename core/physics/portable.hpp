#pragma once

/// Marks a function that the CPU and the GPU share.
#ifdef __CUDACC__
#define BT_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define BT_HOST_DEVICE inline
#endif

/// Marks a short loop of fixed length in such a function. nvcc unrolls it; GCC vectorises it only if it does
/// not.
#ifdef __CUDACC__
#define BT_SHORT_LOOP
#else
#define BT_SHORT_LOOP _Pragma("GCC unroll 1")
#endif
