#pragma once

// Written by scripts/generate_constants.py.
// clang-format off

#include "ops/maths/double_double.h"
#include "ops/maths/edges.h"
#include "ops/maths/wide.h"

/// The bits of 1 / pi, from the one worth 2^127.
SB_TABLE sb_u64 sb_inverse_pi_words[] = {
    0x0000000000000000,
    0x0000000000000000,
    0x517cc1b727220a94,
    0xfe13abe8fa9a6ee0,
    0x6db14acc9e21c820,
    0xff28b1d5ef5de2b0,
    0xdb92371d2126e970,
    0x0324977504e8c90e,
    0x7f0ef58e5894d39f,
    0x74411afa975da242,
    0x74ce38135a2fbf20,
    0x9cc8eb1cc1a99cfa,
    0x4e422fc5defc941d,
    0x8ffc4bffef02cc07,
    0xf79788c5ad05368f,
    0xb69b3f6793e584db,
    0xa7a31fb34f2ff516,
    0xba93dd63f5f2f8bd,
    0x9e839cfbc5294975,
    0x35fdafd88fc6ae84,
    0x2b0198237e3db5d5,
    0xf867de104d7a1b0e,
};

SB_TABLE SbWide sb_wide_pi = {{0xc90fdaa22168c234, 0xc4c6628b80dc1cd1, 0x29024e088a67cc74, 0x020bbea63b139b22}, 2, 0};
SB_TABLE SbWide sb_wide_ln2 = {{0xb17217f7d1cf79ab, 0xc9e3b39803f2f6af, 0x40f343267298b62d, 0x8a0d175b8baafa2b}, 0, 0};
SB_TABLE SbWide sb_wide_log2e = {{0xb8aa3b295c17f0bb, 0xbe87fed0691d3e88, 0xeb577aa8dd695a58, 0x8b25166cd1a13247}, 1, 0};
SB_TABLE SbWide sb_wide_log10e = {{0xde5bd8a937287195, 0x355baaafad33dc32, 0x3ee3460245c9a202, 0x3a3f2d44f78ea53c}, -1, 0};
SB_TABLE SbWide sb_wide_erf_slope = {{0x906eba8214db688d, 0x71d48a7f6bfec344, 0x1409a0ebac3e7517, 0x39a15830cce620b0}, 1, 0};

#if SB_FLOAT64
#define SB_PI_1 (0x1.921fb54442d18p+1)
#define SB_PI_2 (0x1.1a62633145c07p-53)
#define SB_PI_3 (-0x1.f1976b7ed8fbcp-109)
#define SB_LN2_1 (0x1.62e42fefa39efp-1)
#define SB_LN2_2 (0x1.abc9e3b39803fp-56)
#define SB_LOG2E_1 (0x1.71547652b82fep+0)
#define SB_LOG2E_2 (0x1.777d0ffda0d24p-56)
#define SB_LOG10E_1 (0x1.bcb7b1526e50ep-2)
#define SB_LOG10E_2 (0x1.95355baaafad3p-57)
#define SB_INVERSE_PI 0x1.45f306dc9c883p-2

/// 2^t, for t in [-0.5, 0.5]; relative error 2^-40.2.
SB_TABLE double sb_quick_exp[] = {
    0x1.ffffffffff732p-1,
    0x1.62e42fef8639ep-1,
    0x1.ebfbdff9403a1p-3,
    0x1.c6b08dd424beep-5,
    0x1.3b2ab5b29b3e1p-7,
    0x1.5d8748811f025p-10,
    0x1.430aeaa374a99p-13,
    0x1.00daa89a6df3ap-16,
    0x1.619195033c2edp-20,
};

/// (2^t - 1) / t, for t in [-0.5, 0.5]; relative error 2^-43.5.
SB_TABLE double sb_quick_expm1[] = {
    0x1.62e42fefa39a3p-1,
    0x1.ebfbdff823ec1p-3,
    0x1.c6b08d706df42p-5,
    0x1.3b2ab717e0d54p-7,
    0x1.5d87fe27a4441p-10,
    0x1.4308acfb07806p-13,
    0x1.ffccc6a7372b4p-17,
    0x1.63d0afff5bc10p-20,
    0x1.b5069e8242997p-24,
};

/// tanh(r ln(2) / 2) / r, t = r^2, for t in [0, 0.25]; relative error 2^-43.8.
SB_TABLE double sb_quick_tanh[] = {
    0x1.62e42fefa3863p-2,
    0x1.03bf95b896e7dp-8,
};
SB_TABLE double sb_quick_tanh_divisor[] = {
    0x1.0000000000000p+0,
    0x1.a5ac766845632p-5,
    0x1.1fe0d74c8848dp-13,
};

/// 2 atanh(s) / s, t = s^2, for t in [0, 0.02944]; relative error 2^-45.1.
SB_TABLE double sb_quick_log[] = {
    0x1.fffffffffff12p+0,
    0x1.5555555671b7bp-1,
    0x1.9999962b0dca8p-2,
    0x1.2494387fcb9b5p-2,
    0x1.c620cfa177c8cp-3,
    0x1.91949a10f48ebp-3,
};

/// sin(r) / r, t = r^2, for t in [0, 2.468]; relative error 2^-43.9.
SB_TABLE double sb_quick_sin[] = {
    0x1.ffffffffffdcbp-1,
    -0x1.5555555540a7fp-3,
    0x1.1111110909d3fp-7,
    -0x1.a019fce72f509p-13,
    0x1.71dce537a6a18p-19,
    -0x1.ae00e7bf4ba6ap-26,
    0x1.52ab66daac69fp-33,
};

/// erf(x) / x, t = x^2, for t in [0, 16]; relative error 2^-40.8.
SB_TABLE double sb_quick_erf[] = {
    0x1.20dd75042a5b6p+0,
    0x1.8dcc20aaff9dfp-3,
    0x1.de2589207b6acp-5,
    0x1.3f2646254b136p-8,
    0x1.218b7506eec45p-11,
    0x1.908ae208c6048p-16,
    0x1.3652a833bdad0p-20,
    0x1.2882c9b025738p-27,
    -0x1.20caae5549007p-36,
};
SB_TABLE double sb_quick_erf_divisor[] = {
    0x1.0000000000000p+0,
    0x1.02cd256fe3b4ep-1,
    0x1.ec68ff3ff892cp-4,
    0x1.213000c35d546p-6,
    0x1.cc7db7347e63bp-10,
    0x1.fd28b7ca5c91ap-14,
    0x1.78651dabbb407p-18,
    0x1.3a69f1f457510p-23,
};

/// atan(r) / r, t = r^2, for t in [0, 0.1716]; relative error 2^-45.1.
SB_TABLE double sb_quick_atan[] = {
    0x1.fffffffffff11p-1,
    -0x1.55555554e6b7cp-2,
    0x1.99999912717d5p-3,
    -0x1.24922938dc969p-3,
    0x1.c714d9798cee2p-4,
    -0x1.73da1002f33d2p-4,
    0x1.35d0aa244cd90p-4,
    -0x1.e147a544507fap-5,
    0x1.f67cd03e6ffebp-6,
};

/// 2 atanh(s) / s / ln(2), t = s^2, for t in [0, 0.02944]; relative error 2^-56.0.
SB_TABLE double sb_quick_precise_log2[] = {
    0x1.71547652b82fep+1,
    0x1.ec709dc3a047dp-1,
    0x1.2776c50ee394dp-1,
    0x1.a61762d6a26b0p-2,
    0x1.484afb748dc4dp-2,
    0x1.0ca1619105e32p-2,
    0x1.c46dd7ba9de45p-3,
    0x1.b59533cecb9e2p-3,
};

/// expm1(t) / t, for t in [-0.347, 0.347]; relative error 2^-81.1.
SB_TABLE SbDoubleDouble sb_dd_expm1[] = {
    {0x1.0000000000000p+0, 0x1.2a3a9ac2ab0f3p-84},
    {0x1.0000000000000p-1, 0x1.325c805d00d87p-76},
    {0x1.5555555555555p-3, 0x1.5554e0d9851b9p-57},
    {0x1.5555555555555p-5, 0x1.549b1a87b65e5p-59},
    {0x1.1111111111111p-7, 0x1.1fcfa92f062c2p-63},
    {0x1.6c16c16c16c19p-10, -0x1.98711bc0d59fap-65},
    {0x1.a01a01a01a00fp-13, -0x1.d55aa86ed4133p-70},
    {0x1.a01a01a018bd6p-16, -0x1.4ab30bdec1385p-74},
    {0x1.71de3a5570511p-19, -0x1.d0f7686bec1c5p-77},
    {0x1.27e4fb7dfaae8p-22, -0x1.78f339ffed756p-78},
    {0x1.ae64566a3150cp-26, 0x1.867b0c98add66p-82},
    {0x1.1eed6befeaad2p-29, 0x1.4654af58e2a9fp-84},
    {0x1.6124926b05826p-33, -0x1.f8975c126eb9dp-87},
    {0x1.94599ef64b285p-37, -0x1.fa27db3132ac2p-92},
    {0x1.ae73048fad3dep-41, 0x1.b4f8dd6e3ce71p-95},
};

/// 2 atanh(s) / s, t = s^2, for t in [0, 0.02944]; relative error 2^-81.2.
SB_TABLE SbDoubleDouble sb_dd_log[] = {
    {0x1.0000000000000p+1, 0x1.ae69a288e51aap-81},
    {0x1.5555555555555p-1, 0x1.5547d7bc7330cp-55},
    {0x1.999999999999ap-2, -0x1.0a8514f6756cap-56},
    {0x1.2492492492448p-2, 0x1.5d8b19b244a06p-56},
    {0x1.c71c71c7263cdp-3, 0x1.5f32dfa6de280p-57},
    {0x1.745d173fc51bdp-3, -0x1.6d0b8eda94956p-57},
    {0x1.3b13b38e8c698p-3, -0x1.135649310c0c0p-59},
    {0x1.11107e3f138b9p-3, -0x1.0a09c39e0514bp-57},
    {0x1.e21041b6e3ce6p-4, 0x1.65287eee22d18p-59},
    {0x1.aaa2d3a79848ap-4, 0x1.03faf695c8816p-63},
    {0x1.c4fba42f55eb0p-4, -0x1.2bdc29ec6fe43p-59},
};

/// sin(r) / r, t = r^2, for t in [0, 2.5]; relative error 2^-80.6.
SB_TABLE SbDoubleDouble sb_dd_sin[] = {
    {0x1.0000000000000p+0, -0x1.4c34198a0a6f1p-81},
    {-0x1.5555555555555p-3, -0x1.5554dc69c5064p-57},
    {0x1.1111111111111p-7, 0x1.0f3c83fce2078p-63},
    {-0x1.a01a01a01a01ap-13, 0x1.56c430fee24cep-68},
    {0x1.71de3a556c711p-19, -0x1.a5a3855700d38p-74},
    {-0x1.ae64567f52514p-26, -0x1.6741c29f284e5p-85},
    {0x1.6124613963bebp-33, -0x1.990387683be79p-89},
    {-0x1.ae7f3d9cf3c73p-41, -0x1.bf4ff8479846dp-98},
    {0x1.952c1176685fep-49, -0x1.4e332de053192p-104},
    {-0x1.2f2bc0d949807p-57, 0x1.e38259acd3143p-112},
    {0x1.67b43227c341ap-66, -0x1.f5c869a8cd427p-120},
};

/// erf(x) / x, t = x^2, for t in [0, 36]; relative error 2^-76.7.
SB_TABLE SbDoubleDouble sb_dd_erf[] = {
    {0x1.20dd750429b6dp+0, 0x1.1ae39f2592547p-56},
    {0x1.c6e87e49cd5afp-3, 0x1.eb7cfe8b6cdfep-57},
    {0x1.159aa0270d915p-4, 0x1.e997dd516d8dfp-58},
    {0x1.dc96be8586722p-8, -0x1.6644896faae41p-62},
    {0x1.f01b257b92587p-11, -0x1.0f5a4eeb96ecep-65},
    {0x1.1ab8ee88dd5bdp-14, 0x1.a69a0fa33d5a9p-68},
    {0x1.561ed62aad754p-18, 0x1.b1b1edf948f59p-72},
    {0x1.13bf182afe250p-22, -0x1.1b207c9e4da21p-83},
    {0x1.b10724b1a6ea7p-27, -0x1.03f058234d06ap-83},
    {0x1.f18cf0c8c79f7p-32, 0x1.26a261b58097fp-87},
    {0x1.043dd2aa0fa1fp-36, -0x1.9ccbc5fcb342cp-90},
    {0x1.97d5679472f3cp-42, 0x1.c1c82e608155bp-97},
    {0x1.0c02054bf89e4p-47, -0x1.73355aea4481dp-101},
    {0x1.e84079c288dc8p-54, -0x1.bf8f54cfa930ap-110},
    {0x1.2c339a2b1d8e1p-60, -0x1.93190288cb5bbp-115},
    {0x1.0fe9d52fbeae4p-68, 0x1.ee00a3820bc7dp-122},
    {0x1.d21f5fb097f9cp-80, 0x1.f7764de7d33d9p-134},
};
SB_TABLE SbDoubleDouble sb_dd_erf_divisor[] = {
    {0x1.0000000000000p+0, 0x0.0p+0},
    {0x1.0f7462fce3267p-1, -0x1.02308e25aad7ap-59},
    {0x1.18264b4b09ee3p-3, 0x1.2fe4adf6369fdp-57},
    {0x1.7618f18033817p-6, -0x1.0ebe23443f5f1p-61},
    {0x1.6a5137f698aadp-9, 0x1.a6a413c372becp-64},
    {0x1.0e55d93f49ad6p-12, -0x1.f72ce7945facbp-68},
    {0x1.4210644b0673cp-16, 0x1.dbf0c5a602d26p-70},
    {0x1.390bf5abff155p-20, 0x1.50bd3e9e34688p-74},
    {0x1.f6b261cf5e20ep-25, 0x1.1587d2c49326bp-81},
    {0x1.4f0ba883c19eap-29, -0x1.762dcd0e4d760p-84},
    {0x1.71de23d33b008p-34, 0x1.e8a7e4326e2c8p-90},
    {0x1.4e734a7ac4a5ep-39, 0x1.97a76d3dda94ap-95},
    {0x1.e3e1b5c240ff4p-45, -0x1.fabf8ef3db4c6p-104},
    {0x1.0b74d36549603p-50, -0x1.c96bf1267088ep-104},
    {0x1.9b1d0d9e6f86fp-57, -0x1.d28e65ad1726bp-111},
    {0x1.55e376aad4671p-64, 0x1.a76f96f52454dp-118},
    {0x1.079b5811d0197p-73, 0x1.6c258c8308b19p-128},
};

/// atan(r) / r, t = r^2, for t in [0, 0.1716]; relative error 2^-83.2.
SB_TABLE SbDoubleDouble sb_dd_atan[] = {
    {0x1.0000000000000p+0, -0x1.aec865ec52238p-84},
    {-0x1.5555555555555p-2, -0x1.5553f2875f611p-56},
    {0x1.999999999999ap-3, -0x1.9fac433c5cf26p-57},
    {-0x1.2492492492491p-3, 0x1.0889e1ed2d9e9p-60},
    {0x1.c71c71c71c5e8p-4, -0x1.f0595270c1dfap-59},
    {-0x1.745d1745cc17fp-4, 0x1.fbd508ecd624cp-58},
    {0x1.3b13b13a17d4ap-4, 0x1.8994456b0abe5p-61},
    {-0x1.111110f0e0d39p-4, 0x1.bf989646ff913p-58},
    {0x1.e1e1dbf2e93c4p-5, 0x1.a641730f5108bp-59},
    {-0x1.af28048184d98p-5, -0x1.4a580823b471cp-60},
    {0x1.86132111223b7p-5, -0x1.45b4f5a250d11p-60},
    {-0x1.63f9183f846a9p-5, -0x1.c959a0ba57cdap-59},
    {0x1.4633bb6710512p-5, 0x1.9270bb871d147p-59},
    {-0x1.274f976dcd0dep-5, -0x1.9e2cca40db3f4p-59},
    {0x1.f412f2801b40dp-6, -0x1.29f0534080439p-62},
    {-0x1.579e85bead054p-6, -0x1.22ca6fb1233e2p-62},
    {0x1.0fde7ad1d96e4p-7, -0x1.20e294bd9395fp-61},
};

/// 2 atanh(s) / s, t = s^2, for t in [0, 0.02944]; relative error 2^-95.6.
SB_TABLE SbDoubleDouble sb_dd_precise_log[] = {
    {0x1.0000000000000p+1, 0x1.4f2eeea734a72p-95},
    {0x1.5555555555555p-1, 0x1.5555551aa2c5dp-55},
    {0x1.999999999999ap-2, -0x1.999631e2f54ddp-56},
    {0x1.2492492492492p-2, 0x1.1aa42b2150e32p-56},
    {0x1.c71c71c71c724p-3, -0x1.2bfb9e04bef48p-60},
    {0x1.745d1745d1080p-3, 0x1.d9724e86fed12p-58},
    {0x1.3b13b13b52467p-3, -0x1.88a09ab28489ep-59},
    {0x1.111110f8df416p-3, -0x1.cfa41d23f9086p-57},
    {0x1.e1e1eeaaa6b90p-4, 0x1.ffd636944a651p-58},
    {0x1.af261b8792558p-4, -0x1.5bb6d0c9f42e2p-60},
    {0x1.866079ca98e3ap-4, 0x1.ff52d3ca91390p-60},
    {0x1.5e8d1fdeac9c8p-4, -0x1.0a1373bb90dd7p-59},
    {0x1.87f7548b2415cp-4, -0x1.aa87de39d105dp-58},
};
#endif
