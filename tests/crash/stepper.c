/* SPDX-License-Identifier: MIT */
/* stepper.c: registers, breakpoints and system calls of a traced child, on x86-64. */
#include "stepper.h"

#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "support/expect.h"
#include "support/trace.h"
#include "support/units.h"

#define OPCODE_INT3 0xcc
#define OPCODE_SYSCALL "\x0f\x05"

/* One instruction, at which protect() points the child. */
void lone_system_call(void);
__asm__(".pushsection .text; lone_system_call: syscall; .popsection");

/* Its address ends a path. */
static __attribute__((noinline)) void call_returned(void)
{
	__asm__ volatile("");
}

void call_in_steps(void (*call)(void))
{
	__asm__ volatile("int3" ::: "memory");
	call();
	call_returned();
}

static struct user_regs_struct registers_of(pid_t child)
{
	struct user_regs_struct registers;

	EXPECT(ptrace(PTRACE_GETREGS, child, NULL, &registers) == 0);
	return registers;
}

static void set_registers(pid_t child, struct user_regs_struct registers)
{
	EXPECT(ptrace(PTRACE_SETREGS, child, NULL, &registers) == 0);
}

void run_to_call(pid_t child)
{
	EXPECT(trace_continue(child) == SIGTRAP);
}

static long peek(pid_t child, uintptr_t address)
{
	return ptrace(PTRACE_PEEKTEXT, child, (void *)address, NULL);
}

static void poke(pid_t child, uintptr_t address, long word)
{
	EXPECT(ptrace(PTRACE_POKETEXT, child, (void *)address, (void *)word) == 0);
}

/* Would the system call that @registers describe wait for another process? */
static bool would_sleep(const struct user_regs_struct *registers)
{
	int futex_command = (int)registers->rsi & FUTEX_CMD_MASK;

	switch (registers->rax) {
	case SYS_futex:
		return futex_command == FUTEX_WAIT || futex_command == FUTEX_WAIT_BITSET;
	case SYS_poll:
		return (int)registers->rdx != 0;
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
		return (int)registers->r10 != 0;
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_rt_sigtimedwait:
	case SYS_epoll_pwait2:
		return true;
	default:
		return false;
	}
}

/* Append a point, linked to the latest one at the same address. */
static struct point *add_point(struct path *path, uintptr_t address)
{
	/* A hash table: for each address that has come up, its latest point plus one. */
	static int latest[2 * MAX_POINTS];
	size_t at = address % COUNT(latest);

	EXPECT(path->length < MAX_POINTS);
	while (latest[at] && path->points[latest[at] - 1].address != address)
		at = (at + 1) % COUNT(latest);
	path->points[path->length] = (struct point){.address = address, .previous = latest[at] - 1};
	latest[at] = path->length + 1;
	return &path->points[path->length++];
}

/* The child is a fork of this process, so its code can be read here. */
static bool is_system_call(uintptr_t address)
{
	return memcmp((const void *)address, OPCODE_SYSCALL, 2) == 0;
}

/* Have @child call mprotect() on @segment, and then put its registers back. */
static void protect(pid_t child, void *segment, size_t size, int access)
{
	struct user_regs_struct saved = registers_of(child), call = saved;

	if (!segment)
		return;
	call.rip = (uintptr_t)lone_system_call;
	call.rax = SYS_mprotect;
	call.rdi = (uintptr_t)segment;
	call.rsi = size;
	call.rdx = access;
	set_registers(child, call);
	trace_step(child);
	EXPECT(registers_of(child).rax == 0);
	set_registers(child, saved);
}

/* Run one instruction, which takes many steps if it has a rep prefix. Return: false on a fault. */
static bool step_over(pid_t child, struct user_regs_struct *registers)
{
	uintptr_t address = registers->rip;

	do {
		if (trace_step(child) == SIGSEGV)
			return false;
		*registers = registers_of(child);
	} while (registers->rip == address);
	return true;
}

/* Return: where the segment is, after the system @call. */
static void *follow_segment(const struct user_regs_struct *call, uintptr_t returned, void *segment,
                            size_t size)
{
	if (call->rax == SYS_mmap && call->rsi == size && call->r10 & MAP_SHARED)
		return (void *)returned;
	return call->rax == SYS_munmap && call->rdi == (uintptr_t)segment ? NULL : segment;
}

/* The segment is kept out of the child's reach, so that each use of it shows as a fault. */
void rehearse(pid_t child, void *segment, size_t size, struct path *path, void (*settle)(void))
{
	struct user_regs_struct now = registers_of(child);
	bool system_call = false;

	protect(child, segment, size, PROT_NONE);
	for (path->length = 0;;) {
		struct user_regs_struct registers = now;
		struct point *point = add_point(path, registers.rip);

		point->follows_system_call = system_call;
		if (system_call)
			settle();
		system_call = is_system_call(point->address);
		bool last = point->address == (uintptr_t)call_returned ||
		            (system_call && would_sleep(&registers));

		point->visible = last || system_call || !step_over(child, &now);
		if (!point->visible)
			continue;
		protect(child, segment, size, PROT_READ | PROT_WRITE);
		if (last)
			return;
		EXPECT(step_over(child, &now));
		if (system_call)
			segment = follow_segment(&registers, now.rax, segment, size);
		protect(child, segment, size, PROT_NONE);
	}
}

static void run_to_address(pid_t child, uintptr_t address)
{
	long code = peek(child, address);
	struct user_regs_struct registers;

	poke(child, address, (code & ~0xffL) | OPCODE_INT3);
	EXPECT(trace_continue(child) == SIGTRAP);
	registers = registers_of(child);
	poke(child, address, code);
	registers.rip--;
	EXPECT(registers.rip == address);
	set_registers(child, registers);
}

void run_to_point(pid_t child, const struct path *path, int point, void (*settle)(void))
{
	for (int at = 0; at < point;) {
		int next = at + 1;

		while (next < point && !path->points[next].follows_system_call)
			next++;
		/* The furthest point whose address does not come up on the way to it. */
		while (path->points[next].previous >= at)
			next--;
		run_to_address(child, path->points[next].address);
		at = next;
		if (path->points[at].follows_system_call)
			settle();
	}
}
