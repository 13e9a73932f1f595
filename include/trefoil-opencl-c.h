// The OpenCL C declarations that clang lacks. Trefoil includes this file in every build, after clang's own header.
#ifndef __TREFOIL_OPENCL_C_H
#define __TREFOIL_OPENCL_C_H

#define CL_VERSION_3_1 310

// Clang cannot compile its own null handles for SPIR.
#ifdef __opencl_c_pipes
reserve_id_t __null_reserve_id(void);
#undef CLK_NULL_RESERVE_ID
#define CLK_NULL_RESERVE_ID __null_reserve_id()
#endif

#ifdef __opencl_c_device_enqueue
queue_t __null_queue(void);
clk_event_t __null_event(void);
#undef CLK_NULL_QUEUE
#undef CLK_NULL_EVENT
#define CLK_NULL_QUEUE __null_queue()
#define CLK_NULL_EVENT __null_event()
#endif

#endif
