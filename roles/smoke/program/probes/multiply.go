// Reaches libtorch as Go bindings do: through a C function, written in C++, that cgo builds and links.
package main

// #cgo LDFLAGS: -lstdc++ -ltorch -lc10 -ltorch_cpu -lc10_cuda -ltorch_cuda
// int multiply(const char *device);
import "C"
import "os"

func main() {
	os.Exit(int(C.multiply(C.CString(os.Args[1]))))
}
