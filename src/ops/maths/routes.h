#pragma once

// What a file in functions/ builds on. The function NAME defines these there, each with as many
// arguments as its row in the table says:
//
//   SbEdge sb_NAME_edge(sb_u64)
//     The results that need no arithmetic, on the bits of a float64. 1 must be usable by the
//     double-double route, which a vector loop gives it in the place of an edge.
//   SbQuick sb_NAME_quick(float)
//     The first try for float32 and the 16-bit types. Any argument may come, NaN too.
//   SbScaled sb_NAME_double_double(double)
//     The first try for float64 and the second for the rest, within SB_DD_ERROR. No edge comes.
//   SbWide sb_NAME_multiword(sb_u64)
//     The last resort, and the only route without float64, within 2^-200. No edge comes.
//
// The quick and double-double routes do not branch, so that compilers vectorise them. A function
// may also specialise `pairs::Route` for a faster first try on vector units.

#include "ops/maths/quick.h"
#include "ops/maths/scaled.h"

#ifdef SAMEBITS_ISA
// Only quoted includes become part of a device kernel's text.
#include <ops/maths/pairs_simd.hpp>
#endif
