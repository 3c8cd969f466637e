/** What became of an input. A refusal has its message. */
export type Answer =
  | { readonly outcome: "finished" }
  | { readonly outcome: "refused" | "broke"; readonly message: string }

export interface Case {
  readonly name: string
  readonly expected: "finished" | "refused"
  /** It has no deadline and does not use the server, so it can share the machine with another such case. */
  readonly untimed?: boolean
  /** Makes the input, which is not timed, and gives the function that submits it. */
  readonly prepare: () => Promise<() => Promise<Answer>>
}
