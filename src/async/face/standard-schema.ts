/** What a validator found wrong, in its own words. */
export interface Issue {
  readonly message: string
  readonly path?: ReadonlyArray<PropertyKey | { readonly key: PropertyKey }> | undefined
}

export type Verdict<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: ReadonlyArray<Issue> }

/** A schema of Zod, Valibot, ArkType or another library that follows https://standardschema.dev. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly version: 1
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>
    readonly types?: { readonly input: Input; readonly output: Output } | undefined
  }
}

export type InputOf<Schema> = Schema extends StandardSchema<infer Input, unknown> ? Input : unknown
export type OutputOf<Schema> = Schema extends StandardSchema<unknown, infer Output> ? Output : unknown
