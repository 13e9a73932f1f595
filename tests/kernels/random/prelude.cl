// What the random programs share. They are built for the device and, with HOST defined, for the host.
#pragma OPENCL FP_CONTRACT OFF

#ifdef HOST
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
uint get_local_id(uint), get_group_id(uint);
void barrier(uint);
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#endif

// Each type as a scalar and as vectors, and each of those for access at any address.
#define LOOSE(T) typedef T __attribute__((may_alias)) any_##T; typedef T __attribute__((may_alias, aligned(1))) odd_##T;
#define VECTOR(NAME, N) typedef NAME##x1 NAME##x##N __attribute__((ext_vector_type(N))); LOOSE(NAME##x##N)
#define FAMILY(NAME, T) \
    typedef T NAME##x1; LOOSE(NAME##x1) VECTOR(NAME, 2) VECTOR(NAME, 3) VECTOR(NAME, 4) VECTOR(NAME, 8) VECTOR(NAME, 16)
FAMILY(i8, char) FAMILY(u8, uchar) FAMILY(i16, short) FAMILY(u16, ushort)
FAMILY(i32, int) FAMILY(u32, uint) FAMILY(i64, long) FAMILY(u64, ulong)
#define WIDTH(N) typedef _BitInt(N) i##N##x1; typedef unsigned _BitInt(N) u##N##x1;
WIDTH(5) WIDTH(24) WIDTH(33) WIDTH(72) WIDTH(128)

typedef struct __attribute__((packed)) { char a; uint b; short c; long d; uchar e; } Packed;
typedef union { uchar bytes[16]; short shorts[8]; uint words[4]; long longs[2]; float floats[4]; Packed packed; } Union;
typedef struct { uchar a; long b; i16x3 c; int d[3]; Union u; } Padded;

#define EACH(N) _Pragma("nounroll") for (int i = 0; i < N; i++)

static ulong stir(ulong sum, ulong value) {
    sum = (sum ^ value) * 0x9e3779b97f4a7c15;
    return sum ^ sum >> 29;
}
