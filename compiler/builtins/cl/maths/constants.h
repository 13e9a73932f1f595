// Printed by fit.py. Polynomials start with their constant term.
#pragma once

#if PRECISION == 24
// (sin x - x) / x^3 in x^2, on [0, 0.63]. Error 2^-27.8.
#define SIN_TAIL -0x1.555544p-3, 0x1.1106c8p-7, -0x1.991dp-13
// (asin x - x) / x^3 in x^2, on [0, 0.25]. Error 2^-27.6.
#define ASIN_TAIL 0x1.5555c8p-3, 0x1.330246p-4, 0x1.747212p-5, 0x1.8caecep-6, 0x1.58f46p-5
// (atan x - x) / x^3 in x^2, on [0, 1]. Error 2^-25.6.
#define ATAN_TAIL -0x1.5554cap-2, 0x1.99759cp-3, -0x1.22ef6ap-3, 0x1.b40856p-4, -0x1.338896p-4, 0x1.5dbd24p-5, \
    -0x1.06f59p-6, 0x1.747062p-9
// (sinh x - x) / x^3 in x^2, on [0, 1]. Error 2^-25.3.
#define SINH_TAIL 0x1.555598p-3, 0x1.10f768p-7, 0x1.ab3fdp-13
// (tanh x - x) / x^3 in x^2, on [0, 0.391]. Error 2^-27.6.
#define TANH_TAIL -0x1.55553p-2, 0x1.1106aap-3, -0x1.b82e52p-5, 0x1.51d4dap-6, -0x1.74941ep-8
// (cos x - 1) / x^2 in x^2, on [0, 0.63]. Error 2^-32.5.
#define COS_TAIL -0x1p-1, 0x1.555548p-5, -0x1.6c0b16p-10, 0x1.99a128p-16
// (e^x - 1 - x) / x^2, on [-0.347, 0.347]. Error 2^-26.1.
#define EXP_TAIL 0x1.fffffep-2, 0x1.5554aep-3, 0x1.555724p-5, 0x1.1228fp-7, 0x1.6b6374p-10
// 2 (atanh s - s) / s^3 in s^2, on [0, 0.02944]. Error 2^-30.2.
#define LOG_TAIL 0x1.55557ap-1, 0x1.995ed8p-2, 0x1.31e03cp-2
// 2 (atanh s - s) / (s^3 ln 2) in s^2, on [0, 0.02944]. Error 2^-30.2.
#define LOG2_TAIL 0x1.ec70d4p-1, 0x1.274be2p-1, 0x1.b95fdp-2
// (erf x - x) / x in x^2, on [0, 1]. Error 2^-24.4.
#define ERF_TAIL 0x1.06eba2p-3, -0x1.81267cp-2, 0x1.ce0a6ap-4, -0x1.b5b168p-6, 0x1.4289b2p-8, -0x1.281aacp-11
// erfc(x) e^(x^2) (x + 3) in (x - 3) / (x + 3), on [-0.715, 0.55]. Error 2^-25.8.
#define SCALED_ERFC 0x1.12f21ep+0, -0x1.c44c42p-1, 0x1.2e324p-1, -0x1.3dec86p-2, 0x1.e9ad84p-4, -0x1.b6b296p-6, \
    -0x1.5f2f4ep-10, 0x1.73eb42p-9, -0x1.3a9dep-12
// (1 / gamma(1 + x) - 1) / x, on [-0.5, 0.5]. Error 2^-26.8.
#define GAMMA_TAIL 0x1.2788dp-1, -0x1.4fcf4p-1, -0x1.5817bep-5, 0x1.551268p-3, -0x1.598a68p-5, -0x1.3b9d0cp-7, \
    0x1.d1d40cp-8, -0x1.209eecp-10
// x log2(gamma x / Stirling's formula) in 1 / x^2, on [0, 0.018]. Error 2^-28.3.
#define STIRLING_TAIL 0x1.ec708p-4, -0x1.04fb7cp-8
// ln 2, as a sum of pieces of 15, 24 bits.
#define LN_2 0x1.62e4p-1, 0x1.7f7d1cp-20
// log10 2, as a sum of pieces of 15, 24 bits.
#define LOG10_2 0x1.344p-2, 0x1.3509f8p-18
// log2 e, as a sum of pieces of 24, 24 bits.
#define LOG2_E 0x1.715476p+0, 0x1.4ae0cp-26
// log10 e, as a sum of pieces of 24, 24 bits.
#define LOG10_E 0x1.bcb7b2p-2, -0x1.5b235ep-27
// 2 / (3 ln 2), as a sum of pieces of 24, 24 bits.
#define LOG2_CUBIC 0x1.ec709ep-1, -0x1.e2fe02p-28
// log2 sqrt(2 pi), as a sum of pieces of 24, 24 bits.
#define LOG2_ROOT_TAU 0x1.53643ap+0, -0x1.6ce442p-26
// pi / 2, as a sum of pieces of 24, 24, 24 bits.
#define HALF_PI 0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50
// pi / 2, as a sum of pieces of 12, 12, 12, 24 bits.
#define HALF_PI_SHORT 0x1.922p+0, -0x1.2aep-18, -0x1.deap-31, 0x1.184698p-44
// 2 / pi in words of 64 bits, starting with its whole part.
#define TWO_OVER_PI 0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041
#else
// (sin x - x) / x^3 in x^2, on [0, 0.63]. Error 2^-57.7.
#define SIN_TAIL -0x1.5555555555546p-3, 0x1.111111110f448p-7, -0x1.a01a019b8f039p-13, 0x1.71de350847e25p-19, \
    -0x1.ae5e0fd2bc572p-26, 0x1.5d7a1a5f843eap-33
// (asin x - x) / x^3 in x^2, on [0, 0.25]. Error 2^-55.8.
#define ASIN_TAIL 0x1.5555555555399p-3, 0x1.333333336d0c6p-4, 0x1.6db6db438bf1dp-5, 0x1.f1c72bdb3836fp-6, \
    0x1.6e89fd4d337c6p-6, 0x1.1c6b575742861p-6, 0x1.c70876a6feda2p-7, 0x1.8e7ce740fc94ep-7, 0x1.ae2946e15bc09p-8, \
    0x1.3e5cdb40af60fp-6, -0x1.075a90079030dp-6, 0x1.04975b2137fa3p-5
// (atan x - x) / x^3 in x^2, on [0, 1]. Error 2^-54.8.
#define ATAN_TAIL -0x1.555555555541ap-2, 0x1.9999999980c54p-3, -0x1.2492491f00d45p-3, 0x1.c71c707e39cbdp-4, \
    -0x1.745d00489bd71p-4, 0x1.3b129f8d3ac9fp-4, -0x1.1108135f59fabp-4, 0x1.e17286e0dc9d3p-5, -0x1.ad1d3c54bf2d9p-5, \
    0x1.7ea4ed9c4deffp-5, -0x1.4eb75e17df564p-5, 0x1.16206c65d806dp-5, -0x1.a499fbade7921p-6, 0x1.1397e6863be52p-6, \
    -0x1.291161f6fd573p-7, 0x1.f0e78059cda5ep-9, -0x1.2aced437a67e3p-10, 0x1.c824eb3657937p-13, \
    -0x1.4a2bb05843febp-16
// (sinh x - x) / x^3 in x^2, on [0, 1]. Error 2^-61.5.
#define SINH_TAIL 0x1.5555555555556p-3, 0x1.111111111104p-7, 0x1.a01a01a0318d3p-13, 0x1.71de3a4056daap-19, \
    0x1.ae646b4cd4e38p-26, 0x1.6118dfb2fe615p-33, 0x1.b52ea7510497dp-41
// (tanh x - x) / x^3 in x^2, on [0, 0.391]. Error 2^-56.3.
#define TANH_TAIL -0x1.55555555554f8p-2, 0x1.111111110a69dp-3, -0x1.ba1ba1b4c8403p-5, 0x1.664f4770f7e5dp-6, \
    -0x1.226e154095849p-7, 0x1.d6cf0cb549955p-9, -0x1.7d679d6fcfb7ep-10, 0x1.335fc6e22e1b1p-11, \
    -0x1.df253f3da6fe1p-13, 0x1.4328a39dae601p-14, -0x1.0ce373d549762p-16
// (cos x - 1) / x^2 in x^2, on [0, 0.63]. Error 2^-63.7.
#define COS_TAIL -0x1p-1, 0x1.5555555555549p-5, -0x1.6c16c16c14be9p-10, 0x1.a01a019c29347p-16, \
    -0x1.27e4f7a8ee43bp-22, 0x1.1ee9aad97f1c1p-29, -0x1.8f8d4baa71a09p-37
// (e^x - 1 - x) / x^2, on [-0.347, 0.347]. Error 2^-55.5.
#define EXP_TAIL 0x1.0000000000005p-1, 0x1.555555555553dp-3, 0x1.55555555520eap-5, 0x1.1111111118217p-7, \
    0x1.6c16c17f3d7f2p-10, 0x1.a01a01798b76cp-13, 0x1.a019a66950513p-16, 0x1.71de7e3328dbdp-19, \
    0x1.28a2d1492d686p-22, 0x1.ae7b2c95a0752p-26
// 2 (atanh s - s) / s^3 in s^2, on [0, 0.02944]. Error 2^-59.4.
#define LOG_TAIL 0x1.5555555555594p-1, 0x1.999999997f72ep-2, 0x1.249249423c5aap-2, 0x1.c71c51d52a896p-3, \
    0x1.7466485abee29p-3, 0x1.39a0dec3b57d7p-3, 0x1.2f0d55470728ep-3
// 2 (atanh s - s - s^3 / 3) / (s^5 ln 2) in s^2, on [0, 0.02944]. Error 2^-66.2.
#define LOG2_TAIL 0x1.2776c50ef9d33p-1, 0x1.a61762a75691ep-2, 0x1.484b142361805p-2, 0x1.0c9a634c4aabap-2, \
    0x1.c69fb906e16d2p-3, 0x1.87ad06a1e59f9p-3, 0x1.860904a8dfe99p-3
// (erf x - x) / x in x^2, on [0, 1]. Error 2^-55.9.
#define ERF_TAIL 0x1.06eba8214db68p-3, -0x1.812746b0379b4p-2, 0x1.ce2f21a040a5ep-4, -0x1.b82ce311f49a9p-6, \
    0x1.565bccf8bd912p-8, -0x1.c02db035571f1p-11, 0x1.f9a2ba5a675fap-14, -0x1.f4ca4de40ff53p-17, \
    0x1.b97ffcd589cc3p-20, -0x1.5c08c58c8dedp-23, 0x1.d7298f0290a9p-27, -0x1.abe1004c263f1p-31
// erfc(x) e^(x^2) (x + 3) in (x - 3) / (x + 3), on [-0.715, 0.81]. Error 2^-53.4.
#define SCALED_ERFC 0x1.12f21ddd9f5e2p+0, -0x1.c44c471baa379p-1, 0x1.2e326945de28bp-1, -0x1.3deb21415da3cp-2, \
    0x1.e995f11b15c8ep-4, -0x1.b78993d6fdd4bp-6, -0x1.3dd3e6f66f8d4p-10, 0x1.8dae3a457335ap-9, \
    -0x1.1f78e4d3ae12bp-11, -0x1.2239036c0a76fp-12, 0x1.c32629b9ed7cp-14, 0x1.fe00109f8c74fp-16, \
    -0x1.252d62195bbc3p-16, -0x1.3eacee37319a2p-18, 0x1.74d624ca93cfp-19, 0x1.0acd0c28e22b4p-20, \
    -0x1.cdf6e5ac8470ep-22, -0x1.d9b43303d2ff6p-23, 0x1.25397acc96904p-24, 0x1.29c376f9cd585p-25, \
    -0x1.7d85dd1bb2ccbp-27
// (1 / gamma(1 + x) - 1) / x, on [-0.5, 0.5]. Error 2^-57.5.
#define GAMMA_TAIL 0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2ep-1, -0x1.5815e8fa270cfp-5, 0x1.5512320b4400dp-3, \
    -0x1.59af103c3234fp-5, -0x1.3b4af2848ea05p-7, 0x1.d919c5268989dp-8, -0x1.317112c898b25p-10, \
    -0x1.c364fc14525e1p-13, 0x1.0c8a7733555c9p-13, -0x1.51cf187d2b631p-16, -0x1.4fa923a632a84p-20, \
    0x1.304af0499594ap-20, -0x1.b9f5596c52993p-23, 0x1.4e015c09e1061p-28, 0x1.67a2b1ed875f2p-28
// x log2(gamma x / Stirling's formula) in 1 / x^2, on [0, 0.018]. Error 2^-56.8.
#define STIRLING_TAIL 0x1.ec709dc3a03c6p-4, -0x1.06a27644e0cb3p-8, 0x1.2c275954f3938p-10, \
    -0x1.c22d14ce4dbebp-11, 0x1.3bbf8427c2cc2p-10, -0x1.2dcb9d770505bp-9
// ln 2, as a sum of pieces of 41, 53 bits.
#define LN_2 0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43
// log10 2, as a sum of pieces of 41, 53 bits.
#define LOG10_2 0x1.34413509f8p-2, -0x1.80433b83b532ap-44
// log2 e, as a sum of pieces of 53, 53 bits.
#define LOG2_E 0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56
// log10 e, as a sum of pieces of 53, 53 bits.
#define LOG10_E 0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57
// 2 / (3 ln 2), as a sum of pieces of 53, 53 bits.
#define LOG2_CUBIC 0x1.ec709dc3a03fdp-1, 0x1.d27f05548af0cp-55
// log2 sqrt(2 pi), as a sum of pieces of 53, 53 bits.
#define LOG2_ROOT_TAU 0x1.536439a4c6efcp+0, -0x1.49e49a361efebp-54
// pi / 2, as a sum of pieces of 53, 53, 53 bits.
#define HALF_PI 0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110
// pi / 2, as a sum of pieces of 31, 31, 31, 53 bits.
#define HALF_PI_SHORT 0x1.921fb544p+0, 0x1.0b4611a8p-34, -0x1.d9cceba4p-66, 0x1.b839a252049c1p-104
// 2 / pi in words of 64 bits, starting with its whole part.
#define TWO_OVER_PI 0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, \
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, \
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, \
    0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, \
    0x56033046fc7b6bab
#endif
