/* memory.c: anonymous shared mappings. */
#include "memory.h"

#include <sys/mman.h>

#include "expect.h"

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);

	EXPECT(memory != MAP_FAILED);
	return memory;
}
