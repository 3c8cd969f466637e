import { createHash } from "node:crypto"
import { BigDecimal, Schema, SchemaGetter } from "effect"

export const commonPath = "/rest-api/1.1/NavM2mCommon"
export const taxpayerPath = "/rest-api/1.0/NavM2mAdozo/adozoService"

/** NAV M2M's request signature. The time is not sent, so NAV tries its own recent seconds. */
export const m2mSignature = (parts: { messageId: string; at: Date; data?: string; key: string }): string => {
  const timestamp = parts.at.toISOString().replace(/\D/g, "").slice(0, 14)
  return createHash("sha256")
    .update(parts.messageId + timestamp + (parts.data ?? "") + parts.key)
    .digest("base64")
    .toUpperCase()
}

/** One spelling for each value, so that `1200.0` after `1200` is not taken for a change. */
const Amount = Schema.String.check(Schema.isPattern(/^-?\d{1,30}(\.\d{1,30})?([eE][+-]?\d{1,2})?$/)).pipe(
  Schema.decode({
    decode: SchemaGetter.transform((text) => BigDecimal.format(BigDecimal.fromStringUnsafe(text))),
    encode: SchemaGetter.passthrough(),
  }),
)

const maybe = <S extends Schema.Top>(schema: S) => Schema.optional(Schema.NullOr(schema))

// The replies, as NAV's OpenAPI files name their fields.

export const Result = Schema.Struct({ resultCode: Schema.String, resultMessage: maybe(Schema.String) })

/** Also in the body of an HTTP error. */
export const Remark = Schema.Struct({ resultMessage: Schema.String })

export const TokenReply = Schema.Struct({ accessToken: Schema.String, expires: maybe(Schema.FiniteFromString) })

export const NonceReply = Schema.Struct({ signatureKeySecondPart: Schema.String })

export const TaxAccountReply = Schema.Struct({
  osszesitettAdoszamla: maybe(
    Schema.Struct({
      adozoiTartozas: maybe(Amount),
      adozoiTulfizetes: maybe(Amount),
      ugyfelOsszesen: maybe(Amount),
      konyveletlenOsszesen: maybe(Amount),
    }),
  ),
})

export const MissingReturnsReply = Schema.Struct({
  hianyzoBevallas: maybe(
    Schema.Array(
      Schema.Struct({
        bevallasTipus: Schema.String,
        bevallasMegnevezes: Schema.String,
        bevallasIdoszak: Schema.String,
        eredetiEsedekesseg: Schema.String,
      }),
    ),
  ),
})

export const TaxDebtReply = Schema.Struct({
  koztartozasEgyenleg: maybe(
    Schema.Struct({
      osszesJogcimTeljesFennalloHatralek: Amount,
      jogcimBontas: maybe(
        Schema.Array(Schema.Struct({ kod: Schema.String, elnevezes: Schema.String, fennalloHatralek: Amount })),
      ),
    }),
  ),
})

/** NAV's `21`, `213` and `2102` as `2021`, `2021-Q3` and `2021-02`. Any other form stays as it is. */
export const readablePeriod = (period: string): string =>
  period.replace(/^(\d\d)(0[1-9]|1[0-2])$|^(\d\d)([1-4])$|^(\d\d)$/, (_, ...parts: Array<string | undefined>) => {
    const [monthYear, month, quarterYear, quarter, year] = parts
    return month ? `20${monthYear}-${month}` : quarter ? `20${quarterYear}-Q${quarter}` : `20${year}`
  })
