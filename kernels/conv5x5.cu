#include "conv5x5.hpp"

using namespace cudasmoke::conv5x5;

// Input NHWC, filter HWIO, output NHWC. The arithmetic is a quarter of a microsecond on an H100,
// so latency decides: all loads are issued before the one barrier, and two pixels make twelve
// floats, which leave as three 16-byte stores.
extern "C" __global__ void __launch_bounds__(threads)
    cudasmoke_conv5x5(const float* __restrict__ input, const float* __restrict__ filter,
                      float4* __restrict__ output) {
  constexpr int pairs_in_row = output_side / pixels_per_thread;
  constexpr int window_width = filter_side + pixels_per_thread - 1;
  constexpr int results = pixels_per_thread * channels;
  __shared__ __align__(16) float weight[weights];

  const int pair = blockIdx.x * threads + threadIdx.x;
  const int image = pair / (pairs_in_row * output_side);
  const int row = pair / pairs_in_row % output_side;
  const int column = pair % pairs_in_row * pixels_per_thread;
  const float* corner = input + (image * input_side + row) * input_side + column;

  float window[filter_side][window_width];
#pragma unroll
  for (int y = 0; y < filter_side; ++y) {
#pragma unroll
    for (int x = 0; x < window_width; x += 2) {
      const float2 two = *reinterpret_cast<const float2*>(corner + y * input_side + x);
      window[y][x] = two.x;
      window[y][x + 1] = two.y;
    }
  }
  if (threadIdx.x < weights) weight[threadIdx.x] = filter[threadIdx.x];
  __syncthreads();

  float sum[results] = {};
#pragma unroll
  for (int tap = 0; tap < taps; ++tap) {
#pragma unroll
    for (int i = 0; i < results; ++i) {
      sum[i] += window[tap / filter_side][tap % filter_side + i / channels] *
                weight[tap * channels + i % channels];
    }
  }
#pragma unroll
  for (int i = 0; i < results; i += 4) {
    output[(pair * results + i) / 4] = make_float4(sum[i], sum[i + 1], sum[i + 2], sum[i + 3]);
  }
}
