#pragma once

// Written by scripts/generate_constants.py.
// clang-format off

#include "ops/maths/edges.h"
#include "ops/maths/pair.h"
#include "ops/maths/wide.h"

SB_TABLE SbEdges sb_edges[] = {
    /* exp */ {0xc087500000000000, 0x0000000000000000, 0x0000000000000000, 0x4086300000000000, 0x7ff0000000000000, 0x3c30000000000000, 0x0, 0x3ff0000000000000},
    /* expm1 */ {0xc044000000000000, 0xbff0000000000000, 0xbff0000000000000, 0x4086300000000000, 0x7ff0000000000000, 0x3c30000000000000, 0xffffffffffffffff, 0x0000000000000000},
    /* log */ {0x0000000000000000, 0x7ff8000000000000, 0xfff0000000000000, 0x7ff0000000000000, 0x7ff0000000000000, 0x0000000000000001, 0x0, 0xfff0000000000000},
    /* log1p */ {0xbff0000000000000, 0x7ff8000000000000, 0xfff0000000000000, 0x7ff0000000000000, 0x7ff0000000000000, 0x3c30000000000000, 0xffffffffffffffff, 0x0000000000000000},
    /* sin */ {0xfff0000000000000, 0x7ff8000000000000, 0x7ff8000000000000, 0x7ff0000000000000, 0x7ff8000000000000, 0x3c30000000000000, 0xffffffffffffffff, 0x0000000000000000},
    /* cos */ {0xfff0000000000000, 0x7ff8000000000000, 0x7ff8000000000000, 0x7ff0000000000000, 0x7ff8000000000000, 0x3c30000000000000, 0x0, 0x3ff0000000000000},
    /* tanh */ {0xc034000000000000, 0xbff0000000000000, 0xbff0000000000000, 0x4034000000000000, 0x3ff0000000000000, 0x3c30000000000000, 0xffffffffffffffff, 0x0000000000000000},
    /* sigmoid */ {0xc087500000000000, 0x0000000000000000, 0x0000000000000000, 0x4044000000000000, 0x3ff0000000000000, 0x3c30000000000000, 0x0, 0x3fe0000000000000},
    /* erf */ {0xc018000000000000, 0xbff0000000000000, 0xbff0000000000000, 0x4018000000000000, 0x3ff0000000000000, 0x0000000000000001, 0xffffffffffffffff, 0x0000000000000000},
    /* rsqrt */ {0x0000000000000000, 0x7ff8000000000000, 0x7ff0000000000000, 0x7ff0000000000000, 0x0000000000000000, 0x0000000000000001, 0x8000000000000000, 0x7ff0000000000000},
};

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
SB_TABLE SbWide sb_wide_erf_slope = {{0x906eba8214db688d, 0x71d48a7f6bfec344, 0x1409a0ebac3e7517, 0x39a15830cce620b0}, 1, 0};

#if SB_FLOAT64
#define SB_PI_1 (0x1.921fb54442d18p+1)
#define SB_PI_2 (0x1.1a62633145c07p-53)
#define SB_PI_3 (-0x1.f1976b7ed8fbcp-109)
#define SB_LN2_1 (0x1.62e42fefa39efp-1)
#define SB_LN2_2 (0x1.abc9e3b39803fp-56)
#define SB_INVERSE_PI 0x1.45f306dc9c883p-2
#define SB_LOG2E 0x1.71547652b82fep+0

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

/// expm1(t) / t, for t in [-0.347, 0.347]; relative error 2^-81.1.
SB_TABLE SbPair sb_pair_expm1[] = {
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
SB_TABLE SbPair sb_pair_log[] = {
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
SB_TABLE SbPair sb_pair_sin[] = {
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
SB_TABLE SbPair sb_pair_erf[] = {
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
SB_TABLE SbPair sb_pair_erf_divisor[] = {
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
#endif

#ifndef SB_DEVICE
struct SbShortFloatExp {
  alignas(64) static constexpr float ln2[] = {
      0x1.62e430p-1F, -0x1.05c610p-29F,
  };
  alignas(64) static constexpr float powers[] = {
      0x1.000000p+0F, 0x1.172b84p+0F, 0x1.306fe0p+0F, 0x1.4bfdaep+0F,
      0x1.6a09e6p+0F, 0x1.8ace54p+0F, 0x1.ae89fap+0F, 0x1.d5818ep+0F,
  };
  alignas(64) static constexpr float corrections[] = {
      0x0.0p+0F, -0x1.9c0c22p-27F, 0x1.125002p-25F, -0x1.0a3552p-25F,
      0x1.26055cp-26F, 0x1.67a1cap-28F, -0x1.f9c306p-27F, -0x1.a5217cp-28F,
  };
  alignas(64) static constexpr float tail[] = {
      0x1.000000p-1F, 0x1.555556p-3F, 0x1.555af8p-5F, 0x1.111156p-7F,
  };
};
struct SbFloatExp {
  alignas(64) static constexpr float ln2[] = {
      0x1.62e430p-1F, -0x1.05c610p-29F,
  };
  alignas(64) static constexpr float powers[] = {
      0x1.000000p+0F, 0x1.059b0ep+0F, 0x1.0b5586p+0F, 0x1.11301ep+0F,
      0x1.172b84p+0F, 0x1.1d4874p+0F, 0x1.2387a6p+0F, 0x1.29e9e0p+0F,
      0x1.306fe0p+0F, 0x1.371a74p+0F, 0x1.3dea64p+0F, 0x1.44e086p+0F,
      0x1.4bfdaep+0F, 0x1.5342b6p+0F, 0x1.5ab07ep+0F, 0x1.6247ecp+0F,
      0x1.6a09e6p+0F, 0x1.71f75ep+0F, 0x1.7a1148p+0F, 0x1.82589ap+0F,
      0x1.8ace54p+0F, 0x1.93737cp+0F, 0x1.9c4918p+0F, 0x1.a5503cp+0F,
      0x1.ae89fap+0F, 0x1.b7f770p+0F, 0x1.c199bep+0F, 0x1.cb720ep+0F,
      0x1.d5818ep+0F, 0x1.dfc974p+0F, 0x1.ea4afap+0F, 0x1.f50766p+0F,
  };
  alignas(64) static constexpr float corrections[] = {
      0x0.0p+0F, -0x1.947416p-25F, 0x1.8d96d4p-25F, -0x1.dda2fep-25F,
      -0x1.9c0c22p-27F, -0x1.a2fbb4p-25F, 0x1.964902p-25F, -0x1.2b0dbcp-25F,
      0x1.125002p-25F, -0x1.cde8cep-26F, 0x1.370be4p-25F, 0x1.336de2p-30F,
      -0x1.0a3552p-25F, -0x1.c541b6p-26F, -0x1.00d8acp-27F, -0x1.6cb284p-25F,
      0x1.26055cp-26F, 0x1.8b2bb8p-26F, -0x1.05cb44p-25F, -0x1.1c2142p-26F,
      0x1.67a1cap-28F, -0x1.348e56p-25F, 0x1.a3b5e4p-28F, -0x1.0b7ec8p-25F,
      -0x1.f9c306p-27F, -0x1.e4c886p-26F, -0x1.6961b4p-28F, -0x1.b5151ep-28F,
      -0x1.a5217cp-28F, -0x1.ab7132p-26F, 0x1.61428ep-28F, -0x1.2ad5f8p-27F,
  };
  alignas(64) static constexpr float tail[] = {
      0x1.000000p-1F, 0x1.5555bap-3F, 0x1.555556p-5F,
  };
};
struct SbDoubleExp {
  alignas(64) static constexpr double ln2[] = {
      0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56,
  };
  alignas(64) static constexpr double powers[] = {
      0x1.0000000000000p+0, 0x1.059b0d3158574p+0, 0x1.0b5586cf9890fp+0, 0x1.11301d0125b51p+0,
      0x1.172b83c7d517bp+0, 0x1.1d4873168b9aap+0, 0x1.2387a6e756238p+0, 0x1.29e9df51fdee1p+0,
      0x1.306fe0a31b715p+0, 0x1.371a7373aa9cbp+0, 0x1.3dea64c123422p+0, 0x1.44e086061892dp+0,
      0x1.4bfdad5362a27p+0, 0x1.5342b569d4f82p+0, 0x1.5ab07dd485429p+0, 0x1.6247eb03a5585p+0,
      0x1.6a09e667f3bcdp+0, 0x1.71f75e8ec5f74p+0, 0x1.7a11473eb0187p+0, 0x1.82589994cce13p+0,
      0x1.8ace5422aa0dbp+0, 0x1.93737b0cdc5e5p+0, 0x1.9c49182a3f090p+0, 0x1.a5503b23e255dp+0,
      0x1.ae89f995ad3adp+0, 0x1.b7f76f2fb5e47p+0, 0x1.c199bdd85529cp+0, 0x1.cb720dcef9069p+0,
      0x1.d5818dcfba487p+0, 0x1.dfc97337b9b5fp+0, 0x1.ea4afa2a490dap+0, 0x1.f50765b6e4540p+0,
  };
  alignas(64) static constexpr double corrections[] = {
      0x0.0p+0, 0x1.cd2523567f613p-55, 0x1.79aa65d837b6cp-54, -0x1.556522a2fbd0ep-54,
      -0x1.01b15eaa59348p-55, 0x1.aecf73e3a2f5fp-54, 0x1.68efde3a8a894p-54, 0x1.2f7e16d09ab31p-55,
      0x1.34d754db0abb6p-55, -0x1.24aedcc4b5068p-54, 0x1.59f48a72a4c6dp-55, 0x1.363ed60c2ac11p-59,
      0x1.690cebb7aafb0p-56, -0x1.8dec6bd0f3860p-56, 0x1.063e1e21c5409p-54, -0x1.c33c53bef4da8p-55,
      -0x1.3b3efbf5e2229p-54, -0x1.81f647e5a3ecfp-56, -0x1.b32dcb94da51dp-56, -0x1.369b6f13b3734p-54,
      0x1.db72fc1f0eab4p-55, -0x1.da9b88b6c1e29p-58, 0x1.1affc2b91ce27p-56, -0x1.1bbd1d3bcbb15p-54,
      0x1.c1a7792cb3387p-55, -0x1.8d6f438ad9334p-57, 0x1.36eae30af0cb3p-56, 0x1.76b2c6c921968p-57,
      0x1.4a385a63d07a7p-56, -0x1.2d52107b43e1fp-55, -0x1.ff7128fd391f1p-55, 0x1.a64a931d185eep-55,
  };
  alignas(64) static constexpr double tail[] = {
      0x1.0000000000000p-1, 0x1.5555555555555p-3, 0x1.555555554e259p-5, 0x1.1111111116bebp-7,
      0x1.6c170ec1d8a26p-10, 0x1.a01a0d1517bfep-13,
  };
};
struct SbFloatLog {
  alignas(64) static constexpr float ln2[] = {
      0x1.62e400p-1F, 0x1.7f7d1cp-20F,
  };
  alignas(64) static constexpr float inverses[] = {
      0x1.580000p+0F, 0x1.500000p+0F, 0x1.480000p+0F, 0x1.400000p+0F,
      0x1.380000p+0F, 0x1.380000p+0F, 0x1.300000p+0F, 0x1.280000p+0F,
      0x1.200000p+0F, 0x1.200000p+0F, 0x1.180000p+0F, 0x1.180000p+0F,
      0x1.100000p+0F, 0x1.080000p+0F, 0x1.080000p+0F, 0x1.000000p+0F,
      0x1.000000p+0F, 0x1.f00000p-1F, 0x1.e00000p-1F, 0x1.d80000p-1F,
      0x1.c80000p-1F, 0x1.b80000p-1F, 0x1.b00000p-1F, 0x1.a80000p-1F,
      0x1.980000p-1F, 0x1.900000p-1F, 0x1.880000p-1F, 0x1.800000p-1F,
      0x1.780000p-1F, 0x1.700000p-1F, 0x1.680000p-1F, 0x1.600000p-1F,
  };
  alignas(64) static constexpr float highs[] = {
      -0x1.2e8e00p-2F, -0x1.167600p-2F, -0x1.fb9200p-3F, -0x1.c90000p-3F,
      -0x1.952600p-3F, -0x1.952600p-3F, -0x1.5ff400p-3F, -0x1.295600p-3F,
      -0x1.e27000p-4F, -0x1.e27000p-4F, -0x1.6f0c00p-4F, -0x1.6f0c00p-4F,
      -0x1.f0a000p-5F, -0x1.f83000p-6F, -0x1.f83000p-6F, -0x0.0p+0F,
      -0x0.0p+0F, 0x1.041800p-5F, 0x1.085800p-4F, 0x1.4d3000p-4F,
      0x1.da7400p-4F, 0x1.366000p-3F, 0x1.5bf400p-3F, 0x1.823c00p-3F,
      0x1.d10400p-3F, 0x1.f99200p-3F, 0x1.117900p-2F, 0x1.269600p-2F,
      0x1.3c2500p-2F, 0x1.522b00p-2F, 0x1.68ad00p-2F, 0x1.7fb000p-2F,
  };
  alignas(64) static constexpr float lows[] = {
      -0x1.5d708ep-21F, 0x1.aa2a2cp-21F, 0x1.e4a870p-21F, 0x1.070cacp-20F,
      0x1.58c2eap-21F, 0x1.58c2eap-21F, 0x1.f1eb0ep-20F, 0x1.a0fc02p-20F,
      -0x1.db8abcp-22F, -0x1.db8abcp-22F, -0x1.28ae56p-20F, -0x1.28ae56p-20F,
      -0x1.86008cp-20F, 0x1.93c620p-20F, 0x1.93c620p-20F, 0x0.0p+0F,
      0x0.0p+0F, -0x1.13b0c6p-20F, 0x1.8b59e4p-20F, 0x1.15d208p-20F,
      -0x1.89c7bcp-20F, -0x1.a7f538p-22F, 0x1.ad50f6p-25F, 0x1.6551a4p-23F,
      -0x1.01b354p-20F, -0x1.c9a626p-22F, -0x1.7dd81cp-22F, 0x1.089a6ep-21F,
      0x1.3b9998p-21F, -0x1.f8c75cp-22F, -0x1.f058e6p-20F, -0x1.7109fap-20F,
  };
  alignas(64) static constexpr float tail[] = {
      0x1.555554p-2F, -0x1.000000p-2F, 0x1.99d03ap-3F, -0x1.557c98p-3F,
  };
};
struct SbDoubleLog {
  alignas(64) static constexpr double ln2[] = {
      0x1.62e42fefa3800p-1, 0x1.ef35793c76730p-45,
  };
  alignas(64) static constexpr double inverses[] = {
      0x1.5800000000000p+0, 0x1.5000000000000p+0, 0x1.4800000000000p+0, 0x1.4000000000000p+0,
      0x1.3800000000000p+0, 0x1.3800000000000p+0, 0x1.3000000000000p+0, 0x1.2800000000000p+0,
      0x1.2000000000000p+0, 0x1.2000000000000p+0, 0x1.1800000000000p+0, 0x1.1800000000000p+0,
      0x1.1000000000000p+0, 0x1.0800000000000p+0, 0x1.0800000000000p+0, 0x1.0000000000000p+0,
      0x1.0000000000000p+0, 0x1.f000000000000p-1, 0x1.e000000000000p-1, 0x1.d800000000000p-1,
      0x1.c800000000000p-1, 0x1.b800000000000p-1, 0x1.b000000000000p-1, 0x1.a800000000000p-1,
      0x1.9800000000000p-1, 0x1.9000000000000p-1, 0x1.8800000000000p-1, 0x1.8000000000000p-1,
      0x1.7800000000000p-1, 0x1.7000000000000p-1, 0x1.6800000000000p-1, 0x1.6000000000000p-1,
  };
  alignas(64) static constexpr double highs[] = {
      -0x1.2e8e2bae12000p-2, -0x1.1675cababa000p-2, -0x1.fb9186d5e4000p-3, -0x1.c8ff7c79aa000p-3,
      -0x1.9525a9cf46000p-3, -0x1.9525a9cf46000p-3, -0x1.5ff3070a7a000p-3, -0x1.29552f8200000p-3,
      -0x1.e27076e2b0000p-4, -0x1.e27076e2b0000p-4, -0x1.6f0d28ae58000p-4, -0x1.6f0d28ae58000p-4,
      -0x1.f0a30c0118000p-5, -0x1.f829b0e780000p-6, -0x1.f829b0e780000p-6, -0x0.0p+0,
      -0x0.0p+0, 0x1.0415d89e78000p-5, 0x1.08598b59e4000p-4, 0x1.4d3115d208000p-4,
      0x1.da72763844000p-4, 0x1.365fcb015a000p-3, 0x1.5bf406b544000p-3, 0x1.823c16551a000p-3,
      0x1.d1037f2656000p-3, 0x1.f991c6cb3c000p-3, 0x1.1178e8227e000p-2, 0x1.269621134e000p-2,
      0x1.3c25277333000p-2, 0x1.522ae0738a000p-2, 0x1.68ac83e9c7000p-2, 0x1.7fafa3bd81000p-2,
  };
  alignas(64) static constexpr double lows[] = {
      0x1.67b1e99b72bd8p-45, -0x1.8380e731f55c4p-44, 0x1.d572aab993c87p-47, 0x1.7794f689f8434p-45,
      0x1.297137d9f158fp-44, 0x1.297137d9f158fp-44, 0x1.8586f183bebf2p-44, 0x1.5b967f4471dfcp-44,
      0x1.a342c2af0003cp-45, 0x1.a342c2af0003cp-45, 0x1.4b4641b664613p-44, 0x1.4b4641b664613p-44,
      0x1.d599e83368e91p-45, -0x1.980267c7e09e4p-45, -0x1.980267c7e09e4p-45, 0x0.0p+0,
      0x0.0p+0, -0x1.dddc7f461c516p-44, -0x1.7e5dd7009902cp-46, -0x1.53a2582f4e1efp-48,
      0x1.a89401fa71733p-46, -0x1.fd3a0afb9691bp-44, -0x1.27023eb68981cp-46, 0x1.e0ddb9a631e83p-46,
      -0x1.84a7e75b6f6e4p-47, -0x1.90d04cd7cc834p-44, 0x1.1ef78ce2d07f2p-44, -0x1.1b61f10522625p-44,
      0x1.83b54b606bd5cp-46, 0x1.ebe708164c759p-45, -0x1.7af966c548a30p-44, 0x1.46fb79bf6d4cbp-44,
  };
  alignas(64) static constexpr double tail[] = {
      0x1.5555555555555p-2, -0x1.fffffffffffe2p-3, 0x1.999999999999dp-3, -0x1.55555555da9efp-3,
      0x1.24924924da0dbp-3, -0x1.ffffebea36291p-4, 0x1.c71c62abe2a11p-4, -0x1.9a290f1dac493p-4,
      0x1.74d850cae607ap-4,
  };
};
#endif
