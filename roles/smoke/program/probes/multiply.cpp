// Reads pairs of numbers, multiplies them on the named device, and prints the products.
#include <ATen/ATen.h>

#include <cstdio>
#include <vector>

extern "C" int multiply(const char *name) try {
  std::vector<float> left, right;
  for (float a, b; std::scanf("%f %f", &a, &b) == 2;) {
    left.push_back(a);
    right.push_back(b);
  }
  const at::Device device{std::string(name)};
  const at::Tensor product = at::tensor(left).to(device) * at::tensor(right).to(device);
  TORCH_CHECK(product.device().type() == device.type(), "it was computed on ", product.device());
  const at::Tensor result = product.cpu();
  for (int64_t index = 0; index < result.numel(); ++index) std::printf("%.9g\n", result.data_ptr<float>()[index]);
  return std::fflush(stdout);
} catch (const std::exception &error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

#ifdef WITH_MAIN
int main(int, char **arguments) { return multiply(arguments[1]); }
#endif
