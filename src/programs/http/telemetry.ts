import { Config, ConfigProvider, Effect, Layer } from "effect"
import { FetchHttpClient } from "effect/http"
import { Otlp, OtlpSerialization } from "effect/observability"

// The standard's defaults. Without them, an endpoint alone would export nothing.
const defaults = ConfigProvider.layerAdd(
  ConfigProvider.fromUnknown({
    OTEL_SERVICE_NAME: "cronqueue",
    OTEL_TRACES_EXPORTER: "otlp",
    OTEL_METRICS_EXPORTER: "otlp",
    OTEL_LOGS_EXPORTER: "otlp",
  }),
)

const protocol = Config.Literals(["http/protobuf", "http/json"], "OTEL_EXPORTER_OTLP_PROTOCOL").pipe(
  Config.withDefault("http/protobuf"),
)

const endpoints = Config.all(
  ["", "TRACES_", "METRICS_", "LOGS_"].map((signal) =>
    Config.String(`OTEL_EXPORTER_OTLP_${signal}ENDPOINT`).pipe(Config.withDefault("")),
  ),
)

/** OpenTelemetry for a library host. The binary provides it by itself. */
export const Telemetry = {
  /** Exports spans, metrics and logs by OTLP over HTTP, as the standard `OTEL_*` variables say. With no endpoint set, it does nothing. */
  layer: Layer.unwrap(
    Effect.gen(function* () {
      if ((yield* endpoints).every((endpoint) => endpoint === "")) return Layer.empty
      const format = (yield* protocol) === "http/json" ? OtlpSerialization.layerJson : OtlpSerialization.layerProtobuf
      return Layer.provide(Otlp.layerFromConfig(), [format, FetchHttpClient.layer, defaults])
    }),
  ),
}
