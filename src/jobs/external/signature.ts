import { createHmac } from "node:crypto"

const base64 = /^[A-Za-z0-9+/]+={0,2}$/

/**
 * The key behind a secret, empty where there is none. Standard Webhooks libraries read a secret as base64, with or
 * without `whsec_`; one that is not base64 is used as it stands, which they call the raw format.
 */
export const signingKey = (secret: string): Buffer => {
  const text = secret.trim()
  const encoded = text.replace(/^whsec_/, "")
  if (base64.test(encoded)) return Buffer.from(encoded, "base64")
  return Buffer.from(encoded === text ? text : "")
}

/** The headers of a Standard Webhooks message. Without a secret it has no signature. */
export const webhookHeaders = (message: {
  readonly id: string
  readonly body: string
  readonly secret: string | undefined
}): Record<string, string> => {
  const { id, body, secret } = message
  // The receiver compares this with its own clock, so it is the real time even under a test clock.
  const timestamp = String(Math.floor(Date.now() / 1000))
  const headers = { "webhook-id": id, "webhook-timestamp": timestamp }
  if (secret === undefined) return headers
  const signature = createHmac("sha256", signingKey(secret)).update(`${id}.${timestamp}.${body}`).digest("base64")
  return { ...headers, "webhook-signature": `v1,${signature}` }
}
