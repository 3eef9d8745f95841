// echo.cc: libnudge from C++. Prints a message that has been through a bus.
#include <nudge.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

static int must(int result)
{
	if (result < 0)
		throw std::runtime_error(nudge_strerror(result));
	return result;
}

int main()
{
	nudge_bus *bus;
	must(nudge_bus_create(nullptr, &bus));
	std::unique_ptr<nudge_bus, decltype(&nudge_bus_close)> closer(bus, nudge_bus_close);

	nudge_member *me;
	must(nudge_join(bus, nullptr, &me));
	std::unique_ptr<nudge_member, decltype(&nudge_leave)> leaver(me, nudge_leave);

	const std::string text = "hello from C++";
	nudge_message message{};
	must(nudge_subscribe(me, "echo", 0, nullptr));
	must(nudge_publish(me, "echo", text.data(), text.size()));
	must(nudge_receive(me, &message));
	std::cout << std::string(static_cast<const char *>(message.data), message.size) << '\n';
}
