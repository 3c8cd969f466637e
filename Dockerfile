ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends \
  fonts-dejavu-core poppler-utils tesseract-ocr tesseract-ocr-hun tini
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build:binary && sh scripts/image-files.sh /image

FROM scratch
COPY --from=build /image /
# An empty folder that the user owns. With no shell, only COPY can make one.
COPY --from=build --chown=65532:65532 /image/app /data
USER 65532:65532
WORKDIR /app
ENV PATH=/usr/local/bin:/usr/bin CRONQUEUE_HOST=0.0.0.0 CRONQUEUE_DATA_DIR=/data
EXPOSE 4280
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["cronqueue", "health"]
# tini passes signals on, and reaps the processes that commands leave behind, which Node cannot.
ENTRYPOINT ["tini", "-s", "--", "cronqueue"]
CMD ["serve"]
