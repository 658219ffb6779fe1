"""The keeper: process 1 inside bubblewrap, which starts each command and opens files for it.

Mounts can close only what exists, and come off when a file is saved by rename. So a seccomp filter hands
each system call that names a path to the keeper, which tests the path against the fences and makes the
call itself. It never lets the command's own call go on, since another thread could have changed the path.

This package runs under `python -I -S`, and imports only itself and the standard library.
"""
