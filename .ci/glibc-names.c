/*
 * glibc-names.c: the private names of glibc that Debian's liburcu, Check and YAJL call, so that
 * those binaries run on musl. libnudge and its tests are compiled for musl, and use none of these.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RETURN_WITH_ARGUMENTS(call)                                                                \
	va_list arguments;                                                                         \
	va_start(arguments, format);                                                               \
	int length = call;                                                                         \
	va_end(arguments);                                                                         \
	return length

int __vfprintf_chk(FILE *file, int flag, const char *format, va_list arguments)
{
	return vfprintf(file, format, arguments);
}

int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *format,
                    va_list arguments)
{
	return vsnprintf(to, size, format, arguments);
}

int __printf_chk(int flag, const char *format, ...)
{
	RETURN_WITH_ARGUMENTS(vprintf(format, arguments));
}

int __fprintf_chk(FILE *file, int flag, const char *format, ...)
{
	RETURN_WITH_ARGUMENTS(vfprintf(file, format, arguments));
}

int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, ...)
{
	RETURN_WITH_ARGUMENTS(vsnprintf(to, size, format, arguments));
}

int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...)
{
	RETURN_WITH_ARGUMENTS(vsnprintf(to, room, format, arguments));
}

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room)
{
	return memcpy(to, from, size);
}

void __longjmp_chk(jmp_buf place, int value)
{
	longjmp(place, value);
}

/* These would unlock a mutex of Check's if a thread were cancelled while it reports. */
void __pthread_register_cancel(void *cleanup)
{
}

void __pthread_unregister_cancel(void *cleanup)
{
}

void __pthread_unwind_next(void *cleanup)
{
	abort();
}
