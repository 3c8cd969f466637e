import { createHmac } from "node:crypto"
import { signingKey } from "./config/signing-key.ts"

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
