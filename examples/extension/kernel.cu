__global__ void times_three(float *values, long count) {
  long index = blockIdx.x * static_cast<long>(blockDim.x) + threadIdx.x;
  if (index < count) values[index] *= 3;
}

int launch(float *values, long count) {
  times_three<<<(count + 255) / 256, 256>>>(values, count);
  cudaError_t status = cudaGetLastError();
  return status ? status : cudaDeviceSynchronize();
}
