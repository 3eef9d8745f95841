/* send.c: the command send, which sends reasons without joining the bus. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/named_bus.h"
#include "common/number.h"
#include "output.h"
#include "session.h"

enum {
	LAST_REASON = 55, /* those above are the library's own */
};

static int check_sent(const struct request *request, int error)
{
	if (error == -EPERM || error == -EXDEV)
		return complain(EXIT_FAILURE,
		                "the reasons are set, but a member could not be woken: %s; "
		                "run as its user and in its pid namespace",
		                nudge_strerror(error));
	return error < 0 ? bus_failure("send on", request->path, error) : EXIT_SUCCESS;
}

/* Send to the member that has the first operand as its id, or else to all that have that name. */
static int send_to(const struct request *request, struct nudge_bus *bus, uint64_t reasons)
{
	const char *target = request->operands[0];
	struct member_row *rows;
	int count = list_members(bus, &rows), reached = 0, status = EXIT_SUCCESS;
	bool by_id = false;
	nudge_id id;

	if (parse_decimal(target, &id))
		for (int i = 0; i < count; i++)
			by_id = by_id || rows[i].id == id;
	for (int i = 0; i < count; i++) {
		bool meant = by_id ? rows[i].id == id : strcmp(rows[i].info.name, target) == 0;
		int error =
			meant && rows[i].info.alive ? nudge_send(bus, rows[i].id, reasons) : -ESRCH;

		if (error != -ESRCH) {
			reached++;
			status |= check_sent(request, error);
		}
	}
	free(rows);
	if (reached == 0)
		return complain(EXIT_FAILURE,
		                "no living member has the id or name '%s'; see nudgectl members",
		                target);
	return status;
}

int run_send(const struct request *request)
{
	bool to_all = request->given[OPT_ALL];
	uint64_t reasons = 0, bit;

	for (int i = to_all ? 0 : 1; i < request->operand_count; i++) {
		if (!parse_decimal(request->operands[i], &bit) || bit > LAST_REASON)
			return complain(EXIT_USAGE, "a reason is a number from 0 to %d, not '%s'",
			                LAST_REASON, request->operands[i]);
		reasons |= NUDGE_REASON(bit);
	}
	if (!reasons || !*request->operands[0])
		return complain(EXIT_USAGE, "send needs a member, or --all, and then a reason");

	struct nudge_bus *bus = session_open(request->path);
	if (!bus)
		return EXIT_FAILURE;
	return to_all ? check_sent(request, nudge_broadcast(bus, reasons))
	              : send_to(request, bus, reasons);
}
