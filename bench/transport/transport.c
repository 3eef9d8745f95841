/* transport.c: opens a contender's transport, and stands in for the peers that were not built. */
#include "transport.h"

#include "config.h"

struct plan plan;
const struct transport *transport;

bool transport_open(const struct contender *contender, struct plan wanted, struct outcome *outcome)
{
	plan = wanted;
	plan.channels = wanted.channels ? wanted.channels : 1;
	plan.variant = contender->variant;
	transport = contender->driver;
	outcome->skipped = transport->open ? transport->open() : "not installed at build time";
	return !outcome->skipped;
}

#if !HAVE_ZEROMQ
const struct transport zeromq_transport = {0};
#endif

#if !HAVE_AERON
const struct transport aeron_transport = {0};
#endif

#if !HAVE_ICEORYX
const struct transport iceoryx_transport = {0};
#endif
