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
