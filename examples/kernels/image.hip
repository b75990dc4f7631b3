#include "pixel.h"

__global__ void brighten(uint8_t *image, int width, int height, int amount) {
  int x = pixel_x(), y = pixel_y();
  if (x < width && y < height)
    image[y * width + x] = clamped(image[y * width + x] + amount, 0, 255);
}

// The mean of each pixel and its neighbours to the left and right. Edge pixels are repeated.
__global__ void blur(float *out, const uint8_t *image, int width, int height) {
  int x = pixel_x(), y = pixel_y();
  if (x >= width || y >= height)
    return;
  float mean = 0;
  for (int offset = -1; offset <= 1; ++offset)
    mean += image[y * width + clamped(x + offset, 0, width - 1)] / 3.0f;
  out[y * width + x] = mean;
}

__global__ void histogram(unsigned *bins, const uint8_t *image, int width, int height) {
  int x = pixel_x(), y = pixel_y();
  if (x < width && y < height)
    atomicAdd(&bins[image[y * width + x] / 16], 1u);
}
