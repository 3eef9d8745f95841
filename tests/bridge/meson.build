# tests/ctl uses these three too.
tools_python = find_program('/usr/bin/python3', 'python3', required: false)
tools_peer = executable('peer', 'peer.c', dependencies: nudge_dep)
tools_env = {
  'NUDGECTL': nudgectl.full_path(),
  'NUDGE_PEER': tools_peer.full_path(),
  'PYTHONPATH': meson.current_source_dir(),
  'PYTHONDONTWRITEBYTECODE': '1',
}

