/*
 * atomics.h: C11 atomics, spelt so that the order fits on the line.
 * A tag such as [sleep] marks every half of one ordering; docs/protocol.md argues each.
 */
#ifndef NUDGE_OS_ATOMICS_H
#define NUDGE_OS_ATOMICS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "a lock inside an atomic is not shared by processes");

typedef _Atomic uint32_t shared32;
typedef _Atomic uint64_t shared64;

#define LOAD(word, order) atomic_load_explicit(&(word), memory_order_##order)
#define STORE(word, value, order) atomic_store_explicit(&(word), value, memory_order_##order)
#define EXCHANGE(word, value, order) atomic_exchange_explicit(&(word), value, memory_order_##order)
#define FETCH_OR(word, bits, order) atomic_fetch_or_explicit(&(word), bits, memory_order_##order)
#define FETCH_AND(word, bits, order) atomic_fetch_and_explicit(&(word), bits, memory_order_##order)
#define FETCH_ADD(word, n, order) atomic_fetch_add_explicit(&(word), n, memory_order_##order)
/* On failure @seen gets the word's value, read in the same order. */
#define CAS(word, seen, value, order)                                                              \
	atomic_compare_exchange_strong_explicit(&(word), &(seen), value, memory_order_##order,     \
	                                        memory_order_##order)

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#ifdef __has_feature
#if __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1
#endif
#endif

/*
 * RACY_BEGIN and RACY_END enclose plain reads of memory that may be rewritten meanwhile. Such
 * bytes are bounds-checked as garbage, and believed only after a later test shows them stable.
 * HANDOFF_FROM and HANDOFF_TO show ThreadSanitizer an ordering that liburcu makes.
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
#define HANDOFF_FROM(address) ((void)0)
#define HANDOFF_TO(address) ((void)0)
#define FENCE(order) atomic_thread_fence(memory_order_##order)
#endif

/* FENCE(seq_cst), which some compilers make an mfence: twice the cost of a whole send. */
static inline void full_fence(void)
{
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
	__asm__ volatile("lock; orl $0, -4(%%rsp)" ::: "memory", "cc");
#else
	FENCE(seq_cst);
#endif
}

/* Asks for a line that is about to be written. Compilers leave x86's instruction for it unused. */
static inline void prefetch_for_write(const void *address)
{
#ifdef __x86_64__
	__asm__("prefetchw (%0)" ::"r"(address));
#else
	__builtin_prefetch(address, 1);
#endif
}

/* Reads a field of racy memory exactly once, so that the value checked is the value used. */
#define READ_ONCE(field) (*(const volatile __typeof__(field) *)&(field))

/* Sets @word to at least @value, in seq_cst order. A late caller does no harm. */
static inline void raise_to(shared64 *word, uint64_t value)
{
	uint64_t seen = LOAD(*word, seq_cst);

	while (seen < value && !CAS(*word, seen, value, seq_cst))
		continue;
}

#endif
