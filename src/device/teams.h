#pragma once

// How the members of a team combine what they hold. Every thread of the work-group must call these
// together, and `room` has `count` words for each.

#include "device/rows.h"

#ifdef SB_DEVICE
SB_FUNCTION sb_i32 sb_thread_of(SbTeamMember self, sb_i32 member) {
  return sb_thread() + (member - self.member) * self.spacing;
}

SB_FUNCTION int sb_is_last(SbTeamMember self) { return self.member == self.members - 1; }

/// One step of Sklansky's scan, for gaps of 1, 2, 4 and so on below `members`. Replaces `words` by
/// another member's, and returns whether those are to be merged in. In the end each member has its
/// own and all earlier ones', so the last has the whole team's.
SB_FUNCTION int sb_fetch_earlier(SbTeamMember self, sb_i32 gap, sb_u64* words, sb_i32 count,
                                 SB_LOCAL sb_u64* room) {
  sb_shuffle(words, count, sb_thread_of(self, (self.member & -2 * gap) + gap - 1),
             2 * gap * self.spacing, room);
  return (self.member & gap) != 0;
}

/// Replaces `words` by those of a member.
SB_FUNCTION void sb_fetch_from(SbTeamMember self, sb_i32 member, sb_u64* words, sb_i32 count,
                               SB_LOCAL sb_u64* room) {
  sb_shuffle(words, count, sb_thread_of(self, member), self.members * self.spacing, room);
}
#endif
