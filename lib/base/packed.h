/*
 * packed.h: named fields of a packed word.
 *
 * What has to change in one atomic step has to lie in one word. The module that owns such a word
 * draws it, and declares its fields from the lowest up:
 *
 *	FIELD(CURSOR_STATE, 0, 2);
 *	FIELD(CURSOR_MOVED, FIELD_END(CURSOR_STATE), 1);
 */
#ifndef NUDGE_BASE_PACKED_H
#define NUDGE_BASE_PACKED_H

#include <stdint.h>

#define FIELD(name, shift, bits)                                                                   \
	enum {                                                                                     \
		name##_SHIFT = (shift),                                                            \
		name##_BITS = (bits)                                                               \
	}

/* The number of the first bit above the field. */
#define FIELD_END(name) (name##_SHIFT + name##_BITS)

/* The largest value that the field holds, and its bits where they lie in the word. */
#define FIELD_MAX(name) (UINT64_MAX >> (64 - name##_BITS))
#define FIELD_MASK(name) (FIELD_MAX(name) << name##_SHIFT)

#define FIELD_GET(word, name) ((uint64_t)(word) >> name##_SHIFT & FIELD_MAX(name))

/* A word that has only this field. @value must fit, unless the field is the highest. */
#define FIELD_PUT(value, name) ((uint64_t)(value) << name##_SHIFT)

/* @word, with @value in place of what the field had. */
#define FIELD_SET(word, name, value) (((word) & ~FIELD_MASK(name)) | FIELD_PUT(value, name))

#endif
