/* plugins.c: a host that unloads the plug-in through which it used the library. */
#include "support/api.h"

/* The arguments of plugin/host.c. */
static const struct {
	const char *name;
} sequels[] = {{"thread"}, {"signal"}, {"fork"}, {"repeat"}};

static void run_host(const char *plugin)
{
	struct peer host;

	if (spawn(&host)) {
		ready(NULL);
		execl(PLUGIN_HOST, PLUGIN_HOST, plugin, sequels[row].name, (char *)NULL);
		FAIL("cannot run %s", PLUGIN_HOST);
	}
	await_exit(&host);
}

TEST(a_host_survives_unloading_a_plugin_that_links_the_shared_library, EACH(sequels))
{
	run_host(SHARED_PLUGIN);
}

TEST(a_host_survives_unloading_a_plugin_that_carries_the_library_inside, EACH(sequels))
{
	run_host(STATIC_PLUGIN);
}
