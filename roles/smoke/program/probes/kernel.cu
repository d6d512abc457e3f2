// Prints 3 * x[i] + i for the numbers on the command line. C++98, for the oldest toolkits.
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void smoke(unsigned *x) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = 3 * x[i] + i;
}

static void check(const char *step, cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "error in %s: %s\n", step, cudaGetErrorString(status));
    std::exit(1);
}

int main(int argc, char **argv) {
    std::vector<unsigned> x;
    for (int i = 1; i < argc; i++) x.push_back(std::atoi(argv[i]));
    size_t size = x.size() * sizeof x[0];

    unsigned *memory;
    check("cudaMalloc", cudaMalloc(&memory, size));
    check("the upload", cudaMemcpy(memory, &x[0], size, cudaMemcpyHostToDevice));
    smoke<<<x.size() / 128, 128>>>(memory);
    check("the launch", cudaGetLastError());
    check("the download", cudaMemcpy(&x[0], memory, size, cudaMemcpyDeviceToHost));

    for (size_t i = 0; i < x.size(); i++) std::printf("%u\n", x[i]);
}
