// Runs each of KERNELS on the host, with a thread for each work-item, and writes its buffer to standard output.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define KERNEL(NAME) void NAME(unsigned char *);
KERNELS
#undef KERNEL
#define KERNEL(NAME) NAME,
static void (*const kernels[])(unsigned char *) = {KERNELS};

static _Alignas(128) unsigned char buffer[BYTES];
static pthread_barrier_t gate;
static _Thread_local unsigned item, group;

unsigned get_local_id(unsigned dimension) { return item; }
unsigned get_group_id(unsigned dimension) { return group; }
void barrier(unsigned flags) { pthread_barrier_wait(&gate); }

static void *run(void *id) {
    item = (uintptr_t)id;
    for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++) {
        for (group = 0; group < GROUPS; group++) {
            barrier(0);
            kernels[k](buffer);
        }
        barrier(0);
        if (item == 0) {
            fwrite(buffer, 1, BYTES, stdout);
            memset(buffer, 0, BYTES);
        }
    }
    return NULL;
}

int main(void) {
    pthread_t threads[ITEMS];
    pthread_barrier_init(&gate, NULL, ITEMS);
    for (uintptr_t i = 0; i < ITEMS; i++) pthread_create(&threads[i], NULL, run, (void *)i);
    for (int i = 0; i < ITEMS; i++) pthread_join(threads[i], NULL);
}
