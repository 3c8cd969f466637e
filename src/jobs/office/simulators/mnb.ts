import { Effect } from "effect"
import { HttpServerRequest } from "effect/http"
import { mnbNamespace, ratesAction, soapNamespace } from "../rates/mnb-client.ts"
import { serveOnLoopback } from "../shared/loopback.ts"
import { child, element, fields, parseXml, renderXml, textAt, type XmlPart } from "../shared/xml.ts"
import { type SimulatorFault, withFault } from "./faults.ts"

const quotedPerHundred = new Set(["JPY", "IDR", "KRW"])

const envelope = (body: XmlPart) =>
  renderXml(element("s:Envelope", [element("s:Body", [body])], { "xmlns:s": soapNamespace }))

const soapFault = (faultstring: string) => ({
  status: 500,
  body: envelope(element("s:Fault", fields({ faultcode: "s:Client", faultstring }))),
})

const start = Effect.fnUntraced(function* (options: { readonly port?: number } = {}) {
  const published = new Map<string, Readonly<Record<string, string>>>()
  const requests: Array<{ readonly from: string; readonly to: string }> = []
  let fault: SimulatorFault | undefined

  const dayElement = (date: string, currencies: ReadonlyArray<string>) =>
    element(
      "Day",
      Object.entries(published.get(date) ?? {})
        .filter(([curr]) => currencies.includes(curr))
        .map(([curr, rate]) =>
          element("Rate", [rate.replace(".", ",")], { unit: quotedPerHundred.has(curr) ? "100" : "1", curr }),
        ),
      { date },
    )

  const answer = Effect.gen(function* () {
    const request = yield* HttpServerRequest.HttpServerRequest
    if (request.headers.soapaction?.replaceAll('"', "") !== ratesAction) return soapFault("Unknown SOAPAction")
    const call = child(yield* parseXml(yield* request.text), "Body", "GetExchangeRates")
    const from = textAt(call, "startDate")
    const to = textAt(call, "endDate")
    if (from === null || to === null) return soapFault("startDate and endDate are required")
    requests.push({ from, to })
    const currencies = textAt(call, "currencyNames")?.split(",") ?? []
    const days = [...published.keys()].filter((day) => day >= from && day <= to).toSorted()
    const table = element(
      "MNBExchangeRates",
      days.toReversed().map((day) => dayElement(day, currencies)),
    )
    const GetExchangeRatesResult = renderXml(table).replace(/^<\?xml.*?\?>/, "")
    return {
      body: envelope(element("GetExchangeRatesResponse", fields({ GetExchangeRatesResult }), { xmlns: mnbNamespace })),
    }
  }).pipe(Effect.catchTag("UnreadableXml", ({ message }) => Effect.succeed(soapFault(message))))

  const origin = yield* serveOnLoopback(
    Effect.suspend(() => withFault(fault, "text/xml; charset=utf-8", answer)),
    options.port,
  )
  return {
    /** The value for `MNB_URL`. */
    url: `${origin}/arfolyamok.asmx`,
    /** The ranges that were asked for, oldest first. */
    requests: requests as ReadonlyArray<(typeof requests)[number]>,
    /** Publishes a day's rates as MNB quotes them: JPY, IDR and KRW per 100, the others per 1. */
    publish: (day: string, rates: Readonly<Record<string, string>>) => void published.set(day, rates),
    /** Misbehaves from now on. With no argument it behaves again. */
    misbehave: (next?: SimulatorFault) => void (fault = next),
  }
})

/** MNB's exchange-rate service as a real HTTP server on loopback, until the scope closes. */
export const MnbSimulator = { start }
