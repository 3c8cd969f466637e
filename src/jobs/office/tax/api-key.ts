/**
 * The parts of the API key that NAV issues to a person as one string, joined by dashes. Undefined where it does not
 * have four.
 */
export const splitApiKey = (apiKey: string) => {
  // A key that is copied from a letter may bring a line break or a typographic dash along.
  const [username, password, keyFirstHalf, nonce, ...more] = apiKey.replace(/\s/g, "").split(/\p{Pd}/u)
  return username && password && keyFirstHalf && nonce && more.length === 0
    ? { username, password, keyFirstHalf, nonce }
    : undefined
}

export const notAnApiKey = {
  en: "The API key must be four parts joined by dashes: user name, password, first half of the signing key, and nonce. Copy it whole, as NAV gave it.",
  hu: "Az API-kulcs négy, kötőjellel elválasztott részből áll. Másolja be egészben, ahogy a NAV kiadta.",
}
