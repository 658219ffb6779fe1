#!/bin/sh
echo 'Open a pull request.' >&2
exit 2
