/* Squares the numbers below COUNT on the first device, and checks them. A call that fails leaves wrong squares. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

enum { COUNT = 1000 };

int main(void) {
    const char *source = "kernel void square(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }";
    static cl_uint squares[COUNT];
    size_t count = COUNT;
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;

    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "square", NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof squares, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof squares, squares, 0, NULL, NULL);

    for (cl_uint i = 0; i < COUNT; i++) {
        if (squares[i] != i * i) {
            printf("the square of %u came out as %u\n", i, squares[i]);
            return 1;
        }
    }
    return 0;
}
