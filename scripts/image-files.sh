#!/bin/sh
# Lays out the whole of the container image in the folder $1. It needs build/cronqueue and Debian's tini.
set -eu
image="$1"

install -D build/cronqueue "$image/usr/local/bin/cronqueue"
install -D "$(command -v tini-static)" "$image/usr/local/bin/tini"
for library in $(ldd build/cronqueue | grep -o '/[^ ]*'); do install -D "$library" "$image$library"; done

install -d "$image/app" "$image/etc"
install -d -m 1777 "$image/tmp"
echo 'cronqueue:x:65532:65532::/data:/sbin/nologin' >"$image/etc/passwd"
echo 'cronqueue:x:65532:' >"$image/etc/group"
echo 'hosts: files dns' >"$image/etc/nsswitch.conf"
