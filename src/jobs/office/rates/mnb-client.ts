import { BigDecimal, Config, Context, Data, Effect, Layer, Option } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { readReply } from "../shared/reply.ts"
import { child, children, element, fields, parseXml, renderXml, textAt, type XmlNode } from "../shared/xml.ts"

/** MNB is down or cannot be reached. */
export class MnbUnavailable extends Data.TaggedError("MnbUnavailable")<{ readonly message: string }> {
  get localized() {
    return {
      en: this.message,
      hu: "Az MNB most nem érhető el. A hiányzó árfolyamok a következő lekéréskor megérkeznek.",
    }
  }
}

/** MNB answered with something other than rates. */
export class MnbReplyUnreadable extends Data.TaggedError("MnbReplyUnreadable")<{ readonly reason: string }> {
  get localized() {
    return { en: this.message, hu: "Az MNB válasza nem dolgozható fel, így abból egy árfolyam sem került be." }
  }
  override get message() {
    return `MNB's reply is ${this.reason}. No rate was stored from it. If this lasts, check MNB_URL.`
  }
}

/** An official rate: forints for one unit of the currency, as an exact decimal. */
export interface PublishedRate {
  readonly day: string
  readonly currency: string
  readonly rate: string
}

export const soapNamespace = "http://schemas.xmlsoap.org/soap/envelope/"
export const mnbNamespace = "http://www.mnb.hu/webservices/"
export const ratesAction = `${mnbNamespace}MNBArfolyamServiceSoap/GetExchangeRates`

// MNB answers only for the currencies that a request names.
const quotedCurrencies =
  "AUD,BRL,CAD,CHF,CNY,CZK,DKK,EUR,GBP,HKD,IDR,ILS,INR,ISK,JPY,KRW,MXN,MYR,NOK,NZD,PHP,PLN,RON,RSD,RUB,SEK,SGD,THB,TRY,UAH,USD,ZAR"

const readRate = (day: string, { attributes: { curr = "", unit = "" }, text }: XmlNode) => {
  const quoted = text.trim().replace(",", ".")
  const sound =
    /^\d{4}-\d\d-\d\d$/.test(day) &&
    /^[A-Z]{3}$/.test(curr) &&
    /^10{0,6}$/.test(unit) &&
    /^\d{1,9}(\.\d{1,9})?$/.test(quoted)
  if (!sound) return new MnbReplyUnreadable({ reason: `not valid at the rate of ${`${curr} on ${day}`.slice(0, 40)}` })
  const perUnit = BigDecimal.divideUnsafe(BigDecimal.fromStringUnsafe(quoted), BigDecimal.fromStringUnsafe(unit))
  return Effect.succeed({ day, currency: curr, rate: BigDecimal.format(perUnit) })
}

/** The rates in a SOAP reply, whose result is a second XML document in escaped form. */
export const readRates = Effect.fnUntraced(
  function* (reply: string | Uint8Array) {
    const body = child(yield* parseXml(reply), "Body")
    const result = textAt(body, "GetExchangeRatesResponse", "GetExchangeRatesResult")
    const table = result === null ? undefined : yield* parseXml(result)
    if (table?.name !== "MNBExchangeRates") {
      const fault = textAt(body, "Fault", "faultstring")
      return yield* new MnbReplyUnreadable({ reason: fault ? `a fault (${fault.slice(0, 200)})` : "XML without rates" })
    }
    const quotes = children(table, "Day").flatMap((day) =>
      children(day, "Rate")
        .filter((rate) => rate.text.trim() !== "") // a currency that was not quoted on that day
        .map((rate) => readRate(day.attributes.date ?? "", rate)),
    )
    return yield* Effect.all(quotes)
  },
  Effect.catchTag("UnreadableXml", ({ reason }) => new MnbReplyUnreadable({ reason })),
)

/** The official exchange rates of Magyar Nemzeti Bank. */
export class MnbClient extends Context.Service<
  MnbClient,
  {
    /** The rates of the days from one to the other, both included. Weekends and holidays have none. */
    readonly rates: (
      from: string,
      to: string,
    ) => Effect.Effect<ReadonlyArray<PublishedRate>, MnbUnavailable | MnbReplyUnreadable>
  }
>()("cronqueue/office/MnbClient") {
  /** Calls `MNB_URL` for the currencies in `MNB_CURRENCIES`. */
  static readonly layer = Layer.effect(
    MnbClient,
    Effect.gen(function* () {
      const http = yield* HttpClient.HttpClient
      const url = yield* Config.String("MNB_URL").pipe(Config.withDefault("http://www.mnb.hu/arfolyamok.asmx"))
      const listed = yield* Config.option(Config.String("MNB_CURRENCIES"))
      const currencyNames = Option.getOrElse(listed, () => quotedCurrencies)
        .toUpperCase()
        .match(/[A-Z]+/g)
        ?.join(",")

      const rates = Effect.fn("MnbClient.rates")(
        function* (startDate: string, endDate: string) {
          const call = element("GetExchangeRates", fields({ startDate, endDate, currencyNames }), {
            xmlns: mnbNamespace,
          })
          const envelope = element("soap:Envelope", [element("soap:Body", [call])], { "xmlns:soap": soapNamespace })
          const request = HttpClientRequest.post(url, { headers: { SOAPAction: `"${ratesAction}"` } }).pipe(
            HttpClientRequest.bodyText(renderXml(envelope), "text/xml; charset=utf-8"),
          )
          const limits = { service: "MNB", maxBytes: 8 * 1024 ** 2, timeout: "60 seconds" } as const
          const { status, body } = yield* readReply(http, request, limits)
          if (status === 429 || status >= 500) {
            return yield* new MnbUnavailable({ message: `MNB is not available (HTTP ${status}).` })
          }
          if (status !== 200) return yield* new MnbReplyUnreadable({ reason: `HTTP ${status}` })
          return yield* readRates(body)
        },
        Effect.catchTags({
          NoReply: ({ message }) => new MnbUnavailable({ message }),
          ReplyTooLarge: ({ maxBytes }) => new MnbReplyUnreadable({ reason: `larger than ${maxBytes} bytes` }),
        }),
      )
      return { rates }
    }),
  )
}
