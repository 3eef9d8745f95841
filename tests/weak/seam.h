/*
 * seam.h: turns C11's atomics and memcpy() into sites. The compiler puts it in front of each
 * source of lib/ and each scenario, so lib/ itself needs no change.
 */
#ifndef WEAK_SEAM_H
#define WEAK_SEAM_H

#include <stdatomic.h>
#include <string.h>

#include "access.h"

#define SITE(op, text, order_)                                                                     \
	({                                                                                         \
		static struct site site_ = {.file = __FILE__,                                      \
		                            .line = __LINE__,                                      \
		                            .function = __func__,                                  \
		                            .operation = (op),                                     \
		                            .word = (text),                                        \
		                            .order = (order_)};                                    \
		&site_;                                                                            \
	})

/* The comma drops _Atomic from the type, and the braces let the value go unused. */
#define SITE_ACCESS(op, word, operand, order)                                                      \
	({                                                                                         \
		(__typeof__((void)0, *(word)))site_access(SITE(op, #word, order), word,            \
		                                          sizeof *(word), (uint64_t)(operand));    \
	})

#undef atomic_load_explicit
#undef atomic_store_explicit
#undef atomic_exchange_explicit
#undef atomic_fetch_or_explicit
#undef atomic_fetch_and_explicit
#undef atomic_fetch_add_explicit
#undef atomic_compare_exchange_strong_explicit
#undef atomic_thread_fence

#define atomic_load_explicit(word, order) SITE_ACCESS(OP_LOAD, word, 0, order)
#define atomic_store_explicit(word, value, order) SITE_ACCESS(OP_STORE, word, value, order)
#define atomic_exchange_explicit(word, value, order) SITE_ACCESS(OP_EXCHANGE, word, value, order)
#define atomic_fetch_or_explicit(word, bits, order) SITE_ACCESS(OP_OR, word, bits, order)
#define atomic_fetch_and_explicit(word, bits, order) SITE_ACCESS(OP_AND, word, bits, order)
#define atomic_fetch_add_explicit(word, n, order) SITE_ACCESS(OP_ADD, word, n, order)
#define atomic_compare_exchange_strong_explicit(word, seen, value, order, same_order)              \
	site_cas(SITE(OP_CAS, #word, order), word, sizeof *(word), seen, (uint64_t)(value))
#define atomic_thread_fence(order) site_fence(SITE(OP_FENCE, "", order))

/* These would go round the checker. Give one a site before lib/ uses it. */
#undef atomic_fetch_sub_explicit
#undef atomic_fetch_xor_explicit
#undef atomic_compare_exchange_weak_explicit
#pragma GCC poison atomic_fetch_sub_explicit atomic_fetch_xor_explicit
#pragma GCC poison atomic_compare_exchange_weak_explicit

#define memcpy(to, from, size)                                                                     \
	site_copy(SITE(OP_LOAD, #from, __ATOMIC_RELAXED), SITE(OP_STORE, #to, __ATOMIC_RELAXED),   \
	          to, from, size)

#include "os/cpu.h"

/* It may be assembly. As a macro it also gives each caller a site of its own. */
#define cpu_fence() FENCE(seq_cst)

#endif
