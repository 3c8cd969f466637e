import { Effect } from "effect"

/** A user's right to a feature, for ever or until a time. */
export interface Entitlement {
  readonly user: string
  readonly feature: string
  readonly until: Date | null
}

/** A named set of tenants that a schedule can be aimed at. */
export interface Group {
  readonly name: string
  readonly tenants: ReadonlyArray<string>
}

/** Someone who can be told things. */
export interface Recipient {
  readonly id: string
  readonly email: string | null
  /** `en` or `hu` for the engine's own texts. */
  readonly locale: string
}

/** A recipient as the table has it. */
export interface RecipientEntry extends Recipient {
  readonly administrator: boolean
  /** The tenants whose content the user may see. */
  readonly tenants: ReadonlyArray<string>
  /** The groups whose tenants she may see too. */
  readonly groups?: ReadonlyArray<string>
  /** She has a role, and is among `Users`. */
  readonly isUser?: boolean
}

/** Who is told what. */
export interface Directory<E, R> {
  /** The users with content rights to a tenant. */
  readonly ofTenant: (tenant: string) => Effect.Effect<ReadonlyArray<Recipient>, E, R>
  readonly administrators: Effect.Effect<ReadonlyArray<Recipient>, E, R>
  readonly withIds: (ids: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<Recipient>, E, R>
}
