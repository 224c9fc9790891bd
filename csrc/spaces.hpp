// From a state vector to its row: by position in a box, or through a hashed index of exact keys.
#pragma once

#include "platform.hpp"

namespace tabrl {

enum Miss : Int { NO_ROOM = -3, OUTSIDE, ABSENT };

// A slot of the index holds a row plus 1 in the bits below `n_slots`, and some bits of the hash above them.
// Rows are in the order in which their states were met, so growing the index moves none.
struct Space {
  Int size;  // of a state vector
  const Int* low;
  const Int* shape;
  Int n_slots;  // a power of 2, or 0 for a box
  std::uint32_t* slots;
  std::int8_t* keys;
  Int width;     // the bytes of each number in a key
  Int capacity;  // the rows that each run has keys for
  Int room;      // and the most that it may use before Python grows something
  Int* used;
};

TABRL_INLINE Space space_of(Space space, Int run) {
  space.slots += run * space.n_slots;
  space.keys += run * space.capacity * space.size * space.width;
  space.used += run;
  return space;
}

TABRL_INLINE Int key_at(const Space& space, Int index) {
  if (space.width == 1) return space.keys[index];
  if (space.width == 2) return reinterpret_cast<const std::int16_t*>(space.keys)[index];
  if (space.width == 4) return reinterpret_cast<const std::int32_t*>(space.keys)[index];
  return reinterpret_cast<const Int*>(space.keys)[index];
}

TABRL_INLINE void set_key(const Space& space, Int index, Int number) {
  if (space.width == 1) space.keys[index] = std::int8_t(number);
  if (space.width == 2) reinterpret_cast<std::int16_t*>(space.keys)[index] = std::int16_t(number);
  if (space.width == 4) reinterpret_cast<std::int32_t*>(space.keys)[index] = std::int32_t(number);
  if (space.width == 8) reinterpret_cast<Int*>(space.keys)[index] = number;
}

TABRL_INLINE Bits stir(Bits hash, Int number) { return (std::rotl(hash, 29) ^ Bits(number)) * 0x9E3779B97F4A7C15; }
TABRL_INLINE Int finish_hash(Bits hash) { return Int(((hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93) >> 1); }

// What can be known without reading the table: the row in a box, or OUTSIDE; else the hash.
TABRL_INLINE Int address_in(const Space& space, const Int* state) {
  Bits address = 0;
  if (space.n_slots) {
    for (Int k = 0; k < space.size; ++k) address = stir(address, state[k]);
    return finish_hash(address);
  }
  bool inside = true;
  for (Int k = 0; k < space.size; ++k) {
    const Bits position = Bits(state[k]) - Bits(space.low[k]);
    inside &= position < Bits(space.shape[k]);
    address = address * Bits(space.shape[k]) + position;
  }
  return inside ? Int(address) : OUTSIDE;
}

TABRL_INLINE Int home_slot(const Space& space, Int hash) { return (hash >> 31) & (space.n_slots - 1); }
TABRL_INLINE Int tag_of(const Space& space, Int hash) { return (hash << 8) & 0xFFFFFFFF & -space.n_slots; }
TABRL_INLINE Int row_in(const Space& space, Int slot) { return (space.slots[slot] & (space.n_slots - 1)) - 1; }

// The first slot from `slot` that is empty or has the tag. An index is never full.
TABRL_INLINE Int probe(const Space& space, Int hash, Int slot) {
  const Int tag = tag_of(space, hash);
  while (space.slots[slot] && (space.slots[slot] & -space.n_slots) != tag) slot = (slot + 1) & (space.n_slots - 1);
  return slot;
}

// The slot that holds the state, or the empty one where it belongs.
TABRL_INLINE Int slot_of(const Space& space, Int hash, const Int* state) {
  for (Int slot = home_slot(space, hash);; slot = (slot + 1) & (space.n_slots - 1)) {
    slot = probe(space, hash, slot);
    const Int row = row_in(space, slot);
    if (row < 0) return slot;
    Int differences = 0;
    for (Int k = 0; k < space.size; ++k) differences |= key_at(space, row * space.size + k) ^ state[k];
    if (!differences) return slot;
  }
}

// Returns the new row, or NO_ROOM if the table or the width of its keys must grow first.
TABRL_INLINE Int insert(const Space& space, Int slot, Int hash, const Int* state) {
  const Int row = space.used[0];
  if (row >= space.room) return NO_ROOM;
  for (Int k = 0; k < space.size; ++k) {
    set_key(space, row * space.size + k, state[k]);
    if (key_at(space, row * space.size + k) != state[k]) return NO_ROOM;
  }
  space.slots[slot] = std::uint32_t(tag_of(space, hash) | (row + 1));
  space.used[0] = row + 1;
  return row;
}

constexpr Int AHEAD = 32;  // how many look-ups wait for memory at once

// Enters the keys from `first` to `last` in an index that does not hold them.
inline void index_keys(Space spaces, Int run, Int first, Int last) {
  const Space space = space_of(spaces, run);
  Int hashes[AHEAD];
  for (Int begin = first; begin < last; begin += AHEAD) {
    const Int count = last - begin < AHEAD ? last - begin : AHEAD;
    for (Int i = 0; i < count; ++i) {
      Bits hash = 0;
      for (Int k = 0; k < space.size; ++k) hash = stir(hash, key_at(space, (begin + i) * space.size + k));
      hashes[i] = finish_hash(hash);
      prefetch(space.slots + home_slot(space, hashes[i]));
    }
    for (Int i = 0; i < count; ++i) {
      Int slot = home_slot(space, hashes[i]);
      while (space.slots[slot]) slot = (slot + 1) & (space.n_slots - 1);
      space.slots[slot] = std::uint32_t(tag_of(space, hashes[i]) | (begin + i + 1));
    }
  }
}

// The row of each state, or ABSENT unless `adding`. Stops where there is no room, and returns how far it came.
inline Int find_rows(Space space, const Int* states, Int* rows, Int adding, Int first, Int last) {
  for (Int begin = first; begin < last; begin += AHEAD) {
    const Int end = last - begin < AHEAD ? last : begin + AHEAD;
    for (Int i = begin; i < end; ++i) {
      rows[i] = address_in(space, states + i * space.size);
      prefetch(space.slots + home_slot(space, rows[i]));
    }
    for (Int i = begin; i < end; ++i) {
      const Int hash = rows[i], slot = slot_of(space, hash, states + i * space.size);
      rows[i] = row_in(space, slot);
      if (adding && rows[i] < 0) rows[i] = insert(space, slot, hash, states + i * space.size);
      if (rows[i] == NO_ROOM) return i;
    }
  }
  return last;
}

}  // namespace tabrl
