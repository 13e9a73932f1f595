// The OpenCL C declarations that clang lacks. Trefoil includes this file in every build, after clang's own header.
#ifndef __TREFOIL_OPENCL_C_H
#define __TREFOIL_OPENCL_C_H

#define CL_VERSION_3_1 310

#endif
