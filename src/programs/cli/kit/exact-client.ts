import { Effect } from "effect"
import { HttpClient, HttpClientRequest, type HttpClientResponse } from "effect/http"
import { markNumbers, unmarkNumbers } from "../../../domain/json/exact.ts"

const json = "application/json"

const mapJsonBody = (change: (text: string) => string | Uint8Array) =>
  HttpClient.mapRequest((request) => {
    const { body } = request
    if (body._tag !== "Uint8Array" || body.contentType !== json) return request
    const text = new TextDecoder().decode(body.body)
    const changed = change(text)
    return changed === text ? request : HttpClientRequest.bodyUint8Array(request, Buffer.from(changed), json)
  })

const marked = (response: HttpClientResponse.HttpClientResponse): HttpClientResponse.HttpClientResponse => {
  if (response.headers["content-type"] !== json) return response
  const value = Effect.map(response.text, (text) => new TextEncoder().encode(markNumbers(text)).buffer)
  return Object.create(response, { arrayBuffer: { value } })
}

/** A client whose requests and replies keep every digit of a payload's numbers. */
export const withExactJson = (client: HttpClient.HttpClient): HttpClient.HttpClient =>
  HttpClient.transformResponse(mapJsonBody(unmarkNumbers)(client), Effect.map(marked))

/** A client that sets a body's list to items that are JSON text already. Parsed, a long list would fill the memory. */
export const withList = (key: string, items: ReadonlyArray<string>) =>
  mapJsonBody((text) => {
    const others = JSON.stringify({ ...(JSON.parse(text) as object), [key]: undefined })
    const head = `${others.slice(0, -1)}${others === "{}" ? "" : ","}"${key}":[`
    return Buffer.concat([Buffer.from(head), Buffer.from(items.join(",")), Buffer.from("]}")])
  })
