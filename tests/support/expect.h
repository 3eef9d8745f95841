/*
 * expect.h: assertions and skips that any process or thread of a test may use.
 *
 * An assertion that holds makes no system call. Check's own write to a file each time, which the
 * tests of cost would count.
 */
#ifndef SUPPORT_EXPECT_H
#define SUPPORT_EXPECT_H

#include <string.h>

#include <nudge.h>

enum outcome {
	PASSED,
	FAILED,
	SKIPPED
};

/*
 * A failure or a skip is printed, and its process exits with the status by which Meson knows it.
 * After this call it goes to @report instead, which must not return.
 */
void report_outcomes_to(void (*report)(enum outcome outcome, const char *text));

_Noreturn void skip(const char *reason);
_Noreturn void failed(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#define FAIL(...) failed(__FILE__, __LINE__, __VA_ARGS__)
#define EXPECT(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define EXPECT_THAT(left, op, right)                                                               \
	do {                                                                                       \
		long long left_ = (long long)(left), right_ = (long long)(right);                  \
		if (!(left_ op right_))                                                            \
			FAIL("%s %s %s, but they are %lld and %lld", #left, #op, #right, left_,    \
			     right_);                                                              \
	} while (0)
#define EXPECT_EQ(actual, expected) EXPECT_THAT(actual, ==, expected)
#define OK(call) EXPECT_THAT(call, ==, 0)
#define EXPECT_TEXT(actual, expected)                                                              \
	(strcmp(actual, expected) == 0                                                             \
	         ? (void)0                                                                         \
	         : FAIL("%s is \"%s\", not \"%s\"", #actual, actual, expected))

/* The result of a call to the library, which may be anything but an error. */
#define MUST(call) unless_error(__FILE__, __LINE__, #call, call)

static inline int unless_error(const char *file, int line, const char *call, int result)
{
	if (result < 0)
		failed(file, line, "%s: %s (%d)", call, nudge_strerror(result), result);
	return result;
}

#endif
