#pragma once

#include "numeric/dialect.h"

/// With the other fields and one address, they fit CUDA's 4 KiB of arguments.
#define SB_STORED_WORDS 500

typedef struct {
  sb_i64 first_byte, bytes;
  sb_u64 words[SB_STORED_WORDS];
} SbStoredWords;
