// An upload whose bytes travel as the kernel's parameters, so that the host need not wait.

#include "device/store_words.h"

SB_KERNEL store_words(SB_PARAMS SbStoredWords params, SB_GLOBAL sb_u8* buffer) {
  for (sb_i64 i = sb_thread(); i < params.bytes; i += SB_GROUP_SIZE)
    buffer[params.first_byte + i] = (sb_u8)(params.words[i / 8] >> (i % 8 * 8));
}
