#!/bin/sh
# Lays out the whole of the container image in the folder $1. It needs build/cronqueue, and Debian's tini,
# tesseract-ocr, tesseract-ocr-hun, poppler-utils and fonts-dejavu-core.
set -eu
image="$1"

install -D build/cronqueue "$image/usr/local/bin/cronqueue"
install -D "$(command -v tini-static)" "$image/usr/local/bin/tini"
# Not in /usr/local/bin, which people copy into images of their own.
install -D --target-directory "$image/usr/bin" /usr/bin/tesseract /usr/bin/pdftoppm
for program in build/cronqueue /usr/bin/tesseract /usr/bin/pdftoppm; do
  for library in $(ldd "$program" | grep -o '/[^ ]*'); do install -D "$library" "$image$library"; done
done

# Tesseract's languages, and the fonts with which a PDF that carries none is drawn.
cp --parents --dereference /usr/share/tesseract-ocr/*/tessdata/eng.traineddata \
  /usr/share/tesseract-ocr/*/tessdata/hun.traineddata /usr/share/tesseract-ocr/*/tessdata/osd.traineddata \
  /etc/fonts/fonts.conf /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf \
  /usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf "$image"

install -d "$image/app" "$image/etc"
install -d -m 1777 "$image/tmp"
echo 'cronqueue:x:65532:65532::/data:/sbin/nologin' >"$image/etc/passwd"
echo 'cronqueue:x:65532:' >"$image/etc/group"
echo 'hosts: files dns' >"$image/etc/nsswitch.conf"
