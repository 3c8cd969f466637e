const looksLikeBase64 = /^[A-Za-z0-9+/]+=*$/

/**
 * The key behind a secret, or an empty one where a receiver could not arrive at the same key.
 *
 * Standard Webhooks libraries read a secret as base64, with or without `whsec_`. One that is plainly not base64 is used
 * as it stands, which they call the raw format. One that is almost base64, such as `mysecret1`, could mean either, and
 * the libraries disagree on it.
 */
export const signingKey = (secret: string): Buffer => {
  const text = secret.trim()
  const encoded = text.replace(/^whsec_/, "")
  if (encoded === text && !looksLikeBase64.test(text)) return Buffer.from(text)
  const key = Buffer.from(encoded, "base64")
  return key.toString("base64") === encoded ? key : Buffer.alloc(0)
}
