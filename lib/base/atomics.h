/*
 * atomics.h: C11 atomics, spelt so that the memory order fits on the line.
 *
 * - relaxed: the access is indivisible, and orders nothing else.
 * - release, acquire: whoever acquires a released value sees all that was written before it.
 * - seq_cst: those two, and all such accesses also fall in one order. So if A writes x then reads
 *   y, and B writes y then reads x, at least one sees the other's write. Release and acquire alone
 *   do not give that, and most of the library rests on it.
 * - A fence gives such an order to the accesses on either side of it.
 *
 * An ordering always has two sides. Both carry the same tag in a comment, such as [sleep], so one
 * grep finds them. The header of the module that owns the words explains the tag, and
 * docs/protocol.md lists every one.
 */
#ifndef NUDGE_BASE_ATOMICS_H
#define NUDGE_BASE_ATOMICS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "a lock inside an atomic is not shared by processes");

typedef _Atomic uint32_t shared32;
typedef _Atomic uint64_t shared64;

#define LOAD(word, order) atomic_load_explicit(&(word), memory_order_##order)
#define STORE(word, value, order) atomic_store_explicit(&(word), value, memory_order_##order)
#define EXCHANGE(word, value, order) atomic_exchange_explicit(&(word), value, memory_order_##order)
#define FETCH_OR(word, bits, order) atomic_fetch_or_explicit(&(word), bits, memory_order_##order)
#define FETCH_AND(word, bits, order) atomic_fetch_and_explicit(&(word), bits, memory_order_##order)
#define FETCH_ADD(word, n, order) atomic_fetch_add_explicit(&(word), n, memory_order_##order)

/*
 * Compare and swap: if @word is @seen, sets it to @value and is true. Otherwise copies @word to
 * @seen and is false. @order serves for both outcomes, so it cannot be release or acq_rel.
 */
#define CAS(word, seen, value, order)                                                              \
	atomic_compare_exchange_strong_explicit(&(word), &(seen), value, memory_order_##order,     \
	                                        memory_order_##order)

/* Keeps this thread's accesses in order as its own signal handlers see them. It costs nothing. */
#define SIGNAL_FENCE() atomic_signal_fence(memory_order_seq_cst)

#ifdef __has_feature
#if __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1
#endif
#endif

/*
 * RACY_* and HANDOFF_* tell ThreadSanitizer what it cannot work out, and are nothing in any other
 * build. FENCE is a real fence in every build.
 *
 * RACY_BEGIN and RACY_END enclose plain reads of memory that may be rewritten meanwhile. Such bytes
 * are bounds-checked as if they were garbage, and believed only after a later test shows that they
 * were stable. HANDOFF_FROM and HANDOFF_TO order nothing themselves: they mark the release and the
 * acquire of an ordering that liburcu makes.
 */
#ifdef __SANITIZE_THREAD__
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
void __tsan_acquire(void *address);
void __tsan_release(void *address);
#define RACY_BEGIN() AnnotateIgnoreReadsBegin(__FILE__, __LINE__)
#define RACY_END() AnnotateIgnoreReadsEnd(__FILE__, __LINE__)
#define HANDOFF_FROM(address) __tsan_release(address)
#define HANDOFF_TO(address) __tsan_acquire(address)
#define FENCE(order) __sync_synchronize()
#else
#define RACY_BEGIN() ((void)0)
#define RACY_END() ((void)0)
#define HANDOFF_FROM(address) ((void)(address))
#define HANDOFF_TO(address) ((void)(address))
#define FENCE(order) atomic_thread_fence(memory_order_##order)
#endif

/* Reads a field of racy memory exactly once, so that the value checked is the value used. */
#define READ_ONCE(field) (*(const volatile __typeof__(field) *)&(field))

/*
 * Sets @word to @value unless it is that high already, in seq_cst order. A word that is changed
 * only in this way never goes back, however long one of its writers was stopped.
 */
static inline void raise_to(shared64 *word, uint64_t value)
{
	uint64_t seen = LOAD(*word, seq_cst);

	while (seen < value && !CAS(*word, seen, value, seq_cst))
		continue;
}

#endif
