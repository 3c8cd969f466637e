/** Runs a script's body, and exits with what it returns or with one line about what it threw. */
export function runScript(main: () => Promise<boolean>): void {
  // Exiting, unlike dying of a signal, runs the handlers that stop servers and children.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130))
  main().then(
    (passed) => process.stdout.write("", () => process.exit(passed ? 0 : 1)),
    (error: unknown) => {
      console.error(error instanceof Error ? error.message : error)
      process.exit(2)
    },
  )
}

export function positive(flag: string, text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new Error(`--${flag} takes a number above 0, not "${text}".`)
  return Number(text)
}

/** The names in a flag that may be repeated or separated by commas. Undefined if it was not given. */
export function namesIn<Name extends string>(flag: string, given: string[] | undefined, known: readonly Name[]) {
  return given
    ?.flatMap((list) => list.split(","))
    .map((text) => {
      const name = known.find((candidate) => candidate === text.trim())
      if (name === undefined) throw new Error(`--${flag} does not know "${text}". Choose from: ${known.join(", ")}.`)
      return name
    })
}
