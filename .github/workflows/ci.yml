# Every check is a step of .ci/run, so that it runs the same way on a developer's machine.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  # All steps, on the release whose compilers and linters the sources are kept clean for.
  debian:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --init # the tests leave orphans, which a container does not otherwise reap
    timeout-minutes: 90
    steps:
      # Without git, the checkout would be a bare tree, and .ci/run lists the sources through git.
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  # The other jobs run the tests, and then print figures from machines that we do not have.
  ubuntu:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run tests
      - if: ${{ !cancelled() }}
        run: |
          for scenario in storm roundtrip stream idle stalled trickle loop; do
            build-ci/gcc/bench/nudge-bench "$scenario"
          done

  macos:
    runs-on: macos-15
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: brew install bash meson pkgconf userspace-rcu xxhash utf8proc yajl openssl check libuv pytest
      - run: .ci/run tests
      - if: ${{ !cancelled() }}
        run: build-ci/native/bench/nudge-bench storm

  freebsd:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: vmactions/freebsd-vm@v1
        with:
          usesh: true
          copyback: false
          prepare: >-
            pkg install -y bash meson pkgconf python3 devel/py-pytest
            liburcu xxhash utf8proc yajl check libuv
          run: |
            .ci/run tests
            status=$?
            build-ci/native/bench/nudge-bench storm && exit $status
