/* doorbells.c: making, copying and closing a bus's doorbells. */
#include "bus/doorbells.h"

#include <errno.h>
#include <stdlib.h>

#include "os/files.h"

static int allocate(struct doorbells *doorbells, enum doorbell_kind kind, uint32_t count)
{
	if (kind == DOORBELLS_NONE)
		return 0;
	struct doorbell *of_slot = calloc(count, sizeof *of_slot);

	if (!of_slot)
		return -ENOMEM;
	*doorbells = (struct doorbells){kind, count, of_slot};
	return 0;
}

static int make_one(struct doorbell *bell, enum doorbell_kind kind)
{
	int ends[2];

	if (kind == DOORBELLS_EVENTFD)
		return nu_fd_adopt(&bell->read, nu_files_make_eventfd());
	int error = nu_files_make_pipe(ends);

	if (error)
		return error;
	error = nu_fd_adopt(&bell->read, ends[0]);
	int second_error = nu_fd_adopt(&bell->write, ends[1]);

	return error ? error : second_error;
}

int nu_doorbells_make(struct doorbells *doorbells, enum doorbell_kind kind, uint32_t count)
{
	int error = allocate(doorbells, kind, count);

	for (uint32_t i = 0; !error && i < doorbells->count; i++)
		error = make_one(&doorbells->of_slot[i], kind);
	return error;
}

static int copy_one(struct doorbell *bell, const struct doorbell *origin)
{
	int error = nu_fd_copy(&bell->read, origin->read);

	return error || !fd_exists(origin->write) ? error : nu_fd_copy(&bell->write, origin->write);
}

int nu_doorbells_copy(struct doorbells *doorbells, const struct doorbells *origin)
{
	int error = allocate(doorbells, origin->kind, origin->count);

	for (uint32_t i = 0; !error && i < doorbells->count; i++)
		error = copy_one(&doorbells->of_slot[i], &origin->of_slot[i]);
	return error;
}

void nu_doorbells_close(struct doorbells *doorbells)
{
	for (uint32_t i = 0; i < doorbells->count; i++) {
		nu_fd_close(&doorbells->of_slot[i].read);
		nu_fd_close(&doorbells->of_slot[i].write);
	}
	free(doorbells->of_slot);
}
