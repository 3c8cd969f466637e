import { Data } from "effect"

/** Something wrong at one place in the file. A message never quotes a value that may be a secret. */
export interface Fault {
  readonly path: ReadonlyArray<PropertyKey>
  readonly message: string
}

/** cronqueue.yaml cannot be used. Each fault reads `file:line:column: key: what is wrong`. */
export class InvalidConfig extends Data.TaggedError("InvalidConfig")<{ readonly faults: ReadonlyArray<string> }> {
  override get message() {
    const more = this.faults.length - 10
    return [...this.faults.slice(0, 10), ...(more > 0 ? [`… and ${more} more.`] : [])].join("\n")
  }
}
