#pragma once

// The shape of the conv stage, shared by the host code and the kernel.
namespace cudasmoke::conv5x5 {

constexpr int images = 100;
constexpr int input_side = 28;
constexpr int filter_side = 5;
constexpr int channels = 6;  ///< of the output; the input has one
constexpr int output_side = input_side - filter_side + 1;
constexpr int taps = filter_side * filter_side;

constexpr int inputs = images * input_side * input_side;
constexpr int weights = taps * channels;
constexpr int outputs = images * output_side * output_side * channels;

/// A thread computes every channel of two neighbouring pixels.
constexpr int pixels_per_thread = 2;
constexpr int threads = 160;
constexpr int blocks = outputs / (channels * pixels_per_thread * threads);
static_assert(blocks * threads * pixels_per_thread * channels == outputs);
static_assert(threads >= weights);

}  // namespace cudasmoke::conv5x5
