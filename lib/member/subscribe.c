/* subscribe.c: choosing which channels to hear. */
#include "member/member.h"

int nudge_subscribe(struct nudge_member *me, const char *channel, uint32_t flags, uint64_t *since)
{
	struct key key;
	int error = member_check(me);

	if (!error)
		error = key_parse_subscription(channel, flags, &key);
	if (error)
		return error;
	return nu_subscriptions_add(&me->reader.subscriptions, &me->seat, &key, since);
}

int nudge_unsubscribe(struct nudge_member *me, const char *channel, uint32_t flags)
{
	struct key key;
	int error = member_check(me);

	if (!error)
		error = key_parse_subscription(channel, flags, &key);
	if (error)
		return error;
	return nu_subscriptions_remove(&me->reader.subscriptions, &me->seat, &key);
}
