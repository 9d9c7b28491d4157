#pragma once

/// Marks a function that the CPU and the GPU share.
#ifdef __CUDACC__
#define BT_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define BT_HOST_DEVICE inline
#endif
