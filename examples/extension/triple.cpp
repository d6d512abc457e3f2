#include <torch/csrc/utils/pybind.h>

int launch(float *values, long count);

at::Tensor triple(const at::Tensor &input) {
#ifdef WITH_CUDA
  TORCH_CHECK(input.is_cuda(), "Give a tensor on a card");
  at::Tensor output = input.contiguous().clone();
  TORCH_CHECK(launch(output.data_ptr<float>(), output.numel()) == 0, "The kernel did not run");
  return output;
#else
  TORCH_CHECK(false, "Not compiled with GPU support");
#endif
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("triple", &triple); }
