import { Schema } from "effect"

/** Something wrong with a package, and where it is: a file, or a path into the manifest. */
export const Fault = Schema.Struct({ place: Schema.String, problem: Schema.String })
/** Something wrong with a package, and where it is. */
export type Fault = typeof Fault.Type

/** A fault as one line of text. */
export const describeFault = ({ place, problem }: Fault) => `${place}: ${problem}`

/** The package cannot be installed. Nothing was changed. */
export class PackageRefused extends Schema.TaggedError<PackageRefused>()("PackageRefused", {
  faults: Schema.Array(Fault),
}) {
  /** @internal */
  static at(place: string, problem: string) {
    return new PackageRefused({ faults: [{ place, problem }] })
  }

  override get message() {
    const lines = this.faults.map(describeFault)
    return lines.length === 1
      ? `The plugin was refused: ${lines.join()}`
      : `The plugin was refused for ${lines.length} faults:${lines.map((line) => `\n  - ${line}`).join("")}`
  }
}

/** No installed plugin has this id, or the plugin has no such job. */
export class PluginNotFound extends Schema.TaggedError<PluginNotFound>()("PluginNotFound", {
  plugin: Schema.String,
  job: Schema.optional(Schema.String),
  known: Schema.Array(Schema.String),
}) {
  override get message() {
    const known = this.known.join(", ") || "none"
    return this.job === undefined
      ? `No plugin "${this.plugin}" is installed. Installed plugins: ${known}.`
      : `The plugin "${this.plugin}" has no job "${this.job}". Its jobs: ${known}.`
  }
}

/** A job cannot be run by hand while its plugin is disabled. */
export class PluginInactive extends Schema.TaggedError<PluginInactive>()("PluginInactive", { plugin: Schema.String }) {
  override get message() {
    return `The plugin "${this.plugin}" is disabled. Enable it with: cronqueue plugins enable ${this.plugin}`
  }
}

/** The job behind a run ended before the plugin's code was called. */
export class RunNotStarted extends Schema.TaggedError<RunNotStarted>()("RunNotStarted", {
  id: Schema.Int,
  reason: Schema.String,
}) {
  override get message() {
    return `Run ${this.id} never started (${this.reason}). See: cronqueue why ${this.id}`
  }
}
