# A user's project, which tests/ship/release builds outside the checkout.
project('consumer', 'c')
executable('prefork', 'prefork.c', dependencies: dependency('nudge'), install: true)
